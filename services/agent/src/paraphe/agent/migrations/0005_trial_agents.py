"""Adds to each task the process that holds it, and a table in which the agents take turns to call a model."""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    # Each column may be left out, so that an agent of the version before can go on during an upgrade.
    op.execute("""
        ALTER TABLE tasks
            ADD holder text,
            ADD holder_url text,
            ADD held_until timestamptz,
            ADD door_key_hash text,
            ADD offered boolean NOT NULL DEFAULT false;
        CREATE INDEX running_tasks ON tasks (id) WHERE running;
        CREATE TABLE model_turns (
            model text PRIMARY KEY,
            next_at timestamptz NOT NULL
        );
    """)
