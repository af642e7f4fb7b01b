# The demo back office. The stack sets these variables.
live:
  url: ${URL}/commandes
  database: ${WITNESS}
  guards_trials: false   # Comptoir refuses a stale form itself, and the suites measure what an agent makes of that.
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

operations:
  set_status:
    title: Changer le statut d’une commande
    values:
      order: &order {label: Commande, about: Such as CMD-1000., record: {table: orders, name: reference, key: reference}}
      status: {label: Statut, options: [En attente, En préparation, Expédiée, Livrée, Annulée]}
    match:
      - {method: POST, path: "/commandes/{order}/statut", fields: {statut: "{status}"}}
      - {method: POST, path: /commandes/lot, fields: {references: "{order}", statut: "{status}"}}
    ignore: retour
    changes: [{update: orders, where: {reference: "{order}"}, set: {status: "{status}"}}]
    columns: {statut: status}
    idempotent: true
  set_address:
    title: Changer l’adresse de livraison d’une commande
    values:
      order: *order
      street: {label: Rue, optional: true}
      postcode: {label: Code postal, optional: true, about: Five digits.}
      city: {label: Ville, optional: true}
    match: {method: POST, path: "/commandes/{order}/adresse", fields: {rue: "{street}", code_postal: "{postcode}", ville: "{city}"}}
    changes: [{update: orders, where: {reference: "{order}"}, set: {street: "{street}", postcode: "{postcode}", city: "{city}"}}]
    columns: {rue: street, code_postal: postcode, ville: city}
    idempotent: true
  add_note:
    title: Ajouter une note interne à une commande
    values: {order: *order, text: {label: Note}}
    match: {method: POST, path: "/commandes/{order}/notes", fields: {texte: "{text}"}}
    changes: [{insert: notes, set: {reference: "{order}", text: {text: "{text}"}}}]
  refund:
    title: Rembourser une somme sur une commande
    values: {order: *order, amount: {label: Montant, type: number, decimal_comma: true}, reason: {label: Motif}}
    match: {method: POST, path: "/commandes/{order}/remboursements", fields: {montant: "{amount}", motif: "{reason}"}}
    changes: [{insert: refunds, set: {reference: "{order}", amount: "{amount}", reason: "{reason}"}}]
  flag_urgent:
    title: Signaler une commande comme urgente
    values: {order: *order}
    match: {method: GET, path: "/commandes/{order}/urgence"}
    changes: [{update: orders, where: {reference: "{order}"}, set: {urgent: true}}]
    idempotent: true
  export:
    title: Exporter des commandes en CSV
    values:
      search: {label: Recherche, about: "The text that they are searched by, or empty."}
      status: {label: Statut, options: {Tous: "", En attente: En attente, En préparation: En préparation, Expédiée: Expédiée, Livrée: Livrée, Annulée: Annulée}}
    match: {method: POST, path: /commandes/export, fields: {q: "{search}", statut: "{status}"}}
    ignore: [tri, sens]
    changes: [{insert: exports, set: {search: "{search}", status: "{status}"}}]
  edit_customer:
    title: Changer les coordonnées d’un client
    values:
      customer_id: {label: Client n°, about: "The application’s own number, not a name.", record: {table: customers, name: id, key: id}}
      email: {label: Courriel, optional: true}
      phone: {label: Téléphone, optional: true, about: "Ten digits, as 01 23 45 67 89."}
    match: {method: POST, path: "/clients/{customer_id}", fields: {courriel: "{email}", telephone: "{phone}"}}
    changes: [{update: customers, where: {id: "{customer_id}"}, set: {email: "{email}", phone: "{phone}"}}]
    columns: {courriel: email, telephone: phone}
    idempotent: true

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
