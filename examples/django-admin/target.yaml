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
