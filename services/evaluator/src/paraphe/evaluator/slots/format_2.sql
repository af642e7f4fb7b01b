-- Upgrades an adoption from format 1 to format 2. A new adoption takes this step too.

-- A publication FOR ALL TABLES refuses to update or delete in a table that has no identity.
ALTER TABLE paraphe.adoption REPLICA IDENTITY FULL;
ALTER TABLE paraphe.journal REPLICA IDENTITY FULL;

ALTER TABLE paraphe.adoption
    ADD in_trial boolean NOT NULL DEFAULT false,  -- A trial has begun, and has not been reset.
    ADD proven_in text,  -- This is the last run that checked that the slot's URL serves this database.
    ADD leave_out jsonb NOT NULL DEFAULT '{}',
    ADD out_of_reach text[] NOT NULL DEFAULT '{}';  -- The upgrade could not journal these tables of extensions.

UPDATE paraphe.adoption SET format = 2, in_trial = last_task IS NOT NULL;

-- Returns the expression that writes a row `t` as text. Postgres's own text for a row drops an XML declaration, and has
-- no virtual column within a trigger. Tables that have either give their triggers an argument.
CREATE FUNCTION paraphe.row_text(relation oid) RETURNS text LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relation AND tgname = 'paraphe_rows' AND tgnargs > 0) THEN
        RETURN '(t.*)::text';
    END IF;
    RETURN (
        SELECT format('ROW(%s)::text', string_agg(
            CASE
                WHEN attgenerated = 'v'
                    THEN format('(%s)::%s', pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod))
                WHEN 'xml'::regtype IN (atttypid, typbasetype) THEN format('t.%I::text', attname)
                WHEN 'xml[]'::regtype IN (atttypid, typbasetype) THEN format('t.%I::text[]', attname)
                ELSE format('t.%I', attname)
            END, ', ' ORDER BY attnum
        ))
        FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped
    );
END $$;

-- The settings fix how values are written as text, whatever the application's session uses.
-- With row_security off, a TRUNCATE fails where a policy would hide its rows from the journal.
CREATE OR REPLACE FUNCTION paraphe.record() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET DateStyle = 'ISO, YMD'
SET IntervalStyle = 'postgres'
SET TimeZone = 'UTC'
SET extra_float_digits = 3
SET bytea_output = 'hex'
SET lc_monetary = 'C'
SET row_security = off
AS $$
DECLARE
    as_text text;
    old_text text;
    new_text text;
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        EXECUTE format(
            'INSERT INTO paraphe.journal (relation, old) SELECT %s, %s FROM ONLY %s AS t',
            TG_RELID, paraphe.row_text(TG_RELID), TG_RELID::regclass
        );
    ELSIF TG_NARGS = 0 THEN
        INSERT INTO paraphe.journal (relation, old, new) VALUES (TG_RELID, OLD::text, NEW::text);
    ELSE
        as_text := format('SELECT %s FROM (SELECT ($1).*) AS t', paraphe.row_text(TG_RELID));
        IF TG_OP <> 'INSERT' THEN
            EXECUTE as_text INTO old_text USING OLD;
        END IF;
        IF TG_OP <> 'DELETE' THEN
            EXECUTE as_text INTO new_text USING NEW;
        END IF;
        INSERT INTO paraphe.journal (relation, old, new) VALUES (TG_RELID, old_text, new_text);
    END IF;
    RETURN NULL;
END $$;
