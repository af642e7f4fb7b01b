"""Defines the gate's reading of a write in the catalogue's terms, from which the witness knows what to look at."""

from collections.abc import Iterable

from paraphe.contracts.wire import Wire


class FormRow(Wire):
    """Describes one row of a form that edits several records, as a list with editable cells does."""

    prefix: str
    """The names of the row's fields start with this text, such as `form-3-`."""
    record: str
    """This is the name of the `record` value that the row is about."""
    key: str = ""
    """This is the key of that record. It is empty in a row that adds one."""
    values: dict[str, str] = {}
    """These are the values that the row writes, with its key. A row that is as the form had it has none."""


class CoveredWrite(Wire):
    """Says which operation of the catalogue a request is, and what it holds for each value."""

    operation: str
    route: int
    """This is the place of the request's route in the operation's `match`."""
    values: dict[str, list[str]]
    rows: list[FormRow] = []

    def by_row(self) -> list[tuple[FormRow | None, dict[str, list[str]]]]:
        """Returns each changed row with the values that go with it. With no such row, returns all the values once."""
        changed = [row for row in self.rows if row.values]
        in_rows = {name for row in changed for name in row.values}
        shared = {name: texts for name, texts in self.values.items() if name not in in_rows}
        return [(row, shared | {name: [text] for name, text in row.values.items()}) for row in changed] or [
            (None, shared)
        ]


class SentField(Wire):
    """Describes one field of a write, beside what its form came with."""

    name: str
    label: str
    values: list[str]
    """A box that is not ticked has no value."""
    before: list[str] | None = None
    """The form came with these values. It is None if that is not known, as when a script built the request."""
    is_button: bool = False
    is_named: bool = False
    """This is true if the route names the field, as a constant or as a value."""
    holds: list[str] = []
    """These are the names of the catalogue's values that the field holds."""

    @property
    def is_unchanged(self) -> bool:
        return self.values == self.before


class OperationReading(Wire):
    """Describes one operation of a request. It is several writes if a form saves a status and a date at once."""

    writes: list[CoveredWrite] = []
    fields: list[SentField] = []
    """Tokens and ignored fields are left out."""
    ignored: list[SentField] = []
    """The catalogue ignores these fields. They can still undo what someone else has saved."""
    only_names_records: bool = False
    """This is true if the request takes the route of `writes` to do something that the catalogue does not list."""
    lacks_record: bool = False
    """This is true if the request does not say which record it is about, as a bulk action with no row ticked."""


class Reading(Wire):
    """Describes a whole request."""

    operations: list[OperationReading] = []
    doubts: list[str] = []
    """These fields and `{values}` keep the mandate from pinning the write."""


def has_open_value(doubts: Iterable[str]) -> bool:
    """Returns whether a write's doubts include a value that the mandate leaves open, and not only a form's fields."""
    return any(doubt.startswith("{") for doubt in doubts)
