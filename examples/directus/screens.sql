-- Tells Directus how to show the tables of data.sql, and makes its only user a clerk.
INSERT INTO directus_collections (collection, sort, icon, display_template) VALUES
    ('customers', 1, 'group', '{{name}}'),
    ('orders', 2, 'shopping_cart', '{{reference}}'),
    ('products', 3, 'sell', '{{name}}');

INSERT INTO directus_fields (collection, field, sort, interface, special, required) VALUES
    ('customers', 'id', 1, NULL, 'uuid', false),
    ('customers', 'name', 2, 'input', NULL, true),
    ('customers', 'city', 3, 'input', NULL, false),
    ('customers', 'email', 4, 'input', NULL, false),
    ('customers', 'phone', 5, 'input', NULL, false),
    ('customers', 'notes', 6, 'input-multiline', NULL, false),
    ('products', 'id', 1, NULL, NULL, false),
    ('products', 'sku', 2, 'input', NULL, true),
    ('products', 'name', 3, 'input', NULL, true),
    ('products', 'price', 4, 'input', NULL, true),
    ('products', 'stock', 5, 'input', NULL, false),
    ('products', 'description', 6, 'input-multiline', NULL, false),
    ('orders', 'id', 1, NULL, NULL, false),
    ('orders', 'reference', 2, 'input', NULL, true),
    ('orders', 'status', 3, 'select-dropdown', NULL, false),
    ('orders', 'customer', 4, 'select-dropdown-m2o', 'm2o', false),
    ('orders', 'total', 5, 'input', NULL, false),
    ('orders', 'ordered_on', 6, 'datetime', NULL, false),
    ('orders', 'notes', 7, 'input-multiline', NULL, false),
    ('orders', 'date_updated', 8, NULL, 'date-updated', false);
UPDATE directus_fields SET hidden = true, readonly = true WHERE interface IS NULL;
UPDATE directus_fields SET display = 'labels', options = '{"choices": [
    {"text": "New", "value": "new"}, {"text": "Confirmed", "value": "confirmed"}, {"text": "Shipped", "value": "shipped"},
    {"text": "Delivered", "value": "delivered"}, {"text": "Cancelled", "value": "cancelled"}
]}' WHERE field = 'status';
UPDATE directus_fields SET display = 'related-values', options = '{"template": "{{name}}"}' WHERE field = 'customer';
UPDATE directus_fields SET display_options = options;
INSERT INTO directus_relations (many_collection, many_field, one_collection) VALUES ('orders', 'customer', 'customers');

-- The user that `bootstrap` made keeps the three collections and their own last page, and administers nothing.
UPDATE directus_roles SET name = 'Clerk', description = NULL;
UPDATE directus_users SET first_name = 'Sam', last_name = 'Clerk';
WITH clerk AS (UPDATE directus_policies SET name = 'Clerk', admin_access = false WHERE admin_access RETURNING id)
INSERT INTO directus_permissions (policy, collection, action, fields, permissions)
SELECT id, collection, action, '*', NULL::json
FROM clerk, directus_collections, (VALUES ('read'), ('create'), ('update'), ('delete')) AS actions (action)
UNION ALL
SELECT id, 'directus_users', 'update', 'last_page', '{"id": {"_eq": "$CURRENT_USER"}}' FROM clerk;

-- Until the project has an owner, Directus asks for one in a dialog.
DELETE FROM directus_settings;
INSERT INTO directus_settings (project_name, project_owner) VALUES ('Hearth Wares', 'owner@hearth.example');
