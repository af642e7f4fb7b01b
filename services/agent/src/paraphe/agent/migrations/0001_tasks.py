"""Creates the tables of tasks, their events and their files."""

from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    # The columns are json and not jsonb, because a page's text may hold a NUL, which jsonb refuses.
    op.execute("""
        CREATE TABLE tasks (
            id text PRIMARY KEY,
            fingerprint text NOT NULL,
            attended boolean NOT NULL,
            running boolean NOT NULL DEFAULT true,
            created_at timestamptz NOT NULL DEFAULT now(),
            state json NOT NULL
        );
        CREATE INDEX ON tasks (attended, created_at);
        CREATE TABLE events (
            task_id text REFERENCES tasks ON DELETE CASCADE,
            seq integer,
            event json NOT NULL,
            PRIMARY KEY (task_id, seq)
        );
        CREATE TABLE files (
            task_id text REFERENCES tasks ON DELETE CASCADE,
            id text,
            name text NOT NULL,
            content bytea NOT NULL,
            PRIMARY KEY (task_id, id)
        );
    """)
