"""Creates the tables of registered applications, operators and logins, and completes the stored events."""

import json
import re
from typing import Any

from alembic import op
from sqlalchemy import text

revision = "0002"
down_revision = "0001"

_TIMED_OUT = re.compile(r"The operator gave no decision within \S+ s, so nothing was sent\.")
_ANSWERED = re.compile(r"; the application answered (\d{3})$")


def upgrade() -> None:
    op.execute("""
        CREATE TABLE targets (
            name text PRIMARY KEY,
            info json NOT NULL,
            sealed_session bytea NOT NULL
        );
        CREATE TABLE operators (
            name text PRIMARY KEY,
            key_hash text NOT NULL UNIQUE,
            created_at timestamptz NOT NULL DEFAULT now(),
            revoked_at timestamptz
        );
        CREATE TABLE logins (
            cookie_hash text PRIMARY KEY,
            key_hash text NOT NULL,
            expires_at timestamptz NOT NULL
        );
    """)
    _complete_events()


def _complete_events() -> None:
    """Adds to the stored events, as fields, what they said only in words.

    That is a decision's timeout, and a write's status and held request.
    """
    db = op.get_bind()
    # The events are searched as text, because Postgres cannot look inside a JSON value that holds a NUL.
    found = text("SELECT task_id, seq, event FROM events WHERE event::text ~ :kinds ORDER BY task_id, seq")
    update = text("UPDATE events SET event = CAST(:event AS json) WHERE task_id = :task AND seq = :seq")
    # For each task and URL, this lists the held requests that the gate has not reported on yet.
    waiting: dict[tuple[str, str], list[str]] = {}
    for task, seq, event in db.execute(found, {"kinds": '"type": ?"(approval|decision|gate)"'}).all():
        if event["type"] == "approval":
            waiting.setdefault((task, event["held"]["url"]), []).append(event["held"]["id"])
        elif event["type"] == "decision" and _TIMED_OUT.fullmatch(event["message"]):
            db.execute(update, {"event": json.dumps(event | {"outcome": "expired"}), "task": task, "seq": seq})
        elif event["type"] == "gate" and event["gate"]["kind"] == "write" and "held_id" not in event["gate"]:
            event["gate"] |= _missing_fields(event["gate"], waiting.get((task, event["gate"]["url"]), []))
            db.execute(update, {"event": json.dumps(event), "task": task, "seq": seq})


def _missing_fields(entry: dict[str, Any], waiting: list[str]) -> dict[str, Any]:
    answered = _ANSWERED.search(entry["message"])
    was_held = waiting and entry["type"] in ("sent", "refused", "expired", "unknown", "unreachable")
    return {"status": int(answered[1]) if answered else None, "held_id": waiting.pop(0) if was_held else None}
