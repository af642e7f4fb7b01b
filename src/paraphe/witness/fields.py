"""Finds the column behind a form's field, and tells whether the two hold the same."""

import re
from decimal import Decimal, InvalidOperation

from paraphe.contracts.catalogue import WriteSpec
from paraphe.contracts.operations import glob
from paraphe.rows.expected import Match, Value
from paraphe.rows.matching import holds
from paraphe.rows.parsing.values import read_date, read_number
from paraphe.service.secrets import MASK
from paraphe.witness.tables import Kind, TableShape

_TRUE, _FALSE = ("1", "t", "true", "on", "yes"), ("", "0", "f", "false", "off", "no", "null")


def declared_column(field: str, specs: list[WriteSpec]) -> tuple[bool, str | None]:
    """Returns whether the operations' `columns` speak of a field, and the column that they give it."""
    given = [column for spec in specs for pattern, column in spec.columns.items() if glob(pattern, field)]
    return bool(given), next(iter(given), None)


def column_named_like(field: str, table: TableShape) -> str | None:
    """Returns the column whose name ends a field's, as `subject` ends `issue[subject]`, or None.

    The name only proposes a column. What the witness concludes rests on the two holding the same value.
    """
    parts = re.findall(r"\w+", field)
    if not parts:
        return None
    by_letters = {_letters(column): column for column in table.columns}
    for name in (field.lstrip("?"), parts[-1], f"{parts[-1]}_id"):
        if found := name if name in table.columns else by_letters.get(_letters(name)):
            return found
    return None


def _letters(name: str) -> str:
    return name.replace("_", "").replace("-", "").lower()


def is_blank(values: list[str]) -> bool:
    return not any(values)


def is_blank_or_off(values: list[str]) -> bool:
    """Returns whether a field is empty, or holds the 0 that many frameworks send for an unticked box."""
    return all(text.lower() in _FALSE for text in values)


def field_holds(values: list[str], stored: str | None, kind: Kind) -> bool:
    """Returns whether sending a field would leave its column as it is. In doubt, it returns False."""
    if kind == "boolean":
        # Some frameworks put a hidden 0 before each box, and read the last value.
        word = values[-1].lower() if values else ""
        return word in (_TRUE if stored == "true" else _FALSE)
    if len(values) > 1:
        return False
    text = values[0] if values else ""
    if not stored:
        return text == "" or (text == "null" and stored is None)
    return _is_same(text, stored, kind)


def column_holds(expected: Value, stored: str | None, kind: Kind) -> bool:
    """Returns whether a column holds what a write was to put there. Applications trim the texts that they store."""
    if isinstance(expected, Match):
        return expected.same_as is not None or holds(expected, stored)
    values = expected if isinstance(expected, list) else [expected or ""]
    if kind == "date" and len(values) == 1 and stored:
        return stored in (str(read_date(values[0], month_first)) for month_first in (False, True))
    return field_holds(values, stored, kind) or field_holds([text.strip() for text in values], stored, kind)


def is_unpredictable(expected: Value) -> bool:
    """Returns whether nothing is known of a new value but that it is new, as for a password."""
    if isinstance(expected, Match):
        return bool(expected.any) or expected.same_as is not None or MASK in expected.model_dump_json()
    return any(MASK in text for text in (expected if isinstance(expected, list) else [expected or ""]))


def _is_same(text: str, stored: str, kind: Kind) -> bool:
    if kind in ("integer", "number"):
        try:
            return read_number(text) == Decimal(stored)
        except InvalidOperation:
            return text == stored
    if kind == "date":
        readings = {str(read_date(text, month_first)) for month_first in (False, True)} - {"None"}
        return text == stored or readings == {stored}
    if kind == "uuid":
        return text.lower().replace("-", "") == stored.replace("-", "")
    return holds(text, stored, kind)
