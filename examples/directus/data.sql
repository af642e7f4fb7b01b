-- Made-up data: 16 customers, whose keys are uuids, 18 products and 24 orders.
CREATE TABLE customers (
    id uuid PRIMARY KEY,
    name varchar(255) NOT NULL,
    city varchar(255),
    email varchar(255),
    phone varchar(255),
    notes text
);
CREATE TABLE products (
    id serial PRIMARY KEY,
    sku varchar(255) NOT NULL UNIQUE,
    name varchar(255) NOT NULL,
    price numeric(10, 2) NOT NULL,
    stock integer NOT NULL DEFAULT 0,
    description text
);
CREATE TABLE orders (
    id serial PRIMARY KEY,
    reference varchar(255) NOT NULL UNIQUE,
    status varchar(255) NOT NULL DEFAULT 'new',
    customer uuid REFERENCES customers,
    total numeric(10, 2),
    ordered_on date,
    notes text,
    date_updated timestamptz
);

-- Two customers are called Wren Flowers. The keys are the same at each start, so that the recordings stay true.
INSERT INTO customers
SELECT md5(name || city)::uuid, name, city, lower(city) || '@' || lower(replace(name, ' ', '-')) || '.example',
    '020 7946 0' || 200 + 13 * n, 'Pays within ' || 15 * (1 + n % 3) || ' days.'
FROM unnest(
    ARRAY['Heron Books', 'Otter Cycles', 'Wren Flowers', 'Badger Tea Room', 'Finch Gallery', 'Marten Hotel',
        'Plover Gifts', 'Stoat Pottery', 'Curlew Inn', 'Hare Toys', 'Linnet Salon', 'Vole Antiques', 'Swift Prints',
        'Pike Outdoors', 'Rook Records', 'Wren Flowers'],
    ARRAY['Ely', 'Truro', 'Perth', 'Ripon', 'Lewes', 'Conwy', 'Oban', 'Wells', 'Hexham', 'Ludlow', 'Tenby', 'Rye',
        'Kendal', 'Buxton', 'Frome', 'Whitby']
) WITH ORDINALITY AS listed (name, city, n);

INSERT INTO products (sku, name, price, stock, description)
SELECT 'HW-' || 300 + n, name, 6 + n * 613 % 5000 / 100.0, n * 23 % 90, 'Sold in boxes of ' || 2 * (1 + n % 5) || '.'
FROM unnest(ARRAY[
    'Wool blanket', 'Linen apron', 'Oak tray', 'Glass carafe', 'Cork mat', 'Brass hook', 'Cotton towel', 'Clay vase',
    'Wicker basket', 'Slate coaster', 'Enamel mug', 'Beeswax candle', 'Jute rug', 'Copper pan', 'Felt slippers',
    'Maple spoon', 'Tin lantern', 'Wool cushion'
]) WITH ORDINALITY AS listed (name, n) ORDER BY n;

INSERT INTO orders (reference, status, customer, total, ordered_on, notes)
SELECT 'SO-' || 2000 + n, (ARRAY['new', 'confirmed', 'shipped', 'delivered', 'shipped'])[1 + n % 5],
    (SELECT id FROM customers ORDER BY city OFFSET n * 5 % 16 LIMIT 1), 30 + n * 7919 % 60000 / 100.0,
    date '2025-03-03' + 2 * n, 'Ring the bell at the side door.'
FROM generate_series(1, 24) AS n ORDER BY n;
