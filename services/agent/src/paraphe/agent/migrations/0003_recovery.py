"""Adds to each running task what a restarted agent needs to settle its writes and close its browser session."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("ALTER TABLE tasks ADD sealed_recovery bytea")
