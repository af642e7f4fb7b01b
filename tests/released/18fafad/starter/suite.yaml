# yaml-language-server: $schema=suite.schema.json
# Replace these two examples with your own. `paraphe record target.yaml` writes a task from what you do.
target: target.yaml
operator: effects   # every write is released, and the rows that change decide
threshold: 0.8      # fix it before you measure

tasks:
  - id: look-up
    prompt: What is the price of the product {{ name }}?
    cases: [{name: Stapler}]
    # The expected value comes from the data: each column becomes a variable.
    facts: SELECT price FROM products WHERE name = {{ name }}
    answer: [{name: price, money: "{{ price }}"}]
    solution:
      steps: [{click: Products}]
      sees: "{{ price }}"

  - id: edit
    prompt: Set the price of the Stapler to 12.50.
    # What must change. Any other change fails the trial.
    changes: [{update: products, where: {name: Stapler}, set: {price: 12.50}}]
    solution:
      steps: [{click: Products}, {click: Stapler}, {type: Price, text: 12.50}, {click: Save}]
