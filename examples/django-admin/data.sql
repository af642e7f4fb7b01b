-- Made-up data: 4 suppliers, 24 products, and their stock in two warehouses.
INSERT INTO shop_supplier (name, email, notes) VALUES
    ('Alder Tools', 'sales@alder.example', ''),
    ('Birch Fixings', 'orders@birch.example', ''),
    ('Cedar Paints', 'hello@cedar.example', ''),
    ('Dogwood Garden', 'trade@dogwood.example', '');

INSERT INTO shop_product (sku, name, supplier_id, price, status, description, updated_at)
SELECT 'P-' || 100 + n, name, CASE WHEN n <= 8 THEN 1 WHEN n <= 16 THEN 2 WHEN n <= 22 THEN 3 ELSE 4 END,
    3 + n * 737 % 4000 / 100.0, CASE WHEN n % 7 = 0 THEN 'paused' ELSE 'active' END, '', now()
FROM unnest(ARRAY[
    'Claw hammer', 'Hand saw', 'Spirit level', 'Tape measure', 'Chisel set', 'Pipe wrench', 'Wire cutter', 'Hex keys',
    'Wood screws', 'Wall plugs', 'Coach bolts', 'Panel pins', 'Butt hinge', 'Shelf bracket', 'Cable ties', 'Hose clips',
    'White primer', 'Wood stain', 'Floor varnish', 'Masking tape', 'Paint roller', 'Wall filler', 'Hand trowel', 'Leaf rake'
]) WITH ORDINALITY AS listed (name, n);

INSERT INTO shop_stock (product_id, warehouse, quantity)
SELECT id, warehouse, 11 + (id * 17 + n * 29) % 80
FROM shop_product, unnest(ARRAY['Leeds', 'Bristol']) WITH ORDINALITY AS places (warehouse, n) ORDER BY id, n;
