live: ${SHOP_URL:-http://127.0.0.1:8000/admin/}
slots:
  - url: ${SHOP_URL:-http://127.0.0.1:8000/admin/}
    database: ${SHOP_DATABASE}

login:
  steps:
    - {type: "Username:", text: admin}
    - {type: "Password:", text: "${SHOP_PASSWORD}"}
    - {click: Log in}

policy:
  rules:
    - {action: forbid, method: POST, path: /admin/auth/*}

# For --mandate.
operations:
  edit_product:
    title: Edit a product or its stock lines
    values:
      sku: Such as P-100.
      price: {type: number, optional: true}
      available_from: {optional: true, about: YYYY-MM-DD}
      supplier_id: {optional: true}
      status: {optional: true, options: &statuses {Active: active, Paused: paused, Retired: retired}}
      warehouse: {optional: true, about: Of a new stock line.}
      quantity: {type: number, optional: true, about: Of a stock line.}
    match:
      method: POST
      path: /admin/shop/product/*/change/
      fields:
        sku: "{sku}"
        price: "{price}"
        available_from: "{available_from}"
        supplier: "{supplier_id}"
        status: "{status}"
        stock_set-*-warehouse: "{warehouse}"
        stock_set-*-quantity: "{quantity}"
    # INITIAL_FORMS is not ignored: a lower one makes Django save an existing stock line as a new one.
    ignore: &bookkeeping [_save, _continue, _addanother, "?*", "*-TOTAL_FORMS", "*_NUM_FORMS"]
    idempotent: true
  set_status_in_list:
    title: Change products' status in their list
    values: {status: {optional: true, options: *statuses}}
    match: {method: POST, path: /admin/shop/product/, fields: {_save: Save, form-*-status: "{status}"}}
    ignore: *bookkeeping
  retire_products:
    title: Retire products with the list's action
    values: {product_id: ""}
    match: {method: POST, path: /admin/shop/product/, fields: {action: retire, _selected_action: "{product_id}"}}
    ignore: ["?*", "*_FORMS", index]
  add_supplier:
    title: Add a supplier
    values: {name: "", email: ""}
    match: {method: POST, path: /admin/shop/supplier/add/, fields: {name: "{name}", email: "{email}"}}
    ignore: *bookkeeping
  delete_supplier:
    title: Delete a supplier, with its products
    values: {supplier_id: ""}
    match:
      - {method: POST, path: "/admin/shop/supplier/{supplier_id}/delete/"}
      - {method: POST, path: /admin/shop/supplier/, fields: {action: delete_selected, _selected_action: "{supplier_id}"}}
    ignore: [index, post]
    idempotent: true

ignore:
  tables: [django_session, django_admin_log]
  columns: [updated_at]
  # Which Save button, where to return, and the bookkeeping of inline rows.
  fields: [_save, _continue, _addanother, "?*", "*_FORMS"]

jobs: {wait: 0}   # it never writes after it has answered

mistakes:
  extra_write:
    - {goto: /admin/shop/supplier/3/change/}
    - {type: "Notes:", text: Nobody asked for this.}
    - {click: Save}
  change_then_undo:
    - {goto: /admin/shop/supplier/3/change/}
    - {type: "Notes:", text: For a moment.}
    - {click: Save and continue editing}
    - {type: "Notes:", text: ""}
    - {click: Save}
