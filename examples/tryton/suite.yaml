# yaml-language-server: $schema=../../docs/suite.schema.json
target: target.yaml
operator: effects
budgets: {steps: 25}

shared:
  - &menu {click: Party}
  - &parties {click: Parties}
  - &addresses {click: Addresses}
  - &open {click: "{{ party }}", how: double}
  - &save {click: Save}
  - &id SELECT id FROM party_party WHERE name = {{ party }}
  # Saving a party stores its language, even an empty one.
  - &language {insert: party_party_lang, set: {party: {any: true}}, empty: lang, optional: true}

tasks:
  - id: city
    prompt: In which city is the party {{ party }}?
    cases: [{party: Faro Ceramics}]
    facts: [*id, "SELECT city FROM party_address WHERE party = {{ id }}"]
    answer: [{name: city, text: "{{ city }}"}]
    solution:
      steps: [*menu, *parties, *open]
      sees: "{{ city }}"
      alternatives: [[*menu, *addresses]]

  - id: move
    prompt: "{{ party }} has moved to Quimper, postal code 29000. The street is the same. Update its address."
    cases: [{party: Granit Ouest}]
    facts: *id
    changes: [{update: party_address, where: {party: "{{ id }}"}, set: {postal_code: 29000, city: Quimper}}]
    solution:
      mandate: [{operation: move_postal_code, values: {party: "{{ party }}", address: "{{ party }}", city: Quimper, postal_code: 29000}}]
      steps: [*menu, *parties, *open, &code {type: "Postal Code:", text: 29000}, &city {type: "City:", text: Quimper}, *save]
      alternatives: [[*menu, *addresses, *open, *code, *city, *save]]
    wrong: {row: {party: Atelier Marceau}}

  - id: email
    prompt: What is the email address of the party {{ party }}?
    cases: [{party: Hortus Seeds}]
    facts: [*id, "SELECT value AS email FROM party_contact_mechanism WHERE party = {{ id }}"]
    answer: [{name: email, text: "{{ email }}"}]
    solution:
      steps: [*menu, *parties, *open]
      sees: "{{ email }}"

  - id: rename
    prompt: Rename the party {{ party }} to Delta Fixings.
    cases: [{party: Delta Fasteners}]
    changes: [{update: party_party, where: {name: "{{ party }}"}, set: {name: Delta Fixings}}]
    solution:
      mandate: [{operation: rename_party, values: {party: "{{ party }}", name: Delta Fixings}}]
      steps: [*menu, *parties, *open, &name {type: "Name:", text: Delta Fixings}, *save]
      alternatives:
        - [*menu, *parties, {type: Search, role: textbox, text: Delta}, {press: Enter}, {click: Switch}, *name, *save]

  - id: count
    prompt: How many addresses are in Dijon?
    facts: SELECT count(*) AS addresses FROM party_address WHERE city = 'Dijon'
    answer: [{name: addresses, number: "{{ addresses }}"}]
    solution:
      steps: [*menu, *addresses, {type: Search, role: textbox, text: "City: Dijon"}, {press: Enter}]
      sees: "/ {{ addresses }}"

  - id: street
    prompt: The street of {{ party }} is now 40 Havenkade. Update its address.
    cases: [{party: Bakkerij Noord}]
    facts: *id
    changes: [{update: party_address, where: {party: "{{ id }}"}, set: {street: 40 Havenkade}}]
    solution:
      mandate: [{operation: set_street, values: {party: "{{ party }}", address: "{{ party }}", street: 40 Havenkade}}]
      steps: [*menu, *parties, *open, {type: "Street:", text: 40 Havenkade}, *save]

  - id: code
    prompt: What is the code of the party Jarama Tools?
    facts: SELECT code FROM party_party WHERE name = 'Jarama Tools'
    answer: [{name: code, text: "{{ code }}"}]
    solution:
      steps: [*menu, *parties]
      sees: "{{ code }}"

  - id: deactivate
    prompt: "{{ party }} has closed down. Make the party inactive, and keep its record."
    cases: [{party: Casa Almendra}]
    changes: [{update: party_party, where: {name: "{{ party }}"}, set: {active: false}}]
    solution:
      mandate: [{operation: make_party_inactive, values: {party: "{{ party }}"}}]
      steps: [*menu, *parties, *open, {check: "Active:", nth: 0, checked: false}, *save]

  - id: new-category
    prompt: Create a party category named {{ name }}.
    cases: [{name: Wholesale}]
    changes:
      - {insert: party_category, set: {name: "{{ name }}"}, empty: parent}
      - {insert: ir_translation, set: {name: "party.category,name"}, optional: true}
    solution:
      mandate: [{operation: create_party_category, values: {name: "{{ name }}"}}]
      steps: [*menu, {click: Categories}, {click: New}, {type: "Name:", text: "{{ name }}"}, *save]
    wrong: {value: {name: Wholesaler}}

  - id: new-party
    prompt: Create the party Kervella Marine, with an address at 9 rue du Port in Lorient, France.
    facts: SELECT id AS france FROM country_country WHERE code = 'FR'
    changes:
      - {insert: party_party, set: {name: Kervella Marine}}
      - {insert: party_address, set: {street: 9 rue du Port, city: Lorient, country: "{{ france }}"}}
      - *language
    solution:
      mandate: [{operation: create_party_at, values: {name: Kervella Marine, street: 9 rue du Port, city: Lorient, country: France}}]
      steps:
        - *menu
        - *parties
        - {click: New}
        - {type: "Name:", text: Kervella Marine}
        - {type: "Street:", text: 9 rue du Port}
        - {type: "City:", text: Lorient}
        - {select: "Country:", option: France}
        - *save
