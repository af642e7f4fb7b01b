"""Creates the tables of runs and of their trials. The table of trials is also the queue."""

from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.execute("""
        CREATE TABLE runs (
            id text PRIMARY KEY,
            created_at timestamptz NOT NULL DEFAULT now(),
            status text NOT NULL DEFAULT 'queued',
            finished_at timestamptz,
            stopped text,
            header json NOT NULL,
            sealed bytea,
            slots text[] NOT NULL,
            jobs integer NOT NULL,
            max_cost double precision,
            spent double precision NOT NULL DEFAULT 0
        );
        CREATE TABLE trials (
            run_id text REFERENCES runs ON DELETE CASCADE,
            number integer,
            state text NOT NULL DEFAULT 'queued',
            attempt integer NOT NULL DEFAULT 0,
            not_before timestamptz NOT NULL DEFAULT now(),
            slot text,
            result json NOT NULL,
            timeline json,
            failed boolean NOT NULL DEFAULT false,
            PRIMARY KEY (run_id, number)
        );
        CREATE UNIQUE INDEX one_trial_per_slot ON trials (slot) WHERE state = 'running';
        CREATE INDEX waiting ON trials (run_id, number) WHERE state = 'queued';
    """)
