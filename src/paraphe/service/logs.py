"""Writes logs as one JSON object per line, with the ids of the current run, trial or task."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime

_IDS: ContextVar[dict[str, object] | None] = ContextVar("ids", default=None)


def bind(**ids: object) -> None:
    """Adds ids to each line that the current asyncio task logs from now on, and the tasks that it starts."""
    _IDS.set((_IDS.get() or {}) | ids)


class _AsJson(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {
            "at": at,
            "level": record.levelname.lower(),
            "service": self._service,
            "message": super().format(record),
        }
        return json.dumps(line | (_IDS.get() or {}))


def configure(service: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_AsJson(service))
    # Libraries log URLs at INFO, and a URL can hold a secret.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("paraphe").setLevel(logging.INFO)
