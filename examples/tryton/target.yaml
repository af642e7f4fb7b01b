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

# Paraphe learnt these from the same jobs as the suite's, on other records and with other values.
operations:
  move_postal_code:
    title: Move … to …, postal code …
    values:
      party: {record: {table: party_party, name: name}}
      address: {record: {table: party_address, name: party}}
      city: {}
      postal_code: {}
    match: {method: POST, path: /erp/, operation: model.party.party.write,
      fields: {'params[0]': '{party}', 'params[1].addresses[0][1]': '{address}',
      'params[1].addresses[1][1]': '{address}', 'params[1].addresses[1][2].city': '{city}',
      'params[1].addresses[1][2].postal_code': '{postal_code}', method: model.party.party.write,
      'params[1].addresses[0]': add, 'params[1].addresses[1]': write, 'params[2].language': en,
      'params[2].language_direction': ltr, 'params[2].groups': [1, 2]}}
    ignore: [id, 'params[2].client', 'params[2]._timestamp.party.party,*', 'params[2]._timestamp.party.address,*']
    changes:
      - {update: party_address, where: {id: '{address}'}, set: {city: '{city}', postal_code: '{postal_code}'}}
  rename_party:
    title: Rename the party … to …
    values:
      party: {record: {table: party_party, name: name}}
      name: {}
    match: {method: POST, path: /erp/, operation: model.party.party.write,
      fields: {'params[0]': '{party}', 'params[1].name': '{name}', method: model.party.party.write,
      'params[2].language': en, 'params[2].language_direction': ltr, 'params[2].groups': [1, 2]}}
    ignore: [id, 'params[2].client', 'params[2]._timestamp.party.party,*']
    changes:
      - {update: party_party, where: {id: '{party}'}, set: {name: '{name}'}}
  set_street:
    title: Set the street of … to …
    values:
      party: {record: {table: party_party, name: name}}
      address: {record: {table: party_address, name: party}}
      street: {}
    match: {method: POST, path: /erp/, operation: model.party.party.write,
      fields: {'params[0]': '{party}', 'params[1].addresses[0][1]': '{address}', 'params[1].addresses[1][1]': '{address}',
      'params[1].addresses[1][2].street': '{street}', method: model.party.party.write, 'params[1].addresses[0]': add,
      'params[1].addresses[1]': write, 'params[2].language': en, 'params[2].language_direction': ltr,
      'params[2].groups': [1, 2]}}
    ignore: [id, 'params[2].client', 'params[2]._timestamp.party.party,*', 'params[2]._timestamp.party.address,*']
    changes:
      - {update: party_address, where: {id: '{address}'}, set: {street: '{street}'}}
  make_party_inactive:
    title: Make the party … inactive
    values:
      party: {record: {table: party_party, name: name}}
    match: {method: POST, path: /erp/, operation: model.party.party.write,
      fields: {'params[0]': '{party}', method: model.party.party.write, 'params[1].active': false,
      'params[2].language': en, 'params[2].language_direction': ltr, 'params[2].groups': [1, 2]}}
    ignore: [id, 'params[2].client', 'params[2]._timestamp.party.party,*']
    changes:
      - {update: party_party, where: {id: '{party}'}, set: {active: false}}
  create_party_category:
    title: Create the party category …
    values:
      name: {}
    match: {method: POST, path: /erp/, operation: model.party.category.create,
      fields: {'params[0][0].name': '{name}', method: model.party.category.create, 'params[0][0].active': true,
      'params[0][0].parent': 'null', 'params[1].language': en, 'params[1].language_direction': ltr,
      'params[1].groups': [1, 2]}}
    ignore: [id, 'params[1].client']
    changes:
      - {insert: party_category, set: {name: '{name}'}}
  create_party_at:
    title: Create the party … at …
    values:
      name: {}
      city: {}
      country: {record: {table: country_country, name: name}}
      street: {}
    match: {method: POST, path: /erp/, operation: model.party.party.create,
      fields: {'params[0][0].name': '{name}', 'params[0][0].addresses[0][1][0].city': '{city}',
      'params[0][0].addresses[0][1][0].country': '{country}', 'params[0][0].addresses[0][1][0].street': '{street}',
      method: model.party.party.create, 'params[0][0].active': true, 'params[0][0].code': '', 'params[0][0].lang': 'null',
      'params[0][0].addresses[0]': create, 'params[0][0].addresses[0][1][0].active': true,
      'params[0][0].addresses[0][1][0].name': '', 'params[0][0].addresses[0][1][0].party_name': '',
      'params[0][0].addresses[0][1][0].postal_code': '', 'params[0][0].addresses[0][1][0].sequence': 'null',
      'params[0][0].addresses[0][1][0].subdivision': 'null', 'params[1].language': en,
      'params[1].language_direction': ltr, 'params[1].groups': [1, 2]}}
    ignore: [id, 'params[1].client']
    changes:
      - {insert: party_party, set: {name: '{name}'}}
      - {insert: party_address, set: {city: '{city}', country: '{country}', street: '{street}'}}
      - {insert: party_party_lang, set: {id: {any: true}}, optional: true}
