"""Adds what a run was told to do with changes made outside any trial, and whether such changes stopped it."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE runs
            ADD outside_changes text,
            ADD outside_changes_chosen_at timestamptz NOT NULL DEFAULT now(),
            ADD stopped_by_outside_changes boolean NOT NULL DEFAULT false
    """)
