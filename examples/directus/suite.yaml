# yaml-language-server: $schema=../../docs/suite.schema.json
# These tasks are as `paraphe record` wrote them.
target: target.yaml
operator: effects
budgets: {steps: 30}
tasks:
  - id: set-price-product-hw
    prompt: Set the price of the product HW-304 to 21.40.
    changes:
      - {update: products, where: {sku: HW-304}, set: {price: 21.40}}
    solution:
      mandate:
        - {operation: set_price_product, values: {product: HW-304, price: 21.4}}
      steps: [{click: Products}, {click: HW-304}, {type: Price, text: 21.40}, {click: Save}]
    recording: recordings/suite.set-price-product-hw.json
  - id: mark-order-so-2006
    prompt: Mark the order SO-2006 as Shipped.
    changes:
      - {update: orders, where: {reference: SO-2006}, set: {status: shipped}}
    solution:
      mandate:
        - {operation: mark_order_as, values: {order: SO-2006, status: shipped}}
      steps: [{click: Orders}, {click: SO-2006}, {click: Status, role: clickable}, {click: Shipped}, {click: Save}]
    recording: recordings/suite.mark-order-so-2006.json
  - id: cancel-orders-so-2001
    prompt: Cancel the orders SO-2001, SO-2005 and SO-2010.
    changes:
      - {update: orders, where: {reference: SO-2005}, set: {status: cancelled}}
      - {update: orders, where: {reference: SO-2010}, set: {status: cancelled}}
      - {update: orders, where: {reference: SO-2001}, set: {status: cancelled}}
    solution:
      mandate:
        - {operation: cancel_orders, values: {order: SO-2001}}
        - {operation: cancel_orders, values: {order: SO-2005}}
        - {operation: cancel_orders, values: {order: SO-2010}}
      steps: [{click: Orders}, {check: SO-2001}, {check: SO-2005}, {check: SO-2010}, {click: Edit}, {check: Status},
        {click: Status, role: clickable}, {click: Cancelled}, {click: Save}]
    recording: recordings/suite.cancel-orders-so-2001.json
  - id: create-order-so-2100
    prompt: Create the order SO-2100 for the customer Otter Cycles, with a total of 310.50.
    facts: "SELECT id AS customer FROM customers WHERE name = 'Otter Cycles'"
    changes:
      - {insert: orders, set: {reference: SO-2100, customer: "{{ customer }}", total: 310.50, status: new},
          empty: [ordered_on, notes]}
    solution:
      mandate:
        - {operation: create_order_customer_total, values: {reference: SO-2100, customer: Otter Cycles, total: 310.5}}
      steps: [{click: Orders}, {click: Create Item}, {type: Reference, text: SO-2100},
        {click: Customer, role: combobox}, {click: Otter Cycles}, {click: Save}, {type: Total, text: 310.50},
        {click: Save}]
    recording: recordings/suite.create-order-so-2100.json
  - id: export-customers-named-wren
    prompt: Export the customers named Wren Flowers as CSV.
    downloads:
      - {name: '*.csv', columns: {name: [Wren Flowers, Wren Flowers], city: [Whitby, Perth]}}
    solution:
      mandate: []
      steps: [{click: Customers}, {type: Search Items..., text: Wren Flowers}, {click: Import / Export},
        {click: Export Items}, {click: Download File}]
    recording: recordings/suite.export-customers-named-wren.json
