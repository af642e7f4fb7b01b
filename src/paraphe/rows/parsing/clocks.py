"""Recognises a value that was read from the clock."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from paraphe.rows.parsing.epochs import from_epoch

MOMENT = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?"
_ANY_TIME_ZONE = timedelta(hours=15)
_ONE_RECORDING = timedelta(minutes=30)


def is_clock(text: str) -> bool:
    """Returns whether a text is the time at which it was written, as a timestamp or in seconds since 1970."""
    now = datetime.now(UTC)
    if moment := from_epoch(text):
        return abs(now - moment) < _ONE_RECORDING
    if re.fullmatch(MOMENT, text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            age = now - (moment if moment.tzinfo else moment.replace(tzinfo=UTC))
            # People type whole minutes, so such a time must be very recent to be the clock's.
            has_seconds = bool(moment.second or moment.microsecond)
            return abs(age) < _ANY_TIME_ZONE if has_seconds else timedelta() <= age < _ONE_RECORDING
    return False
