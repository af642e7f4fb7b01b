# yaml-language-server: $schema=../../docs/target.schema.json
# Directus 11: a single page on REST. `paraphe init` and `paraphe record` wrote this file, apart from its variables.
live: &url "${DIRECTUS_URL:-http://127.0.0.1:8055/}admin/content/customers"
slots: [{url: *url, database: "${DIRECTUS_DATABASE}"}]

login:
  steps:
    - {type: Email, text: agent@example.com}
    - {type: Password, text: '${DIRECTUS_PASSWORD}'}
    - {click: Sign In}

policy:
  rules:
    - {action: read, method: POST, path: /auth/refresh}
    - {action: read, method: PATCH, path: /users/me/track/page}
    - {action: read, method: POST, path: /presets}

ignore:
  tables: [directus_sessions, directus_presets]
  columns: [directus_users.last_access, directus_users.last_page, orders.date_updated]

history:
  - {table: directus_activity, refers: {item: products.id}, set: {collection: products}}
  - {table: directus_revisions, refers: {activity: directus_activity.id, item: products.id},
      set: {collection: products}}
  - {table: directus_activity, refers: {item: orders.id}, set: {collection: orders}}
  - {table: directus_revisions, refers: {activity: directus_activity.id, item: orders.id}, set: {collection: orders}}

operations:
  edit_items_products:
    title: Edit items products
    values: {product_id: As in its address., price: {optional: true}}
    match: {method: PATCH, path: '/items/products/{product_id}', fields: {price: '{price}'}}
  edit_items_orders:
    title: Edit items orders
    values: {order_id: As in its address., status: {optional: true}}
    match: {method: PATCH, path: '/items/orders/{order_id}', fields: {status: '{status}'}}
  add_items_orders:
    title: Add items orders
    values: {reference: {optional: true}, customer: {optional: true}, total: {optional: true}}
    match: {method: POST, path: /items/orders,
      fields: {reference: '{reference}', customer: '{customer}', total: '{total}'}}
