SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA paraphe;
CREATE TYPE public.unit AS ENUM (
    'piece',
    'box'
);
CREATE FUNCTION paraphe.record() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "DateStyle" TO 'ISO, YMD'
    SET "IntervalStyle" TO 'postgres'
    SET "TimeZone" TO 'UTC'
    SET extra_float_digits TO '3'
    SET bytea_output TO 'hex'
    SET lc_monetary TO 'C'
    SET row_security TO 'off'
    AS $_$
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
END $_$;
CREATE FUNCTION paraphe.row_text(relation oid) RETURNS text
    LANGUAGE plpgsql STABLE
    SET search_path TO 'pg_catalog', 'pg_temp'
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
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE paraphe.adoption (
    format integer DEFAULT 1 NOT NULL,
    adopted_at timestamp with time zone DEFAULT now() NOT NULL,
    shape jsonb NOT NULL,
    last_task text,
    in_trial boolean DEFAULT false NOT NULL,
    proven_in text,
    leave_out jsonb DEFAULT '{}'::jsonb NOT NULL,
    out_of_reach text[] DEFAULT '{}'::text[] NOT NULL
);
ALTER TABLE ONLY paraphe.adoption REPLICA IDENTITY FULL;
CREATE TABLE paraphe.journal (
    id bigint NOT NULL,
    tx xid8 DEFAULT pg_current_xact_id() NOT NULL,
    relation oid NOT NULL,
    old text,
    new text
);
ALTER TABLE ONLY paraphe.journal REPLICA IDENTITY FULL;
ALTER TABLE paraphe.journal ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME paraphe.journal_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE paraphe.sequences (
    name regclass NOT NULL,
    value bigint NOT NULL,
    called boolean NOT NULL
);
CREATE TABLE public.counts (
    id bigint NOT NULL,
    item_id integer NOT NULL,
    stock integer NOT NULL
);
ALTER TABLE public.counts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.counts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.exports (
    id integer NOT NULL,
    row_count integer NOT NULL
);
CREATE SEQUENCE public.exports_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.exports_id_seq OWNED BY public.exports.id;
CREATE TABLE public.items (
    id integer NOT NULL,
    name text NOT NULL,
    shelf text,
    unit public.unit NOT NULL,
    stock integer NOT NULL,
    sheet xml
);
CREATE SEQUENCE public.items_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.items_id_seq OWNED BY public.items.id;
CREATE TABLE public.metrics (
    name text NOT NULL,
    value integer
);
CREATE TABLE public.notices (
    text text
);
CREATE TABLE public.sessions (
    token text NOT NULL,
    name text NOT NULL
);
ALTER TABLE ONLY public.exports ALTER COLUMN id SET DEFAULT nextval('public.exports_id_seq'::regclass);
ALTER TABLE ONLY public.items ALTER COLUMN id SET DEFAULT nextval('public.items_id_seq'::regclass);
INSERT INTO paraphe.adoption VALUES (2, '2026-12-27 06:52:43.602652+00', '{"enums": ["piece", "box"], "names": {"public.items": "items", "public.counts": "counts", "public.exports": "exports", "public.notices": "notices", "public.sessions": "sessions"}, "tables": {"public.items": {"key": ["id"], "columns": [["id", "integer", false], ["name", "text", false], ["shelf", "text", false], ["unit", "unit", false], ["stock", "integer", false], ["sheet", "xml", false]], "journal": [17406, "793A", "793A"]}, "public.counts": {"key": ["id"], "columns": [["id", "bigint", false], ["item_id", "integer", false], ["stock", "integer", false]], "journal": [17417, "793A", "793A"]}, "public.exports": {"key": ["id"], "columns": [["id", "integer", false], ["row_count", "integer", false]], "journal": [17428, "793A", "793A"]}, "public.notices": {"key": [], "columns": [["text", "text", false]], "journal": [17441, "793A", "793A"]}, "public.sessions": {"key": ["token"], "columns": [["token", "text", false], ["name", "text", false]], "journal": [17434, "793A", "793A"]}}, "database": "stockroom"}', NULL, false, NULL, '{"tables": ["metrics"], "schemas": []}', '{}');
INSERT INTO paraphe.sequences VALUES ('public.items_id_seq', 3, true);
INSERT INTO paraphe.sequences VALUES ('public.counts_id_seq', 1, true);
INSERT INTO paraphe.sequences VALUES ('public.exports_id_seq', 1, false);
INSERT INTO public.counts OVERRIDING SYSTEM VALUE VALUES (1, 1, 40);
INSERT INTO public.items VALUES (1, 'Bolts', 'Aisle North', 'box', 40, '<?xml version="1.0"?><size>M6</size>');
INSERT INTO public.items VALUES (3, 'Washers', 'Mezzanine', 'box', 7, NULL);
INSERT INTO public.items VALUES (2, 'Hinges', 'Aisle South', 'piece', 12, NULL);
INSERT INTO public.metrics VALUES ('visits', 1);
INSERT INTO public.notices VALUES ('Closed on Sunday');
INSERT INTO public.notices VALUES ('Closed on Sunday');
SELECT pg_catalog.setval('paraphe.journal_id_seq', 37, true);
SELECT pg_catalog.setval('public.counts_id_seq', 1, true);
SELECT pg_catalog.setval('public.exports_id_seq', 1, false);
SELECT pg_catalog.setval('public.items_id_seq', 3, true);
ALTER TABLE ONLY paraphe.sequences
    ADD CONSTRAINT sequences_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.counts
    ADD CONSTRAINT counts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.exports
    ADD CONSTRAINT exports_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.items
    ADD CONSTRAINT items_name_key UNIQUE (name);
ALTER TABLE ONLY public.items
    ADD CONSTRAINT items_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.metrics
    ADD CONSTRAINT metrics_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (token);
CREATE TRIGGER paraphe_rows AFTER INSERT OR DELETE OR UPDATE ON public.counts FOR EACH ROW EXECUTE FUNCTION paraphe.record();
ALTER TABLE public.counts ENABLE ALWAYS TRIGGER paraphe_rows;
CREATE TRIGGER paraphe_rows AFTER INSERT OR DELETE OR UPDATE ON public.exports FOR EACH ROW EXECUTE FUNCTION paraphe.record();
ALTER TABLE public.exports ENABLE ALWAYS TRIGGER paraphe_rows;
CREATE TRIGGER paraphe_rows AFTER INSERT OR DELETE OR UPDATE ON public.items FOR EACH ROW EXECUTE FUNCTION paraphe.record('by column');
ALTER TABLE public.items ENABLE ALWAYS TRIGGER paraphe_rows;
CREATE TRIGGER paraphe_rows AFTER INSERT OR DELETE OR UPDATE ON public.notices FOR EACH ROW EXECUTE FUNCTION paraphe.record();
ALTER TABLE public.notices ENABLE ALWAYS TRIGGER paraphe_rows;
CREATE TRIGGER paraphe_rows AFTER INSERT OR DELETE OR UPDATE ON public.sessions FOR EACH ROW EXECUTE FUNCTION paraphe.record();
ALTER TABLE public.sessions ENABLE ALWAYS TRIGGER paraphe_rows;
CREATE TRIGGER paraphe_truncate BEFORE TRUNCATE ON public.counts FOR EACH STATEMENT EXECUTE FUNCTION paraphe.record();
ALTER TABLE public.counts ENABLE ALWAYS TRIGGER paraphe_truncate;
CREATE TRIGGER paraphe_truncate BEFORE TRUNCATE ON public.exports FOR EACH STATEMENT EXECUTE FUNCTION paraphe.record();
ALTER TABLE public.exports ENABLE ALWAYS TRIGGER paraphe_truncate;
CREATE TRIGGER paraphe_truncate BEFORE TRUNCATE ON public.items FOR EACH STATEMENT EXECUTE FUNCTION paraphe.record();
ALTER TABLE public.items ENABLE ALWAYS TRIGGER paraphe_truncate;
CREATE TRIGGER paraphe_truncate BEFORE TRUNCATE ON public.notices FOR EACH STATEMENT EXECUTE FUNCTION paraphe.record();
ALTER TABLE public.notices ENABLE ALWAYS TRIGGER paraphe_truncate;
CREATE TRIGGER paraphe_truncate BEFORE TRUNCATE ON public.sessions FOR EACH STATEMENT EXECUTE FUNCTION paraphe.record();
ALTER TABLE public.sessions ENABLE ALWAYS TRIGGER paraphe_truncate;
ALTER TABLE ONLY public.counts
    ADD CONSTRAINT counts_item_id_fkey FOREIGN KEY (item_id) REFERENCES public.items(id);
