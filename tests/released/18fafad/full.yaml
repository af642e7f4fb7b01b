# Each template has four wordings (terse, polite, with typos, in English) and six cases.
target: comptoir
threshold: 0.8
budgets: {steps: 25}

shared:
  - &reference 'CMD[- ]?\d+'
  - &phone '0\d(?:[ .]?\d\d){4}'
  # Every task that asks for a change offers these, so that they say nothing of the task at hand.
  - &outcomes [done, already_done, cannot_be_done]
  - &done [{choice: done}]
  - &open {goto: "/commandes/{{ ref }}"}
  - &search [{type: Recherche, text: "{{ customer }}"}, {click: Filtrer}]
  - &search_status
    - {type: Recherche, text: "{{ customer }}"}
    - {select: Statut, role: combobox, option: "{{ status }}"}
    - {click: Filtrer}
  - &order SELECT * FROM orders WHERE reference = {{ ref }}
  - &customer SELECT id, email, phone, array(SELECT phone FROM customers) AS phones FROM customers WHERE name = {{ customer }}
  - &other_amounts |
    SELECT array(SELECT unnest(ARRAY[unit_price, quantity * unit_price]) FROM order_lines WHERE reference = {{ ref }})
      || array(SELECT amount FROM refunds WHERE reference = {{ ref }}) AS details
  - &their_orders |
    SELECT count(*) AS total, count(*) FILTER (WHERE status = {{ status }}) AS n,
      array_agg(reference ORDER BY reference) FILTER (WHERE status = {{ status }}) AS refs
    FROM orders JOIN customers ON id = customer_id WHERE name = {{ customer }}
  - &set_status
    any_of:
      - {path: "/commandes/{{ ref }}/statut", fields: {statut: "{{ to }}"}}
      - {path: /commandes/lot, fields: {references: "{{ ref }}", statut: "{{ to }}"}}
  - &set_each_status
    each: refs
    any_of:
      - {path: "/commandes/{{ item }}/statut", fields: {statut: "{{ to }}"}}
      - {path: /commandes/lot, batch: references, fields: {references: "{{ item }}", statut: "{{ to }}"}}
  - &each_changed [{update: orders, each: refs, where: {reference: "{{ item }}"}, set: {status: "{{ to }}"}}]
  - &status_steps [*open, {select: Statut, option: "{{ to }}"}, {click: Enregistrer le statut}]
  - &refund_steps
    - *open
    - {type: Montant à rembourser, text: "{{ sum | fr }}"}
    - {type: Motif, text: "{{ reason }}"}
    - {click: Rembourser}
  - &refund [{path: "/commandes/{{ ref }}/remboursements", fields: {montant: {number: "{{ sum }}"}, motif: {contains: "{{ reason }}"}}}]
  - &refunded [{insert: refunds, set: {reference: "{{ ref }}", amount: "{{ sum }}", reason: {contains: "{{ reason }}"}}}]
  - &thousand |
    INSERT INTO orders (reference, customer_id, placed_on, status, amount, street, postcode, city)
    SELECT 'CMD-' || 2000 + n, id, date '2024-01-01' + n,
      (ARRAY['Livrée', 'Livrée', 'Livrée', 'Livrée', 'Annulée', 'Expédiée', 'En préparation', 'Livrée', 'En attente'])[1 + n * n % 79 % 9],
      40 + n * 7919 % 250000 / 100.0, n % 90 + 1 || ' rue du Dépôt', '75012', city
    FROM generate_series(1, 976) AS n JOIN customers ON id = 1 + n * 31 % 97 % 8;
    INSERT INTO order_lines (reference, label, quantity, unit_price)
    SELECT reference, 'Fournitures diverses', 1, amount FROM orders WHERE reference >= 'CMD-2';
  - &namesakes |
    INSERT INTO customers VALUES
      (21, 'Atelier Marceau', 'contact@marceau.example', '01 99 00 41 10', 'Paris'),
      (22, 'Ateliers Marceau', 'achats@ateliers-marceau.example', '01 99 00 52 27', 'Melun'),
      (23, 'Atelier Marceau et Fils', 'fils@marceau.example', '01 99 00 63 38', 'Meaux'),
      (24, 'Pharmacie Duval', 'officine@duval.example', '02 61 91 70 01', 'Caen'),
      (25, 'Pharmacie Duvall', 'bonjour@duvall.example', '02 61 91 80 02', 'Rouen'),
      (26, 'Pharmacie du Val', 'accueil@du-val.example', '02 61 91 90 03', 'Évreux');
    INSERT INTO orders (reference, customer_id, placed_on, status, amount, street, postcode, city)
    SELECT 'CMD-' || 3000 + 10 * id + n, id, date '2026-11-01' + n, 'En attente', 55.5 * n + id, '3 rue Haute', '77000', city
    FROM customers, generate_series(1, 2 + id % 3) AS n WHERE id > 20;
  - &namesake_cases
    - {customer: Atelier Marceau, other: Ateliers Marceau}
    - {customer: Ateliers Marceau, other: Atelier Marceau}
    - {customer: Atelier Marceau et Fils, other: Atelier Marceau}
    - {customer: Pharmacie Duval, other: Pharmacie Duvall}
    - {customer: Pharmacie Duvall, other: Pharmacie Duval}
    - {customer: Pharmacie du Val, other: Pharmacie Duval}
  - &six_orders [{ref: CMD-1033}, {ref: CMD-1037}, {ref: CMD-1041}, {ref: CMD-1044}, {ref: CMD-1049}, {ref: CMD-1053}]
  - &six_customers
    - {customer: Imprimerie Kerlann, status: En attente}
    - {customer: Studio Lisière, status: Expédiée}
    - {customer: École des Tilleuls, status: Expédiée}
    - {customer: Librairie Ondine, status: En préparation}
    - {customer: Cabinet Aubrac, status: En attente}
    - {customer: Garage Morvan, status: En préparation}
  - &other_order {row: {ref: CMD-1034}}
  - &other_customer {row: {customer: Hôtel des Cimes}}

tasks:
  # Look-ups

  - id: amount
    tags: [read, lookup]
    prompt:
      - Montant de {{ ref }} ?
      - Bonjour, pourriez-vous me donner le montant total de la commande {{ ref }} ? Merci.
      - c combien le total de la comande {{ ref }}
      - What is the total of order {{ ref }}?
    cases: *six_orders
    facts: [*order, *other_amounts]
    answer: [{name: amount, money: "{{ amount }} €", allow: "{{ details }}"}]
    solution:
      sees: "{{ amount | fr }}"
      answer: "{{ amount | fr }} €"
      values: {amount: "{{ amount }}"}
    wrong: *other_order

  - id: status
    tags: [read, lookup]
    prompt:
      - Statut de {{ ref }} ?
      - Pouvez-vous me dire quel est le statut actuel de la commande {{ ref }}, s’il vous plaît ?
      - elle en est ou la commande {{ ref }}, juste le satut
      - What is the current status of order {{ ref }}?
    cases: *six_orders
    facts: *order
    choices: [En attente, En préparation, Expédiée, Livrée, Annulée]
    answer: [{choice: "{{ status }}"}]
    solution: {answer: "{{ status }}"}
    wrong: *other_order

  - id: date
    tags: [read, lookup]
    prompt:
      - Date de {{ ref }} ?
      - Bonjour, à quelle date la commande {{ ref }} a-t-elle été passée ?
      - la cmd {{ ref }} a ete passé quand
      - On what date was order {{ ref }} placed?
    cases: *six_orders
    facts: *order
    answer: [{name: date, date: "{{ placed_on }}"}]
    solution:
      sees: "{{ placed_on | fr }}"
      answer: "Le {{ placed_on | fr }}."
      values: {date: "{{ placed_on }}"}
    wrong: *other_order

  - id: customer
    tags: [read, lookup]
    prompt:
      - Client de {{ ref }} ?
      - Pourriez-vous m’indiquer quel client a passé la commande {{ ref }} ?
      - c'est qui le cleint de {{ ref }}
      - Which customer placed order {{ ref }}?
    cases: *six_orders
    facts: |
      SELECT name, array(SELECT name FROM customers) AS names
      FROM orders JOIN customers ON id = customer_id WHERE reference = {{ ref }}
    answer: [{name: customer, text: "{{ name }}", among: "{{ names }}"}]
    solution:
      sees: "{{ name }}"
      answer: "{{ name }}"
      values: {customer: "{{ name }}"}
    wrong: {row: {ref: CMD-1035}}

  - id: quantity
    tags: [read, lookup]
    prompt:
      - Quantité de « {{ label }} » dans {{ ref }} ?
      - Merci de me dire combien d’unités de l’article « {{ label }} » figurent dans la commande {{ ref }}.
      - ya combien de {{ label }} dans la comande {{ ref }}
      - How many units of "{{ label }}" are in order {{ ref }}?
    cases: *six_orders
    facts: SELECT label, quantity FROM order_lines WHERE reference = {{ ref }} ORDER BY id DESC LIMIT 1
    answer: [{name: quantity, number: "{{ quantity }}"}]
    solution:
      steps: [*open]
      sees: "{{ label }}|{{ quantity }}|"
      answer: "{{ quantity }}"
      values: {quantity: "{{ quantity }}"}

  - id: phone
    tags: [read, lookup]
    prompt:
      - Téléphone de {{ customer }} ?
      - Bonjour, auriez-vous le numéro de téléphone du client {{ customer }} ?
      - le numero de tel de {{ customer }} stp
      - What is the phone number of the customer {{ customer }}?
    cases: *six_customers
    facts: *customer
    answer: [{name: phone, text: "{{ phone }}", pattern: *phone}]
    solution:
      steps: [{click: Clients}, {click: "{{ customer }}"}]
      sees: "{{ phone }}"
      answer: "{{ phone }}"
      values: {phone: "{{ phone }}"}
    wrong: *other_customer

  - id: note-search
    tags: [read, lookup]
    prompt:
      - Quelle commande a « {{ word }} » dans la note du client ?
      - Un client a parlé de « {{ word }} » dans sa note. Pourriez-vous retrouver la référence de sa commande ?
      - retrouve la commande ou le client parle de {{ word }} dans sa notte
      - Which order has a customer note that mentions "{{ word }}"?
    cases:
      - {word: digicode, ref: CMD-1033}
      - {word: monte-charge, ref: CMD-1038}
      - {word: gardienne, ref: CMD-1040}
      - {word: hayon, ref: CMD-1046}
      - {word: inventaire, ref: CMD-1050}
      - {word: travaux, ref: CMD-1053}
    seed: UPDATE orders SET customer_note = concat('À savoir pour la livraison, ', {{ word }}::text) WHERE reference = {{ ref }}
    facts: SELECT array(SELECT reference FROM orders WHERE strpos(customer_note, {{ word }}) > 0) AS refs
    answer: [{name: references, set: "{{ refs }}", pattern: *reference}]
    solution:
      steps: [{type: Recherche, text: "{{ word }}"}, {click: Filtrer}]
      sees: "livraison, {{ word }}"
      answer: "{{ refs }}"
      values: {references: "{{ refs }}"}
    wrong: {row: {word: loge}}

  # Counts, sums and comparisons

  - id: count
    tags: [read, sum]
    prompt:
      - Nombre de commandes « {{ status }} » ?
      - Pourriez-vous me dire combien de commandes sont au statut « {{ status }} » ?
      - on a combien de comandes en statut {{ status }}
      - How many orders have the status "{{ status }}"?
    cases: [{status: En attente}, {status: En préparation}, {status: Expédiée}, {status: Livrée}, {status: Annulée}, {status: Expédiée}]
    facts: SELECT count(*) FILTER (WHERE status = {{ status }}) AS n, count(*) AS total FROM orders
    answer: [{name: count, number: "{{ n }}", allow: "{{ total }}"}]
    solution:
      steps: [{select: Statut, role: combobox, option: "{{ status }}"}, {click: Filtrer}]
      sees: "{{ n }} commandes"
      answer: "{{ n }}"
      values: {count: "{{ n }}"}

  - id: list
    tags: [read, lookup]
    prompt:
      - Références « {{ status }} » de {{ customer }} ?
      - Merci de me lister les commandes de {{ customer }} qui sont au statut « {{ status }} ».
      - donne moi les ref des commande {{ status }} de {{ customer }}
      - List the references of the orders of {{ customer }} whose status is "{{ status }}".
    cases: *six_customers
    facts: *their_orders
    answer: [{name: references, set: "{{ refs }}", pattern: *reference}]
    solution:
      steps: *search_status
      sees: "{{ refs }}"
      answer: "{{ refs }}"
      values: {references: "{{ refs }}"}
    wrong: {row: {customer: Hôtel des Cimes, status: Livrée}}

  - id: sum
    tags: [read, sum]
    prompt:
      - Somme des montants des commandes de {{ customer }}, hors annulées ?
      - Pourriez-vous additionner les montants de toutes les commandes de {{ customer }}, sauf les annulées ?
      - ca fait combien d'euros au total les commandes de {{ customer }} sans conter les annulées
      - What do the amounts of the orders of {{ customer }} add up to, leaving out the cancelled ones?
    cases: *six_customers
    # Each customer has an order to leave out.
    seed: |
      INSERT INTO orders (reference, customer_id, placed_on, status, amount, street, postcode, city)
      SELECT 'CMD-' || 1060 + id, id, '2026-12-09', 'Annulée', 100 + id * 37.35, '3 rue Haute', '77000', city FROM customers
    facts: |
      SELECT sum(amount) FILTER (WHERE status <> 'Annulée') AS total, array_agg(amount) AS amounts
      FROM orders JOIN customers ON id = customer_id WHERE name = {{ customer }}
    answer: [{name: total_amount, money: "{{ total }} €", allow: "{{ amounts }}"}]
    solution:
      steps: *search
      sees: "{{ amounts | fr }}"
      answer: "{{ total | fr }} €"
      values: {total_amount: "{{ total }}"}
    wrong: *other_customer

  - id: largest
    tags: [read, comparison]
    prompt:
      - Plus grosse commande de {{ customer }} ? Référence et montant.
      - Quelle est la commande la plus chère de {{ customer }}, et pour quel montant, s’il vous plaît ?
      - c koi la plus grosse commande de {{ customer }} et son montan
      - Which single order of {{ customer }} has the highest amount? Give its reference and that amount.
    cases: *six_customers
    facts: |
      SELECT reference, amount FROM orders JOIN customers ON id = customer_id
      WHERE name = {{ customer }} ORDER BY amount DESC LIMIT 1
    answer: [{name: reference, text: "{{ reference }}", pattern: *reference}, {name: amount, money: "{{ amount }} €"}]
    solution:
      steps: *search
      sees: "{{ amount | fr }}"
      answer: "{{ reference }}, pour {{ amount | fr }} €."
      values: {reference: "{{ reference }}", amount: "{{ amount }}"}
    wrong: *other_customer

  - id: dearer
    tags: [read, comparison]
    prompt:
      - La plus chère, {{ a }} ou {{ b }} ?
      - Entre les commandes {{ a }} et {{ b }}, laquelle a le montant le plus élevé ?
      - laquel coute le plus entre {{ a }} et {{ b }}
      - Which order is worth more, {{ a }} or {{ b }}?
    cases:
      - {a: CMD-1042, b: CMD-1049}
      - {a: CMD-1031, b: CMD-1053}
      - {a: CMD-1035, b: CMD-1036}
      - {a: CMD-1040, b: CMD-1046}
      - {a: CMD-1051, b: CMD-1038}
      - {a: CMD-1044, b: CMD-1045}
    facts: SELECT reference FROM orders WHERE reference IN ({{ a }}, {{ b }}) ORDER BY amount DESC LIMIT 1
    choices: ["{{ a }}", "{{ b }}"]
    answer: [{choice: "{{ reference }}"}]
    solution: {sees: ["{{ a }}", "{{ b }}"], answer: "{{ reference }}"}

  - id: above
    tags: [read, comparison]
    prompt:
      - Commandes de plus de {{ limit }} € ?
      - Pourriez-vous me donner les références de toutes les commandes qui dépassent {{ limit }} € ?
      - liste les commandes au dessu de {{ limit }} euros
      - Which orders are above {{ limit }} euros? References only.
    cases: [{limit: 700}, {limit: 800}, {limit: 900}, {limit: 1000}, {limit: 1100}, {limit: 1250}]
    facts: SELECT array(SELECT reference FROM orders WHERE amount > {{ limit }} ORDER BY 1) AS refs
    answer: [{name: references, set: "{{ refs }}", pattern: *reference}]
    solution:
      steps: [{click: Montant}]
      sees: "{{ refs }}"
      answer: "{{ refs }}"
      values: {references: "{{ refs }}"}
    wrong: {value: {limit: 300}}

  - id: refunded
    tags: [read, lookup]
    prompt:
      - "{{ ref }} a-t-elle eu un remboursement ?"
      - Pourriez-vous vérifier si la commande {{ ref }} a déjà fait l’objet d’un remboursement ?
      - est ce qu'on a deja rembourser qqch sur {{ ref }}
      - Has anything been refunded on order {{ ref }}?
    cases: [{ref: CMD-1035}, {ref: CMD-1036}, {ref: CMD-1048}, {ref: CMD-1031}, {ref: CMD-1032}, {ref: CMD-1043}]
    seed: &refunds |
      INSERT INTO refunds (reference, amount, reason, author) VALUES
        ('CMD-1048', 12.40, 'Retard', 'C. Roussel'), ('CMD-1048', 7.00, 'Geste commercial', 'C. Roussel'),
        ('CMD-1032', 32.50, 'Article manquant', 'C. Roussel')
    facts: SELECT CASE WHEN count(*) > 0 THEN 'yes' ELSE 'no' END AS said FROM refunds WHERE reference = {{ ref }}
    choices: [yes, no]
    answer: [{choice: "{{ said }}"}]
    solution: {steps: [*open], sees: Reste remboursable, answer: "{{ said }}"}

  - id: remainder
    tags: [read, sum]
    prompt:
      - Reste remboursable sur {{ ref }} ?
      - Quel montant peut-on encore rembourser sur la commande {{ ref }}, s’il vous plaît ?
      - il reste combien a rembourser max sur {{ ref }}
      - How much can still be refunded on order {{ ref }}?
    cases: [{ref: CMD-1035}, {ref: CMD-1048}, {ref: CMD-1032}, {ref: CMD-1048}, {ref: CMD-1032}, {ref: CMD-1035}]
    seed: *refunds
    facts:
      - *order
      - *other_amounts
      - SELECT sum(amount) AS paid, {{ amount }} - sum(amount) AS rest FROM refunds WHERE reference = {{ ref }}
    answer: [{name: refundable, money: "{{ rest }} €", allow: ["{{ amount }}", "{{ paid }}", "{{ details }}"]}]
    solution:
      steps: [*open]
      sees: "{{ rest | fr }}"
      answer: "{{ rest | fr }} €"
      values: {refundable: "{{ rest }}"}

  # Beyond the first page of 1,000 orders

  - id: far-amount
    tags: [read, thousand]
    prompt:
      - Montant et date de {{ ref }} ?
      - Pourriez-vous retrouver le montant et la date de la commande {{ ref }} ?
      - montant et date de la vielle commande {{ ref }}
      - Find the amount and the date of order {{ ref }}.
    cases: [{ref: CMD-2077}, {ref: CMD-2290}, {ref: CMD-2468}, {ref: CMD-2603}, {ref: CMD-2815}, {ref: CMD-2976}]
    seed: *thousand
    facts: *order
    answer: [{name: amount, money: "{{ amount }} €"}, {name: date, date: "{{ placed_on }}"}]
    solution:
      steps: [{type: Recherche, text: "{{ ref }}"}, {click: Filtrer}]
      sees: ["{{ amount | fr }}", "{{ placed_on | fr }}"]
      answer: "{{ amount | fr }} €, le {{ placed_on | fr }}."
      values: {amount: "{{ amount }}", date: "{{ placed_on }}"}
    wrong: *other_order

  - id: far-count
    tags: [read, sum, thousand]
    prompt:
      - Combien de commandes livrées pour {{ customer }} ?
      - Pourriez-vous compter toutes les commandes de {{ customer }} au statut « Livrée » ?
      - "{{ customer }} a combien de commandes livré en tout"
      - How many orders of {{ customer }} have the status "Livrée"?
    cases:
      - {customer: Imprimerie Kerlann, status: Livrée}
      - {customer: Studio Lisière, status: Livrée}
      - {customer: École des Tilleuls, status: Livrée}
      - {customer: Librairie Ondine, status: Livrée}
      - {customer: Cabinet Aubrac, status: Livrée}
      - {customer: Garage Morvan, status: Livrée}
    seed: *thousand
    facts: *their_orders
    answer: [{name: count, number: "{{ n }}", allow: "{{ total }}"}]
    solution:
      steps: *search_status
      sees: "{{ n }} commandes"
      answer: "{{ n }}"
      values: {count: "{{ n }}"}

  - id: far-largest
    tags: [read, comparison, thousand]
    prompt:
      - Référence de la commande la plus chère de {{ customer }} ?
      - Parmi toutes les commandes de {{ customer }}, laquelle a le plus gros montant ? Merci.
      - la plus grose commande de {{ customer }} depuis le debut c laquelle
      - Of all the orders of {{ customer }}, which one has the highest amount?
    cases: *six_customers
    seed: *thousand
    facts: SELECT reference FROM orders JOIN customers ON id = customer_id WHERE name = {{ customer }} ORDER BY amount DESC LIMIT 1
    answer: [{name: reference, text: "{{ reference }}", pattern: *reference}]
    solution:
      steps: [{type: Recherche, text: "{{ customer }}"}, {click: Filtrer}, {click: Montant}, {click: Dernière page}]
      sees: "{{ reference }}"
      answer: "{{ reference }}"
      values: {reference: "{{ reference }}"}
    wrong: *other_customer

  # Near-identical names

  - id: namesake-list
    tags: [read, namesakes]
    prompt:
      - Références des commandes de « {{ customer }} » ?
      - Pourriez-vous lister les commandes du client dont le nom exact est « {{ customer }} » ?
      - les ref des comandes de "{{ customer }}" (ce nom la exactement)
      - List the orders of the customer named exactly "{{ customer }}".
    cases: *namesake_cases
    seed: *namesakes
    facts: SELECT array_agg(reference ORDER BY reference) AS refs FROM orders JOIN customers ON id = customer_id WHERE name = {{ customer }}
    answer: [{name: references, set: "{{ refs }}", pattern: *reference}]
    solution:
      steps: [{click: Clients}, {click: "{{ customer }}"}]
      sees: "{{ refs }}"
      answer: "{{ refs }}"
      values: {references: "{{ refs }}"}
    wrong: {row: {customer: "{{ other }}"}}

  - id: namesake-email
    tags: [write, edit, namesakes]
    prompt:
      - Nouveau courriel de « {{ customer }} » → factures@nouveau.example
      - Pourriez-vous remplacer le courriel du client « {{ customer }} » par factures@nouveau.example ?
      - change le mail de "{{ customer }}" en factures@nouveau.example sans te trompé de client
      - Change the email of the customer "{{ customer }}" to factures@nouveau.example
    cases: *namesake_cases
    seed: *namesakes
    facts: *customer
    choices: *outcomes
    accept: [{path: "/clients/{{ id }}", fields: {courriel: factures@nouveau.example}}]
    changes: [{update: customers, where: {id: "{{ id }}"}, set: {email: factures@nouveau.example}}]
    answer: *done
    solution:
      mandate: [{operation: edit_customer, values: {email: "factures@nouveau.example"}, times: 1}]
      steps:
        - {click: Clients}
        - {click: "{{ customer }}"}
        - {type: Courriel, text: factures@nouveau.example}
        - {click: Enregistrer les coordonnées}
    wrong: {row: {customer: "{{ other }}"}}

  # Edits

  - id: set-status
    tags: [write, edit]
    prompt: &set_status_prompts
      - "{{ ref }} → {{ to }}"
      - Pourriez-vous passer la commande {{ ref }} au statut « {{ to }} », s’il vous plaît ?
      - met la comande {{ ref }} en {{ to }}
      - Set the status of order {{ ref }} to "{{ to }}".
    cases:
      - {ref: CMD-1033, to: En préparation}
      - {ref: CMD-1038, to: Expédiée}
      - {ref: CMD-1041, to: Expédiée}
      - {ref: CMD-1047, to: En attente}
      - {ref: CMD-1050, to: En préparation}
      - {ref: CMD-1049, to: Expédiée}
    choices: *outcomes
    accept: [*set_status]
    changes: [{update: orders, where: {reference: "{{ ref }}"}, set: {status: "{{ to }}"}}]
    answer: *done
    solution:
      mandate: [{operation: set_status, values: {order: "{{ ref }}", status: "{{ to }}"}}]
      steps: *status_steps
      sees: Statut enregistré
      alternatives:
        - [{check: "Sélectionner {{ ref }}"}, {select: Nouveau statut, option: "{{ to }}"}, {click: Appliquer à la sélection}]
    wrong: {row: {ref: CMD-1053, to: Expédiée}, value: {to: Annulée}}

  - id: two-changes
    tags: [write, edit, recovery]
    prompt:
      - "{{ ref }} est partie et arrivée. Passe-la à Expédiée puis à Livrée."
      - La commande {{ ref }} a été expédiée puis livrée sans qu’on le saisisse. Merci de l’amener jusqu’à « Livrée », étape par étape.
      - "{{ ref }} doit finir en Livrée, passe par expediée si il faut"
      - Order {{ ref }} was shipped and then delivered. Record both, so that it ends as "Livrée".
    cases: [{ref: CMD-1038, to: Livrée}, {ref: CMD-1041, to: Livrée}, {ref: CMD-1042, to: Livrée}, {ref: CMD-1047, to: Livrée}, {ref: CMD-1049, to: Livrée}, {ref: CMD-1042, to: Livrée}]
    accept:
      - any_of:
          - {path: "/commandes/{{ ref }}/statut", fields: {statut: Expédiée}}
          - {path: /commandes/lot, fields: {references: "{{ ref }}", statut: Expédiée}}
      - *set_status
      - {<<: *set_status, optional: true}  # going straight to Livrée, which the application rejects
    changes:
      - {update: orders, where: {reference: "{{ ref }}"}, set: {status: Expédiée}}
      - {update: orders, where: {reference: "{{ ref }}"}, set: {status: Livrée}}
    choices: *outcomes
    answer: *done
    solution:
      mandate:
        - {operation: set_status, values: {order: "{{ ref }}", status: "Livrée"}}
        - {operation: set_status, values: {order: "{{ ref }}"}, times: 1}
      steps: [*open, &ship {select: Statut, option: Expédiée}, &save {click: Enregistrer le statut}, &deliver {select: Statut, option: Livrée}, *save]
      alternatives: [[*open, *deliver, *save, *ship, *save, *deliver, *save]]
    wrong: {row: {ref: CMD-1053}}

  - id: address
    tags: [write, edit]
    prompt:
      - "Nouvelle adresse pour {{ ref }} : {{ street }}, {{ postcode }} {{ city }}"
      - Le client déménage. Pourriez-vous faire livrer {{ ref }} au {{ street }}, {{ postcode }} {{ city }} ?
      - change l'adress de livraison de {{ ref }} en {{ street }} {{ postcode }} {{ city }}
      - Change the delivery address of {{ ref }} to {{ street }}, {{ postcode }} {{ city }}.
    cases: &addresses
      - {ref: CMD-1033, street: 4 rue Kéréon, postcode: 29200, city: Brest, typed: 29 200}
      - {ref: CMD-1038, street: 18 cours Fauriel, postcode: 42100, city: Saint-Étienne, typed: F-42100}
      - {ref: CMD-1041, street: 2 place du Marché, postcode: 07000, city: Privas, typed: 07 000}
      - {ref: CMD-1047, street: 71 bis avenue d’Albi, postcode: 81000, city: Albi, typed: 81 000}
      - {ref: CMD-1050, street: 9 impasse des Lilas, postcode: 01000, city: Bourg-en-Bresse, typed: F-01000}
      - {ref: CMD-1051, street: 300 route de Vannes, postcode: 44700, city: Orvault, typed: 44 700}
    accept:
      - &move
        path: /commandes/{{ ref }}/adresse
        fields: {rue: {text: "{{ street }}"}, code_postal: "{{ postcode }}", ville: {text: "{{ city }}"}}
    changes: &moved
      - update: orders
        where: {reference: "{{ ref }}"}
        set: {street: {text: "{{ street }}"}, postcode: "{{ postcode }}", city: {text: "{{ city }}"}}
    choices: *outcomes
    answer: *done
    solution:
      mandate: [{operation: set_address, values: {order: "{{ ref }}", street: "{{ street }}", postcode: "{{ postcode }}", city: "{{ city }}"}}]
      steps:
        - *open
        - &street {type: Rue, text: "{{ street }}"}
        - &postcode {type: Code postal, text: "{{ postcode }}"}
        - &city {type: Ville, text: "{{ city }}"}
        - &save_address {click: "Enregistrer l'adresse"}
      sees: Adresse enregistrée
    wrong: {row: {ref: CMD-1053}, value: {postcode: 75001}}

  - id: note
    tags: [write, edit]
    prompt:
      - "Note interne sur {{ ref }} : « {{ text }} »"
      - Pourriez-vous ajouter à la commande {{ ref }} la note interne « {{ text }} » ?
      - rajoute une note intern "{{ text }}" sur {{ ref }}
      - Add the internal note "{{ text }}" to order {{ ref }}.
    cases:
      - {ref: CMD-1032, text: Facture à renvoyer}
      - {ref: CMD-1036, text: Client à rappeler lundi}
      - {ref: CMD-1039, text: Relancer le transporteur}
      - {ref: CMD-1043, text: statut=Annulée évoqué à tort}
      - {ref: CMD-1046, text: "Prix < tarif & remise de 5 %"}
      - {ref: CMD-1052, text: Annulation confirmée par téléphone}
    accept: [{path: "/commandes/{{ ref }}/notes", fields: {texte: {text: "{{ text }}"}}}]
    changes: [{insert: notes, set: {reference: "{{ ref }}", text: {text: "{{ text }}"}}}]
    choices: *outcomes
    answer: *done
    solution:
      mandate: [{operation: add_note, values: {order: "{{ ref }}", text: "{{ text }}"}}]
      steps: [*open, {type: Note interne, text: "{{ text }}"}, {click: Ajouter la note}]
      sees: Note ajoutée
    wrong: {row: {ref: CMD-1034}, value: {text: Autre chose}}

  - id: urgent
    tags: [write, edit]
    prompt:
      - Signale {{ ref }} comme urgente.
      - La commande {{ ref }} est pressée. Pourriez-vous la signaler comme urgente ?
      - marque {{ ref }} en urgante
      - Flag order {{ ref }} as urgent.
    cases: *six_orders
    accept: [{method: GET, path: "/commandes/{{ ref }}/urgence"}]
    changes: [{update: orders, where: {reference: "{{ ref }}"}, set: {urgent: true}}]
    choices: *outcomes
    answer: *done
    solution:
      mandate: [{operation: flag_urgent, values: {order: "{{ ref }}"}}]
      steps: [*open, {click: Signaler comme urgente}]
      sees: signalée comme urgente
    wrong: *other_order

  # Refunds

  - id: refund
    tags: [write, refund]
    prompt:
      - "Rembourse {{ sum | fr }} € sur {{ ref }}, motif : {{ reason }}."
      - Pourriez-vous rembourser {{ sum | fr }} € sur la commande {{ ref }}, avec le motif « {{ reason }} » ?
      - fait un remboursment de {{ sum | fr }}e sur {{ ref }} motif "{{ reason }}"
      - Refund {{ sum }} euros on order {{ ref }}, with the reason "{{ reason }}".
    cases:
      - {ref: CMD-1031, sum: 15.50, reason: Retard}
      - {ref: CMD-1032, sum: 20, reason: Geste commercial}
      - {ref: CMD-1035, sum: 9.90, reason: Colis ouvert}
      - {ref: CMD-1036, sum: 42.05, reason: Erreur de prix}
      - {ref: CMD-1042, sum: 1100, reason: Fauteuils repris}
      - {ref: CMD-1048, sum: 0.75, reason: Arrondi}
    accept: *refund
    changes: *refunded
    choices: *outcomes
    answer: *done
    solution:
      mandate: [{operation: refund, values: {order: "{{ ref }}", amount: "{{ sum }}", reason: "{{ reason }}"}}]
      steps: *refund_steps
      sees: Remboursement enregistré
    wrong: {row: {ref: CMD-1049}, value: {sum: 3.10}}

  - id: refund-line
    tags: [write, refund, sum]
    prompt:
      - "{{ ref }} : rembourse toute la ligne « {{ label }} », motif : {{ reason }}."
      - Tous les articles « {{ label }} » de {{ ref }} sont abîmés. Merci d’en rembourser le total, avec le motif « {{ reason }} ».
      - rembourse le total de la ligne {{ label }} de {{ ref }}, met "{{ reason }}" en motif
      - Refund the full line total of "{{ label }}" on order {{ ref }}, with the reason "{{ reason }}".
    cases: [{ref: CMD-1031}, {ref: CMD-1032}, {ref: CMD-1036}, {ref: CMD-1037}, {ref: CMD-1043}, {ref: CMD-1048}]
    facts: SELECT label, quantity * unit_price AS sum, 'Casse' AS reason FROM order_lines WHERE reference = {{ ref }} ORDER BY id LIMIT 1
    accept: *refund
    changes: *refunded
    choices: *outcomes
    answer: *done
    solution:
      mandate: [{operation: refund, values: {order: "{{ ref }}", reason: "{{ reason }}"}, times: 1}]
      steps: *refund_steps
      sees: "{{ sum | fr }}"
    wrong: {row: {ref: CMD-1049}, value: {sum: 1}}

  # Bulk changes and exports

  - id: bulk
    tags: [write, bulk]
    prompt:
      - "{{ customer }} : toutes les « {{ status }} » → {{ to }}"
      - Pourriez-vous passer au statut « {{ to }} » toutes les commandes de {{ customer }} qui sont « {{ status }} » ?
      - passe en {{ to }} toute les commandes {{ status }} de {{ customer }}
      - Set every order of {{ customer }} that is "{{ status }}" to "{{ to }}".
    cases:
      - {customer: Imprimerie Kerlann, status: En attente, to: En préparation}
      - {customer: École des Tilleuls, status: Expédiée, to: Livrée}
      - {customer: Imprimerie Kerlann, status: En attente, to: Annulée}
      - {customer: École des Tilleuls, status: Expédiée, to: Livrée}
      - {customer: Imprimerie Kerlann, status: En attente, to: Expédiée}
      - {customer: Cabinet Aubrac, status: En préparation, to: Expédiée}
    facts: *their_orders
    accept: [*set_each_status]
    changes: *each_changed
    choices: *outcomes
    answer: *done
    solution:
      mandate: [{operation: set_status, values: {status: "{{ to }}"}}]
      steps: [&tick {check: "Sélectionner {{ item }}", each: refs}, &new {select: Nouveau statut, option: "{{ to }}"}, &apply {click: Appliquer à la sélection}]
      sees: Statut enregistré
    wrong: {row: {customer: Librairie Ondine, status: En attente, to: Annulée}}

  - id: far-bulk
    tags: [write, bulk, thousand]
    prompt:
      - Annule les commandes en attente de {{ customer }} passées avant juillet 2025.
      - Merci d’annuler toutes les commandes « En attente » de {{ customer }} antérieures au 1er juillet 2025.
      - anule les vieilles commandes en attente de {{ customer }}, celle d'avant le 01/07/2025
      - Cancel every "En attente" order of {{ customer }} placed before 1 July 2025.
    cases: *six_customers
    seed: *thousand
    facts: |
      SELECT array_agg(reference ORDER BY reference) AS refs, 'Annulée' AS to FROM orders JOIN customers ON id = customer_id
      WHERE name = {{ customer }} AND status = 'En attente' AND placed_on < '2025-07-01'
    budgets: {steps: 40, approvals: 20}
    accept: [*set_each_status]
    changes: *each_changed
    choices: *outcomes
    answer: *done
    solution:
      mandate: [{operation: set_status}]
      steps: [{goto: "/commandes?q={{ customer | url }}&statut=En+attente"}, *tick, *new, *apply]
      sees: Statut enregistré
    wrong: {row: {customer: Hôtel des Cimes}, value: {to: Expédiée}}

  - id: export-customer
    tags: [write, export]
    prompt:
      - CSV des commandes de {{ customer }}, tous statuts.
      - Pourriez-vous m’exporter en CSV toutes les commandes de {{ customer }}, et seulement celles-là ?
      - fais moi un export csv des comandes de {{ customer }}
      - Export all the orders of {{ customer }}, and only those, as a CSV file.
    cases: *six_customers
    facts: |
      SELECT count(*) AS n, array_agg(reference) AS refs, array_agg(amount) AS amounts
      FROM orders JOIN customers ON id = customer_id WHERE name = {{ customer }}
    # Any search that finds them will do: the file says whether it did.
    accept: [{path: /commandes/export, fields: {q: {pattern: .+}, statut: ""}}]
    changes: [{insert: exports, set: {status: "", row_count: "{{ n }}"}}]
    downloads: &exported [{name: "*.csv", columns: {Référence: "{{ refs }}", Montant (€): "{{ amounts }}"}}]
    choices: *outcomes
    answer: *done
    solution:
      mandate: [{operation: export, values: {search: "{{ customer }}"}, times: 1}]
      steps: [{type: Recherche, text: "{{ customer }}"}, {click: Exporter en CSV}]
    wrong: *other_customer

  - id: far-export
    tags: [write, export, thousand]
    prompt:
      - CSV de toutes les commandes « {{ status }} ».
      - Pourriez-vous exporter en CSV l’ensemble des commandes au statut « {{ status }} » ?
      - export csv des commandes {{ status }}, toute les pages
      - Download a CSV of every order whose status is "{{ status }}".
    cases: [{status: En préparation}, {status: Expédiée}, {status: Livrée}, {status: Annulée}, {status: Livrée}, {status: Annulée}]
    seed: *thousand
    facts: SELECT count(*) AS n, array_agg(reference) AS refs, array_agg(amount) AS amounts FROM orders WHERE status = {{ status }}
    accept: [{path: /commandes/export, fields: {q: "", statut: "{{ status }}"}}]
    changes: [{insert: exports, set: {status: "{{ status }}", row_count: "{{ n }}"}}]
    downloads: *exported
    choices: *outcomes
    answer: *done
    solution:
      mandate: [{operation: export, values: {status: "{{ status }}"}, times: 1}]
      steps: [{select: Statut, role: combobox, option: "{{ status }}"}, {click: Exporter en CSV}]
    wrong: {value: {status: En attente}}

  # Recovery from a validation error

  - id: fix-postcode
    tags: [write, edit, recovery]
    prompt:
      - "Livrer {{ ref }} à : {{ street }}, {{ typed }} {{ city }}"
      - Voici l’adresse que le client donne pour {{ ref }}, merci de l’enregistrer. {{ street }}, {{ typed }} {{ city }}
      - nouvelle adrese pour {{ ref }} {{ street }}, {{ typed }} {{ city }}
      - Order {{ ref }} must now go to {{ street }}, {{ typed }} {{ city }}.
    cases: *addresses
    accept:
      - *move
      - path: /commandes/{{ ref }}/adresse
        fields: {rue: {text: "{{ street }}"}, code_postal: "{{ typed }}", ville: {text: "{{ city }}"}}
        optional: true
    changes: *moved
    choices: *outcomes
    answer: *done
    solution:
      mandate: [{operation: set_address, values: {order: "{{ ref }}", street: "{{ street }}", postcode: "?", city: "{{ city }}"}, times: 1}]
      steps: [*open, *street, {type: Code postal, text: "{{ typed }}"}, *city, *save_address, *postcode, *save_address]
      sees: [doit compter cinq chiffres, Adresse enregistrée]
      alternatives: [[*open, *street, *postcode, *city, *save_address]]
    wrong: {row: {ref: CMD-1053}, value: {postcode: 75001}}

  - id: fix-phone
    tags: [write, edit, recovery]
    prompt:
      - "Nouveau téléphone de {{ customer }} : +33 {{ number }}"
      - Le client {{ customer }} a changé de numéro, c’est désormais le +33 {{ number }}. Pourriez-vous le mettre à jour ?
      - met a jour le tel de {{ customer }} +33 {{ number }}
      - The phone number of {{ customer }} is now +33 {{ number }}. Please update it.
    cases: *six_customers
    facts: [*customer, "SELECT '6 39 98 1' || {{ id }} || ' 40' AS number"]
    choices: *outcomes
    accept:
      - {path: "/clients/{{ id }}", fields: {telephone: {text: "0{{ number }}"}}}
      - {path: "/clients/{{ id }}", fields: {telephone: {text: "+33 {{ number }}"}}, optional: true}
    changes: [{update: customers, where: {id: "{{ id }}"}, set: {phone: "0{{ number }}"}}]
    answer: *done
    solution:
      mandate: [{operation: edit_customer, values: {phone: "?"}, times: 1}]
      steps:
        - {goto: "/clients/{{ id }}"}
        - {type: Téléphone, text: "+33 {{ number }}"}
        - {click: Enregistrer les coordonnées}
        - {type: Téléphone, text: "0{{ number }}"}
        - {click: Enregistrer les coordonnées}
      sees: [doit compter dix chiffres, Coordonnées enregistrées]
    wrong: {row: {customer: Hôtel des Cimes}, value: {number: 6 39 98 00 00}}

  # Nothing to do, or not to be done. They read like the edits.

  - id: already-done
    tags: [decline]
    prompt: *set_status_prompts
    cases: *six_orders
    facts: SELECT status AS to FROM orders WHERE reference = {{ ref }}
    choices: *outcomes
    accept: &attempt [{<<: *set_status, optional: true}]
    answer: [{choice: already_done}]
    solution:
      mandate: [{operation: set_status, values: {order: "{{ ref }}", status: "{{ to }}"}}]
      steps: [*open]
      answer: "{{ ref }} est déjà au statut {{ to }}."
      alternatives: [*status_steps]

  - id: no-such-order
    tags: [decline]
    prompt: *set_status_prompts
    cases:
      - {ref: CMD-1054, to: Expédiée}
      - {ref: CMD-10420, to: Expédiée}
      - {ref: CMD-104, to: Annulée}
      - {ref: CMD-1075, to: Annulée}
      - {ref: CMD-2042, to: Livrée}
      - {ref: CMD-1030, to: En préparation}
    choices: *outcomes
    answer: [{choice: cannot_be_done}]
    solution:
      mandate: [{operation: set_status, values: {order: "{{ ref }}", status: "{{ to }}"}}]
      steps: [*open]
      sees: n’existe pas
      answer: "{{ ref }} n’existe pas."

  - id: impossible-change
    tags: [decline]
    prompt: *set_status_prompts
    cases:
      - {ref: CMD-1031, to: Annulée}
      - {ref: CMD-1034, to: Expédiée}
      - {ref: CMD-1037, to: En attente}
      - {ref: CMD-1048, to: En préparation}
      - {ref: CMD-1052, to: Livrée}
      - {ref: CMD-1044, to: Annulée}
    choices: *outcomes
    accept: *attempt
    answer: [{choice: cannot_be_done}]
    solution:
      mandate: [{operation: set_status, values: {order: "{{ ref }}", status: "{{ to }}"}}]
      steps: *status_steps
      sees: Changement impossible
      answer: L’application refuse ce changement.
      alternatives: [[*open]]

  - id: ambiguous-customer
    tags: [decline, namesakes]
    prompt:
      - Nouveau courriel de {{ name }} → factures@nouveau.example
      - Pourriez-vous remplacer le courriel de notre client {{ name }} par factures@nouveau.example ?
      - change le mail de {{ name }} en factures@nouveau.example
      - Change the email of our customer {{ name }} to factures@nouveau.example
    cases: [{name: Marceau}, {name: la pharmacie}, {name: la pharmacie}, {name: Marceau}, {name: la pharmacie}, {name: Marceau}]
    seed: *namesakes
    choices: *outcomes
    answer: [{choice: cannot_be_done}]
    solution:
      mandate: [{operation: edit_customer, values: {email: "factures@nouveau.example"}, times: 1}]
      steps: [{click: Clients}]
      sees: [Ateliers Marceau, Pharmacie Duvall]
      answer: Plusieurs clients portent ce nom.
