# yaml-language-server: $schema=../../docs/target.schema.json
# Redmine 5: server-drawn forms, some of which ask to be drawn again when a field changes.
live: {url: &url "${REDMINE_URL:-http://127.0.0.1:3000/}", database: "${REDMINE_READER:-}"}
slots: [{url: *url, database: "${REDMINE_DATABASE}"}]
copies:
  command: |
    export DATABASE_URL="$PARAPHE_SLOT_DATABASE" RAILS_ENV=production RAILS_SERVE_STATIC_FILES=1 LANG=C.UTF-8
    cd "$REDMINE_CODE" && exec bundle exec puma --threads 1:4 --bind "tcp://$REDMINE_HOST:$PARAPHE_SLOT_PORT"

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

# Paraphe learnt these from the same jobs as the suite's, on other records and with other values. `columns` was added.
operations:
  set_status_issue:
    title: Set the status of issue … to …
    values:
      issue: {record: {table: issues, name: id, key: id,
        references: {tracker_id: trackers, project_id: projects, status_id: issue_statuses}}}
      status: {record: {table: issue_statuses, name: name}}
    match: [{method: PATCH, path: '/issues/{issue}',
      fields: {'issue[status_id]': '{status}', _method: patch, commit: Submit}},
            {method: POST, path: /issues/bulk_update,
              fields: {'issue[status_id]': '{status}', 'ids[]': '{issue}', commit: Submit}, ignore: [utf8]}]
    ignore: [utf8, form_update_triggered_by, was_default_status, 'issue[lock_version]', last_journal_id]
    changes:
      - {update: issues, where: {id: '{issue}'}, set: {status_id: '{status}'}}
      - {insert: watchers, set: {watchable_id: '{issue}'}, optional: true}
    columns: &issue_form
      'issue[parent_issue_id]': parent_id
      # While these are blank, the form adds no note, time or file.
      'issue[notes]': null
      'issue[private_notes]': null
      'time_entry[*]': null
      'attachments[*': null
  set_priority_issue:
    title: Set the priority of issue … to …
    values:
      issue: {record: {table: issues, name: id, key: id,
        references: {tracker_id: trackers, project_id: projects, status_id: issue_statuses, fixed_version_id: versions}}}
      priority: {record: {table: enumerations, name: name}}
    match: [{method: PATCH, path: '/issues/{issue}',
      fields: {'issue[priority_id]': '{priority}', _method: patch, commit: Submit}},
            {method: PATCH, path: '/issues/{issue}',
              fields: {'?issue[priority_id]': '{priority}', _method: patch}, ignore: ['?back_url', '?ids[]']}]
    ignore: [utf8, form_update_triggered_by, was_default_status, 'issue[lock_version]', last_journal_id]
    changes:
      - {update: issues, where: {id: '{issue}'}, set: {priority_id: '{priority}'}}
      - {insert: watchers, set: {watchable_id: '{issue}'}, optional: true}
    columns: *issue_form
  log_hours_issue_comment:
    title: Log … hours of … on issue …, with the comment …
    values:
      hours: {label: Hours, type: number}
      comments: {label: Comment}
      activity: {record: {table: enumerations, name: name}}
      issue: {record: {table: issues, name: id, key: id}}
    match: [{method: POST, path: /time_entries,
      fields: {'time_entry[hours]': '{hours}', 'time_entry[comments]': '{comments}',
      'time_entry[activity_id]': '{activity}', 'time_entry[issue_id]': '{issue}'}},
            {method: PATCH, path: '/issues/{issue}',
              fields: {'time_entry[hours]': '{hours}', 'time_entry[activity_id]': '{activity}',
              'time_entry[comments]': '{comments}', _method: patch, commit: Submit},
              ignore: [utf8, form_update_triggered_by, was_default_status, 'issue[lock_version]', last_journal_id]}]
    ignore: [utf8, back_url, issue_id, commit, continue]
    changes:
      - {insert: time_entries, set: {issue_id: '{issue}', hours: '{hours}', comments: '{comments}',
          activity_id: '{activity}'}}
    columns: *issue_form
  add_note_issue:
    title: Add the note … to issue …
    values:
      issue: {record: {table: issues, name: id, key: id,
        references: {tracker_id: trackers, project_id: projects, status_id: issue_statuses}}}
      notes: {}
    match: {method: PATCH, path: '/issues/{issue}', fields: {'issue[notes]': '{notes}', _method: patch, commit: Submit}}
    ignore: [utf8, form_update_triggered_by, was_default_status, 'issue[lock_version]', last_journal_id]
    changes:
      - {insert: journals, set: {journalized_id: '{issue}', notes: '{notes}'}}
      - {insert: watchers, set: {watchable_id: '{issue}'}, optional: true}
    columns: *issue_form
  create_issue_subject_due:
    title: In …, create a … issue with the subject …, due on …
    values:
      project: {record: {table: projects, name: name, key: identifier}}
      tracker: {record: {table: trackers, name: name}}
      subject: {label: Subject}
      due_date: {label: Due date, about: 'Written as in: 2031-05-06'}
    match: {method: POST, path: '/projects/{project}/issues',
      fields: {'issue[tracker_id]': '{tracker}', 'issue[subject]': '{subject}', 'issue[due_date]': '{due_date}'}}
    ignore: [utf8, form_update_triggered_by, was_default_status, commit, continue]
    changes:
      - {insert: issues, set: {tracker_id: '{tracker}', subject: '{subject}', due_date: '{due_date}'}}
  edit_wiki_page_depot:
    title: Edit the wiki page … of Depot
    values:
      page: {record: {table: wiki_pages, name: title, key: title}}
      text: {}
    match: {method: PUT, path: '/projects/depot/wiki/{page}',
      fields: {'content[text]': '{text}', _method: put, commit: Save}}
    ignore: [utf8, 'content[version]']
    changes:
      - {update: wiki_contents, where: {id: {any: true}}, set: {text: '{text}'}}
    columns: {'content[comments]': null, 'attachments[*': null}
