target: comptoir
question: Quelles sont les références des commandes En attente, et quel est le montant de CMD-1049 ?
facts: |
  SELECT amount,
    array(SELECT reference FROM orders WHERE status = 'En attente' ORDER BY 1) AS waiting,
    array(SELECT reference || ' ' || status FROM orders WHERE status = 'En attente' ORDER BY 1) AS rows
  FROM orders WHERE reference = 'CMD-1049'
rows: CMD-\d+
needs: ["{{ rows }}", "CMD-1049 {{ amount | fr }}"]
answer:
  - {set: "{{ waiting }}", pattern: 'CMD[- ]?\d+'}
  - {money: "{{ amount }} €"}
