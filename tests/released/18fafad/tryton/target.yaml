# yaml-language-server: $schema=../../docs/target.schema.json
# Tryton 6: a single page, on which every read and every write is a JSON-RPC call to one URL.
live: &url "${TRYTON_URL:-http://127.0.0.1:8000/#erp}"
slots: [{url: *url, database: "${TRYTON_DATABASE}"}]

login:
  steps:
    - {type: User name, text: admin}
    - {click: Login}
    - {type: Password for admin, text: "${TRYTON_PASSWORD}"}
    - {click: OK}
  expect: Administration

policy:
  rules:
    - {action: read, method: POST, path: /erp/bus}
    - {action: read, path: /, operation: common.db.list}
    - action: read
      path: /erp/
      operation: [model.*.read, model.*.search, model.*.search_count, model.*.search_read, model.*.autocomplete*,
        model.*.get, model.*.get_*, model.*_get, model.*.list_*, model.*.on_change*, model.*.pre_validate, model.*.resources]

ignore:
  tables: [ir_session*, ir_ui_view_tree_*, ir_queue, res_user_device, res_user_login_attempt]
  columns: [write_date, write_uid]

# Tryton drops a cache when its row here gets a later time. It looks once a second.
leave_out: {tables: ir_cache}
after_reset:
  - sql: UPDATE ir_cache SET timestamp = now()
  - sql: SELECT pg_sleep(1)

jobs: {wait: 0}
