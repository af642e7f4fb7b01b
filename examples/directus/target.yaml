# yaml-language-server: $schema=../../docs/target.schema.json
# Directus 11: a single page on REST. `paraphe init` and `paraphe record` wrote this file, apart from its variables and `copies`.
live: &url "${DIRECTUS_URL:-http://127.0.0.1:8055/}admin/content/customers"
slots: [{url: *url, database: "${DIRECTUS_DATABASE}"}]
copies:   # Directus takes any variable for a setting, so it gets none of the user's. The rest is in the folder's .env.
  command: >-
    cd "$DIRECTUS_FOLDER" && exec env -i HOME="$PWD" NODE_ENV=production DB_CONNECTION_STRING="$PARAPHE_SLOT_DATABASE"
    PORT="$PARAPHE_SLOT_PORT" PUBLIC_URL="http://127.0.0.1:$PARAPHE_SLOT_PORT" "$DIRECTUS_NODE" "$DIRECTUS_PROGRAM" start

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
  set_price_product:
    title: Set the price of the product … to …
    values:
      product: {record: {table: products, name: sku}}
      price: {type: number}
    match: {method: PATCH, path: '/items/products/{product}', fields: {price: '{price}'}}
    changes:
      - {update: products, where: {id: '{product}'}, set: {price: '{price}'}}
  mark_order_as:
    title: Mark the order … as …
    values:
      order: {record: {table: orders, name: reference}}
      status: {about: 'Written as in: shipped'}
    match: {method: PATCH, path: '/items/orders/{order}', fields: {status: '{status}'}}
    changes:
      - {update: orders, where: {id: '{order}'}, set: {status: '{status}'}}
  cancel_orders:
    title: Cancel the orders …
    values:
      order: {record: {table: orders, name: reference}}
    match: {method: PATCH, path: /items/orders, fields: {keys: '{order}', data.status: cancelled}}
    changes:
      - {update: orders, where: {id: '{order}'}, set: {status: cancelled}}
  create_order_customer_total:
    title: Create the order … for the customer …, with a total of …
    values:
      reference: {}
      customer: {record: {table: customers, name: name}}
      total: {type: number}
    match: {method: POST, path: /items/orders,
      fields: {reference: '{reference}', customer: '{customer}', total: '{total}'}}
    changes:
      - {insert: orders, set: {reference: '{reference}', customer: '{customer}', total: '{total}'}}
