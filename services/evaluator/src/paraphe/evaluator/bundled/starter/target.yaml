# yaml-language-server: $schema=target.schema.json
# An application, described from the outside. ${NAME} is a secret from your environment;
# ${NAME:-default} is a plain setting.

# Where `paraphe run` does real work. It needs no database, and is never reset.
live: ${APP_URL:-http://127.0.0.1:8000/}

# Controls go by the names that a person reads. If one is wrong, the error lists those of the page.
login:
  steps:
    - {type: Username, text: "${APP_USER:-admin}"}
    - {type: Password, text: "${APP_PASSWORD}"}
    - {click: Log in}
    # - {type: Code, totp: "${APP_TOTP_KEY}"}   # the key of an authenticator app

# Test copies for `paraphe eval`, each with the Postgres database behind it. Trials run one per slot.
slots:
  - url: ${APP_URL:-http://127.0.0.1:8000/}
    database: ${APP_DATABASE_URL}
# With this, `--jobs 16` clones that database 16 times, and starts the application on each clone.
# copies:
#   command: DATABASE_URL="$PARAPHE_SLOT_DATABASE" exec bin/server --port "$PARAPHE_SLOT_PORT"

# Every request that is not a plain read waits for the operator. `paraphe run` and `paraphe check`
# print the lines that your pages need.
policy:
  asset_origins: []   # [https://cdn.example]
  rules: []
  # - {action: read, method: POST, path: /search}        # a POST that only reads
  # - {action: read, path: /graphql, operation: query *} # or JSON-RPC methods: ["*.read", "*.search"]
  # - {action: allow, method: POST, path: /drafts}       # a write that needs no approval
  # - {action: confirm, method: GET, path: /*/archive}   # a GET that writes
  # - {action: forbid, path: /users/*}                   # never, even with approval
  # - {action: drop, path: /telemetry}

# What changes without anyone asking. `paraphe adopt --propose` and `paraphe record` suggest entries.
ignore:
  tables: []    # [sessions, audit_log]
  columns: []   # [updated_at]
  fields: []    # request fields, such as a return address
