# yaml-language-server: $schema=../../docs/target.schema.json
# Redmine 5: server-drawn forms, some of which ask to be drawn again when a field changes.
live: &url "${REDMINE_URL:-http://127.0.0.1:3000/}"
slots: [{url: *url, database: "${REDMINE_DATABASE}"}]

login:
  steps:
    - {type: Login, role: textbox, text: agent}
    - {type: Password Lost password, text: "${REDMINE_PASSWORD}"}
    - {click: Login, role: button}
  expect: Logged in as

policy:
  rules:
    - {action: read, path: /issues/*/edit.js}
    - {action: read, path: "*/issues/new.js"}
    - {action: read, path: /issues/bulk_edit.js}
    - {action: read, path: "*/time_entries/new.js"}
    - {action: read, path: "*/preview"}
    - {action: forbid, path: /my/password}

# `journals` stays watched, since a comment is a row of it.
ignore:
  tables: [tokens, user_preferences, journal_details, wiki_content_versions]
  columns: [updated_on, lock_version, last_login_on, wiki_contents.version, wiki_contents.author_id, wiki_contents.comments]

jobs: {wait: 0}
