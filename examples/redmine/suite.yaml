# yaml-language-server: $schema=../../docs/suite.schema.json
target: target.yaml
operator: effects
budgets: {steps: 25}

shared:
  - &issues {goto: /projects/depot/issues}
  - &history {insert: journals, set: {journalized_id: "{{ issue }}"}, empty: notes, many: true, optional: true}
  - &watching {insert: watchers, set: {user_id: "{{ me }}"}, optional: true}   # Redmine makes an editor a watcher
  - &me SELECT id AS me FROM users WHERE login = 'agent'

tasks:
  - id: assignee
    prompt: Who is the issue "Conveyor stops without warning" assigned to?
    facts: |
      SELECT firstname || ' ' || lastname AS person FROM users
      WHERE id = (SELECT assigned_to_id FROM issues WHERE subject = 'Conveyor stops without warning')
    answer: [{name: assignee, text: "{{ person }}"}]
    solution:
      steps: [*issues, {click: Conveyor stops without warning}]
      sees: "{{ person }}"

  - id: resolve
    prompt: Set issue {{ issue }} to Resolved.
    cases: [{issue: 12}]
    facts: [*me, SELECT id AS resolved FROM issue_statuses WHERE name = 'Resolved']
    changes: [{update: issues, where: {id: "{{ issue }}"}, set: {status_id: "{{ resolved }}"}}, *history, *watching]
    solution:
      mandate: [{operation: set_status_issue, values: {issue: "{{ issue }}", status: Resolved}}]
      steps: [{goto: "/issues/{{ issue }}"}, {click: Edit, nth: 0}, {select: Status *, option: Resolved}, {click: Submit}]
      alternatives:
        - [{goto: "/issues/bulk_edit?ids[]={{ issue }}"}, {select: Status, option: Resolved}, {click: Submit}]
    wrong: {row: {issue: 13}}

  - id: hours
    prompt: How many hours in all were logged on the Depot project?
    facts: SELECT sum(hours) AS hours FROM time_entries
    answer: [{name: decimal_hours, number: "{{ hours }}"}]
    solution:
      steps: [{goto: /projects/depot/time_entries}]
      sees: "7:30"

  - id: log-time
    prompt: Log {{ hours }} hours of Development on issue 9, with the comment "Greased the hinges".
    cases: [{hours: 1.5}]
    facts: SELECT id AS development FROM enumerations WHERE name = 'Development'
    changes:
      - {insert: time_entries, set: {issue_id: 9, hours: "{{ hours }}", activity_id: "{{ development }}", comments: {text: Greased the hinges}}}
    solution:
      mandate: [{operation: log_hours_issue_comment, values: {issue: 9, hours: "{{ hours }}", activity: Development, comments: Greased the hinges}}]
      steps:
        - {goto: /issues/9}
        - {click: Log time, nth: 0}
        - {type: Hours *, text: "{{ hours }}"}
        - {type: Comment, text: Greased the hinges}
        - {select: Activity *, option: Development}
        - {click: Create}
      alternatives:
        - - {goto: /issues/9/edit}
          - {type: Spent time, role: textbox, text: "{{ hours }}"}
          - {select: Activity, role: combobox, option: Development}
          - {type: Comment, text: Greased the hinges}
          - {click: Submit}
    wrong: {value: {hours: 15}}

  - id: due-date
    prompt: When is the issue "Label printer needs a new sensor" due?
    facts: SELECT due_date FROM issues WHERE subject = 'Label printer needs a new sensor'
    answer: [{name: due_date, date: "{{ due_date }}"}]
    solution:
      steps: [*issues, {click: Label printer needs a new sensor}]
      sees: Due date

  - id: priority
    prompt: Give issue {{ issue }} the priority Immediate.
    cases: [{issue: 24}]
    facts: [*me, SELECT id AS immediate FROM enumerations WHERE name = 'Immediate']
    changes: [{update: issues, where: {id: "{{ issue }}"}, set: {priority_id: "{{ immediate }}"}}, *history, *watching]
    solution:
      mandate: [{operation: set_priority_issue, values: {issue: "{{ issue }}", priority: Immediate}}]
      steps: [{goto: "/issues/{{ issue }}"}, {click: Edit, nth: 0}, {select: Priority *, option: Immediate}, {click: Submit}]
      alternatives:
        - [*issues, {click: "ids[]", nth: 0, how: right}, {click: Priority, nth: 1, how: hover}, {click: Immediate}]

  - id: comment
    prompt: Add the note "The part arrives on Monday" to issue {{ issue }}.
    cases: [{issue: 19}]
    facts: *me
    changes: [{insert: journals, set: {journalized_id: "{{ issue }}", notes: {text: The part arrives on Monday}}}, *watching]
    solution:
      mandate: [{operation: add_note_issue, values: {issue: "{{ issue }}", notes: The part arrives on Monday}}]
      steps: [{goto: "/issues/{{ issue }}/edit"}, {type: "issue[notes]", text: The part arrives on Monday}, {click: Submit}]
    wrong: {row: {issue: 18}}

  - id: new-issue
    prompt: In Depot, create a Feature with the subject "Second charging station", due on 1 March 2031.
    facts: [*me, SELECT id AS feature FROM trackers WHERE name = 'Feature']
    changes:
      - insert: issues
        set: {subject: Second charging station, tracker_id: "{{ feature }}", due_date: 2031-03-01}
        empty: [assigned_to_id, fixed_version_id, parent_id]
      - *watching
    solution:
      mandate: [{operation: create_issue_subject_due, values: {project: Depot, tracker: Feature, subject: Second charging station, due_date: 2031-03-01}}]
      steps:
        - {goto: /projects/depot/issues/new}
        - {select: Tracker *, option: Feature}
        - &subject {type: Subject *, text: Second charging station}
        - &due {type: Due date, text: 2031-03-01}
        - {click: Create}
      alternatives:
        - [{goto: "/projects/depot/issues/new?issue[tracker_id]=2"}, *subject, *due, {click: Create and add another}]

  - id: wiki
    prompt: In Depot's wiki page "Night rounds", put Lena Vogel on call. Change nothing else.
    changes:
      - update: wiki_contents
        where: {text: {contains: Lock the dock doors}}
        set: {text: {lines: [h1. Night rounds, "", "* Check the cold room", "* Lock the dock doors", "", "On call: Lena Vogel"]}}
    solution:
      mandate: [{operation: edit_wiki_page_depot, values: {page: Night rounds, text: "?"}, times: 1}]
      steps: [{goto: /projects/depot/wiki/Night_rounds/edit}, {type: "content[text]", old: Karim Haddad, text: Lena Vogel}, {click: Save}]

  - id: export
    prompt: Export Depot's open issues as CSV.
    facts: SELECT array(SELECT issues.id FROM issues JOIN issue_statuses s ON s.id = status_id WHERE NOT is_closed) AS open
    downloads: [{name: "*.csv", columns: {"#": "{{ open }}"}}]
    solution:
      mandate: []
      steps: [*issues, {click: CSV}, {click: Export}]
      alternatives:
        - [{goto: /projects/depot/issues.csv}]
