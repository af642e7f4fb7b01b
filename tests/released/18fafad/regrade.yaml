target: comptoir
tasks:
- answer:
  - text: Valence
  id: ask
  prompt: Où est livrée CMD-1042 ?
