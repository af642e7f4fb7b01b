-- Creates the tables that adoption adds, in format 1. Dropping the schema removes them, and all the triggers.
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
