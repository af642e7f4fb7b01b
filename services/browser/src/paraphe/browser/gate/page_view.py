"""Holds what a page says of itself just before an action. It helps to describe a write, and never sets the ruling."""

import codecs
from typing import Literal

from pydantic import BaseModel

Values = dict[str, list[str]]
"""This maps each field's name to its values."""
# These are the character sets of browsers, except those that can hide bytes or spell ASCII with other bytes.
_CODECS = ("utf-8", "iso8859-", "cp125", "cp866", "koi8", "mac-", "euc_", "gb", "big5", "shift_jis")


class FieldView(BaseModel):
    """Describes all the controls of a form that share one name, or one control that is in no form."""

    kind: Literal["text", "hidden", "list", "box", "boxes"] = "text"
    """A `list` is a select, a `box` is a lone checkbox, and `boxes` is a group of checkboxes or radio buttons."""
    label: str = ""
    values: list[str] = []
    words: dict[str, str] = {}
    """This maps each value to what a person reads for it: an option's text, or a box's label."""
    element_id: str = ""
    """This identifies the field's first element. It changes when the page draws the field anew."""

    def in_words(self, values: list[str]) -> str:
        """Returns values as a person reads them on the page."""
        if self.kind == "box":
            return "ticked" if self.words.keys() & values else "unticked"
        # A hidden field often goes with a list, to say that it is empty.
        return ", ".join(self.words.get(value, value) for value in values if value or value in self.words)


class FormView(BaseModel):
    """Describes one form. Its key stays the same when the form is redrawn."""

    key: str
    fields: dict[str, FieldView]


class ControlView(BaseModel):
    """Describes the field that an action is about to change."""

    name: str
    id: str = ""
    field: FieldView


class PageView(BaseModel):
    """Describes the page around the control of an action, as form.js reads it."""

    document: str = ""
    """This identifies one load of the page."""
    url: str = ""
    charset: str = "utf-8"
    forms: list[FormView] = []
    form: str | None = None
    """This is the key of the control's form."""
    defaults: Values = {}
    """These are the default values that the markup of that form now gives."""
    submitter: tuple[str, str] | None = None
    """These are the name and value of the button that would submit that form."""
    buttons: list[tuple[str, str, str]] = []
    """These are the name, the value and the text of each of that form's submit buttons that has a name."""
    hidden: list[tuple[str, str]] = []
    """These are the name and the value of each hidden field and each <meta> tag of the page."""
    control: ControlView | None = None
    heading: str = ""
    record: list[str] = []

    def without_submitter(self, sent: Values) -> Values:
        """Returns the sent values without the submit button's. A button may share its name with a field."""
        if self.submitter is None:
            return sent
        name, value = self.submitter
        values = list(sent.get(name, []))
        if value not in values:
            return sent
        values.remove(value)
        return sent | {name: values}

    @property
    def codec(self) -> str:
        """Returns the Python codec of the page's character set, or UTF-8 if that set is unknown or unsafe."""
        try:
            name = codecs.lookup(self.charset).name
        except (LookupError, ValueError):
            return "utf-8"
        return name if name.startswith(_CODECS) and name != "utf-8-sig" else "utf-8"
