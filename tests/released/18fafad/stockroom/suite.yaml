target: target.yaml
operator: effects
budgets: {steps: 30}
tasks:
  - id: set-stock-hinges-25
    prompt: Set the stock of Hinges to 25, and tell me their shelf.
    facts: "SELECT id AS item FROM items WHERE name = 'Hinges'"
    changes:
      - {update: items, where: {name: Hinges}, set: {stock: 25}}
      - {insert: counts, set: {item_id: "{{ item }}", stock: 25}}
    answer: [{name: shelf, text: Aisle South}]
    solution:
      steps: [{click: Hinges}, {type: Stock, text: 25}, {click: Save}]
      sees: [Aisle South]
    recording: recordings/suite.set-stock-hinges-25.json
  - id: export-items
    prompt: Export the items.
    changes:
      - {insert: exports, set: {id: {any: true}}}
    downloads:
      - {name: '*.csv', columns: {name: [Bolts, Hinges, Washers]}}
    solution:
      steps: [{click: Export}]
    recording: recordings/suite.export-items.json
