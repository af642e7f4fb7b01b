"""Reads the times that some applications store as a number of seconds since 1970."""

import re
from datetime import UTC, datetime


def from_epoch(text: str | None) -> datetime | None:
    """Returns the time that ten digits stand for, or thirteen in milliseconds. Returns None for any other text."""
    if text and re.fullmatch(r"[12]\d{9}(\d{3})?(\.\d+)?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    return None
