"""Adds the evidence of every attempt, and the columns that make a run cheap to list and to follow."""

import json

from alembic import op
from sqlalchemy import text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE attempts (
            id text PRIMARY KEY,
            run_id text NOT NULL,
            number integer NOT NULL,
            attempt integer NOT NULL,
            slot text NOT NULL,
            open boolean NOT NULL,
            evidence bytea NOT NULL,
            job_until timestamptz,
            FOREIGN KEY (run_id, number) REFERENCES trials ON DELETE CASCADE
        );
        CREATE INDEX ON attempts (run_id, number);
        CREATE INDEX ON attempts (slot, job_until) WHERE job_until IS NOT NULL;
        ALTER TABLE trials RENAME timeline TO trace;
        ALTER TABLE trials RENAME failed TO can_resume;
        ALTER TABLE trials ADD revision integer NOT NULL DEFAULT 0;
        CREATE INDEX ON trials (run_id, revision) WHERE state = 'done';
        ALTER TABLE runs
            ADD total integer NOT NULL DEFAULT 0,
            ADD revision integer NOT NULL DEFAULT 0,
            ADD digest json,
            ADD digest_revision integer;
        UPDATE runs SET total = (SELECT count(*) FROM trials WHERE run_id = id);
    """)
    _name_misjudgements()


def _name_misjudgements() -> None:
    """Gives each misjudged trial its kind, which only its sentence held.

    This is done in Python, since Postgres reads no JSON that holds a NUL.
    """
    db = op.get_bind()
    found = db.execute(
        text("""SELECT run_id, number, result FROM trials WHERE result::text LIKE '%"misjudged"%'""")
    )
    for run_id, number, result in found.all():
        if sentence := result.get("misjudged"):
            result["misjudged_as"] = sentence.partition(":")[0].lower().replace(" ", "_")
            update = text("UPDATE trials SET result = :result WHERE run_id = :run AND number = :number")
            db.execute(update, {"result": json.dumps(result), "run": run_id, "number": number})
