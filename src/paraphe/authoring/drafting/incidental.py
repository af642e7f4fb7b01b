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
_MARGIN = timedelta(hours=26)  # this covers today in any time zone


def may_be_upkeep(table: str) -> bool:
    """Returns whether a table's name suggests that the application keeps it for itself.

    This is only a hint, since a business may also keep `devices` or `training_sessions`.
    """
    return is_upkeep(table) or _UPKEEP_TABLE.search(table.lower()) is not None


def is_upkeep(table: str) -> bool:
    """Returns whether a table is named like a cache or a store of screen preferences."""
    return _SCREEN_TABLE.search(table.lower()) is not None


def is_history(table: str) -> bool:
    return _HISTORY_TABLE.search(table.lower()) is not None


def is_stamp(column: str, before: str | None = None, after: str | None = None) -> bool:
    """Returns whether a column only records when, by whom or how often a row was touched.

    `deleted_at` and `closed_on` do not count, since their time is the whole meaning of a write.
    """
    if column == "version" and before and before.isdecimal():
        return after == str(int(before) + 1)
    return _STAMP.fullmatch(column) is not None


def is_this_instant(value: str | None) -> bool:
    """Returns whether a value is a time of today with seconds, which nobody would type."""
    has_seconds = re.fullmatch(r"[\d-]{10} \d\d:\d\d:(?!00($|[+-]))[\d.+:-]+", value or "")
    return has_seconds is not None and is_generated(value)


def is_generated(value: str | None) -> bool:
    """Returns whether a value looks like the clock or a random token, which another trial would not get again."""
    if value is None:
        return False
    now = datetime.now(UTC)
    if re.fullmatch(r"\d{10}(\d{3})?(\.\d+)?", value):
        return abs(int(value[:10]) - now.timestamp()) < _MARGIN.total_seconds()
    days = {f"{now + shift:%Y-%m-%d}" for shift in (-_MARGIN, -_MARGIN / 2, _MARGIN * 0, _MARGIN / 2, _MARGIN)}
    return any(day in value for day in days) or _TOKEN.fullmatch(value) is not None
