"""Guesses what an application writes without being asked: clocks, tokens, sessions, history."""

import re
from datetime import UTC, datetime, timedelta

_UPKEEP_TABLE = re.compile(r"(^|[_.])(session|token|login|attempt|device|queue|recent)s?($|_)")
_SCREEN_TABLE = re.compile(r"(^|[_.])(cache|user_pref(erence)?s?|view_tree|view_state)($|_)")
_HISTORY_TABLE = re.compile(
    r"journal|histor|audit|(^|_)logs?($|_)|logentr|_versions?$|^versions$|revision|tracking"
)
_STAMP = re.compile(
    r"(last_?)?(updated?|modified|modif|changed|edited|write|touched)(_?(at|on|by|date|time|uid|by_id))?"
    r"|date_?(updated|modified|modif|maj)|last_?(login|seen|activity|access|sign_in|used|visit).*"
    r"|(lock|row)_version|mtime|tms",
    re.I,
)
_TOKEN = re.compile(r"(?=.*\d)[\w+/=$.\\-]{20,}")
_MARGIN = timedelta(hours=26)  # any time zone's today


def may_be_upkeep(table: str) -> bool:
    """A business may also keep `devices` or `training_sessions`."""
    return is_upkeep(table) or _UPKEEP_TABLE.search(table.lower()) is not None


def is_upkeep(table: str) -> bool:
    return _SCREEN_TABLE.search(table.lower()) is not None


def is_history(table: str) -> bool:
    return _HISTORY_TABLE.search(table.lower()) is not None


def is_stamp(column: str, before: str | None = None, after: str | None = None) -> bool:
    """Not `deleted_at` or `closed_on`, whose clock is the whole meaning of a write."""
    if column == "version" and before and before.isdecimal():
        return after == str(int(before) + 1)
    return _STAMP.fullmatch(column) is not None


def is_this_instant(value: str | None) -> bool:
    """A time of today that nobody would type: it has seconds."""
    has_seconds = re.fullmatch(r"[\d-]{10} \d\d:\d\d:(?!00($|[+-]))[\d.+:-]+", value or "")
    return has_seconds is not None and is_generated(value)


def is_generated(value: str | None) -> bool:
    """The clock, or a random token: another trial would not get the same."""
    if value is None:
        return False
    now = datetime.now(UTC)
    if re.fullmatch(r"\d{10}(\d{3})?(\.\d+)?", value):
        return abs(int(value[:10]) - now.timestamp()) < _MARGIN.total_seconds()
    days = {f"{now + shift:%Y-%m-%d}" for shift in (-_MARGIN, -_MARGIN / 2, _MARGIN * 0, _MARGIN / 2, _MARGIN)}
    return any(day in value for day in days) or _TOKEN.fullmatch(value) is not None
