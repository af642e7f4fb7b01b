target: comptoir
tasks:
- answer:
  - text: Valance
  id: ask
  prompt: Où est livrée CMD-1042 ?
