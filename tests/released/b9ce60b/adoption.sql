-- What adoption adds, beside two triggers on each table. Dropping the schema removes it all.
CREATE SCHEMA paraphe;

CREATE TABLE paraphe.adoption (
    format integer NOT NULL DEFAULT 1,
    adopted_at timestamptz NOT NULL DEFAULT now(),
    shape jsonb NOT NULL,
    last_task text
);

CREATE TABLE paraphe.sequences (name regclass PRIMARY KEY, value bigint NOT NULL, called boolean NOT NULL);

-- The baseline is the tables minus this journal, so no copy of them is kept.
CREATE TABLE paraphe.journal (
    id bigint GENERATED ALWAYS AS IDENTITY,
    tx xid8 NOT NULL DEFAULT pg_current_xact_id(),
    relation oid NOT NULL,
    old text,
    new text
);

-- The settings fix how values are written as text, whatever the application's session uses.
CREATE FUNCTION paraphe.record() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET DateStyle = 'ISO, YMD'
SET IntervalStyle = 'postgres'
SET TimeZone = 'UTC'
SET extra_float_digits = 3
SET bytea_output = 'hex'
SET lc_monetary = 'C'
AS $$
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        EXECUTE format(
            'INSERT INTO paraphe.journal (relation, old) SELECT %s, (t.*)::text FROM ONLY %s AS t',
            TG_RELID, TG_RELID::regclass
        );
    ELSE
        INSERT INTO paraphe.journal (relation, old, new) VALUES (TG_RELID, OLD::text, NEW::text);
    END IF;
    RETURN NULL;
END $$;

-- The rest of an adoption in format 1, for a database whose one table is public.items (id int PRIMARY KEY, name text).
CREATE TRIGGER paraphe_rows AFTER INSERT OR UPDATE OR DELETE ON items FOR EACH ROW EXECUTE FUNCTION paraphe.record();
CREATE TRIGGER paraphe_truncate BEFORE TRUNCATE ON items EXECUTE FUNCTION paraphe.record();
ALTER TABLE items ENABLE ALWAYS TRIGGER paraphe_rows, ENABLE ALWAYS TRIGGER paraphe_truncate;
INSERT INTO paraphe.adoption (shape)
SELECT jsonb_build_object('database', current_database(), 'enums', NULL, 'tables', jsonb_build_object(
    'public.items', jsonb_build_object(
        'columns', '[["id", "integer", false], ["name", "text", false]]'::jsonb,
        'key', '["id"]'::jsonb,
        'journal', to_jsonb('items'::regclass::oid::bigint) || jsonb_agg(concat(xmin, tgenabled) ORDER BY tgname)
    )
))
FROM pg_trigger WHERE tgrelid = 'items'::regclass;
