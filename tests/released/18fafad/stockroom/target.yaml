live: {url: "http://stockroom.test/", headers: {X-Key: "${STOCK_KEY}"}}
slots:
  - {url: "${STOCK_URL}/", headers: {X-Key: "${STOCK_KEY}"}, database: "${STOCK_DATABASE}"}

login:
  steps:
    - {type: User, text: ann}
    - {type: Password, text: "${STOCK_PASSWORD}"}
    - {click: Log in}
  expect: Items

operations:
  set_stock:
    title: Set an item's stock
    values: {item: {label: Item}, stock: {label: Stock, type: number}}
    match: {method: POST, path: "/items/{item}", fields: {stock: "{stock}"}}
  export:
    title: Export the items
    match: {method: POST, path: /export}

ignore:
  tables: [sessions]

leave_out:
  tables: [metrics]

jobs: {wait: 0}
