live:
  url: ${SHOP_URL:-http://127.0.0.1:8000/admin/}
  database: ${SHOP_READER:-}   # a role with SELECT on the shop's three tables
slots:
  - url: ${SHOP_URL:-http://127.0.0.1:8000/admin/}
    database: ${SHOP_DATABASE}
copies:   # settings.py reads PARAPHE_SLOT_DATABASE
  command: exec "$SHOP_PYTHON" manage.py runserver --noreload "$SHOP_HOST:$PARAPHE_SLOT_PORT"

login:
  steps:
    - {type: "Username:", text: admin}
    - {type: "Password:", text: "${SHOP_PASSWORD}"}
    - {click: Log in}

policy:
  rules:
    - {action: forbid, method: POST, path: /admin/auth/*}

# For --mandate, and for the witness.
operations:
  edit_product:
    title: Edit a product or its stock lines
    values:
      sku: &product {label: Product, about: "Its SKU, such as P-100.", record: {table: shop_product, name: sku}}
      price: {label: Price, type: number, optional: true}
      available_from: {label: Available from, optional: true, about: YYYY-MM-DD}
      supplier: {label: Supplier, optional: true, record: &supplier {table: shop_supplier, name: name}}
      status: &status {label: Status, optional: true, options: {Active: active, Paused: paused, Retired: retired}}
      line:
        label: Stock line
        optional: true
        about: The warehouse of an existing stock line. Narrow it by its product_id, which takes the SKU.
        record: {table: shop_stock, name: warehouse}
      warehouse: {label: Warehouse, optional: true, about: Of a new stock line.}
      quantity: {label: Quantity, type: number, optional: true, about: Of a stock line.}
    match:
      method: POST
      path: /admin/shop/product/{sku}/change/
      fields:
        price: "{price}"
        available_from: "{available_from}"
        supplier: "{supplier}"
        status: "{status}"
        stock_set-*-id: "{line}"
        stock_set-*-warehouse: "{warehouse}"
        stock_set-*-quantity: "{quantity}"
      # With a lower count, Django would save an existing stock line as a new one.
      counts: {stock_set-INITIAL_FORMS: line}
    ignore: &bookkeeping [_save, _continue, _addanother, "?*", "*-TOTAL_FORMS", "*_NUM_FORMS"]
    changes:
      - update: shop_product
        where: {id: "{sku}"}
        set: {price: "{price}", available_from: "{available_from}", supplier_id: "{supplier}", status: "{status}"}
      - {update: shop_stock, where: {id: "{line}"}, set: {warehouse: "{warehouse}", quantity: "{quantity}"}}
      - {insert: shop_stock, set: {product_id: "{sku}", warehouse: "{warehouse}", quantity: "{quantity}"}}
    idempotent: true
  set_status_in_list:
    title: Change products' status in their list
    values: {sku: *product, status: *status}
    match:
      method: POST
      path: /admin/shop/product/
      fields: {_save: Save, action: "", select_across: "0", form-*-id: "{sku}", form-*-status: "{status}"}
      counts: {form-INITIAL_FORMS: sku}
    ignore: *bookkeeping
    changes: [{update: shop_product, where: {id: "{sku}"}, set: {status: "{status}"}}]
  retire_products:
    title: Retire products with the list's action
    values: {sku: *product}
    match: {method: POST, path: /admin/shop/product/, fields: {action: retire, select_across: "0", _selected_action: "{sku}"}}
    ignore: ["?*", "form-*", index]
    changes: [{update: shop_product, where: {id: "{sku}"}, set: {status: retired}}]
  add_supplier:
    title: Add a supplier
    values: {name: {label: Name}, email: {label: Email}}
    match: {method: POST, path: /admin/shop/supplier/add/, fields: {name: "{name}", email: "{email}"}}
    ignore: *bookkeeping
    changes: [{insert: shop_supplier, set: {name: "{name}", email: "{email}"}}]
    columns: {notes: null}
  delete_supplier:
    title: Delete a supplier, with its products
    values: {supplier: {label: Supplier, record: *supplier}}
    match:
      - {method: POST, path: "/admin/shop/supplier/{supplier}/delete/"}
      - {method: POST, path: /admin/shop/supplier/, fields: {action: delete_selected, _selected_action: "{supplier}"}}
    ignore: [index, post]
    changes: [{delete: shop_supplier, where: {id: "{supplier}"}}]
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
