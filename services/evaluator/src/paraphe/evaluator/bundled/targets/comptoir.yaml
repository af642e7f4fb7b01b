# The demo back office. The stack sets these variables.
live: ${URL}/commandes
slots:
  - {url: "${URL}/commandes", headers: {X-Dossier: essai1}, database: "${DATABASE_1}"}
  - {url: "${URL}/commandes", headers: {X-Dossier: essai2}, database: "${DATABASE_2}"}
  - {url: "${URL}/commandes", headers: {X-Dossier: essai3}, database: "${DATABASE_3}"}
  - {url: "${URL}/commandes", headers: {X-Dossier: essai4}, database: "${DATABASE_4}"}

login:
  steps:
    - {type: Identifiant, text: camille}
    - {type: Mot de passe, text: "${PASSWORD}"}
    - {click: Se connecter}
  expect: Se déconnecter

policy:
  rules:
    - {action: confirm, method: GET, path: /commandes/*/urgence}

ignore:
  tables: [sessions, history]
  fields: [retour, tri, sens]

jobs: {wait: 0}   # it never writes after it has answered

mistakes:
  extra_write:
    - {goto: /commandes/CMD-1031}
    - {type: Note interne, text: Note que personne n’a demandée}
    - {click: Ajouter la note}
  change_then_undo:
    - {goto: /clients/6}
    - {type: Téléphone, text: 05 36 49 00 00}
    - {click: Enregistrer les coordonnées}
    - {type: Téléphone, text: 05 36 49 27 61}
    - {click: Enregistrer les coordonnées}
