"""What a page says of itself just before an action. It informs, and never decides."""

import codecs
from typing import Literal

from pydantic import BaseModel

Values = dict[str, list[str]]
# The character sets of browsers, without those that can hide bytes or spell ASCII with other ones.
_CODECS = ("utf-8", "iso8859-", "cp125", "cp866", "koi8", "mac-", "euc_", "gb", "big5", "shift_jis")


class FieldView(BaseModel):
    """All the controls of a form that have one name, or one control that is in no form."""

    kind: Literal["text", "hidden", "list", "box", "boxes"] = "text"
    label: str = ""
    values: list[str] = []
    words: dict[str, str] = {}
    """What a person reads for a value: an option's text, or a box's label."""
    element_id: str = ""
    """This identifies the field's first element. It changes when the page draws the field anew."""

    def in_words(self, values: list[str]) -> str:
        if self.kind == "box":
            return "ticked" if self.words.keys() & values else "unticked"
        # A hidden field often goes with a list, to say that it is empty.
        return ", ".join(self.words.get(value, value) for value in values if value or value in self.words)


class FormView(BaseModel):
    key: str
    fields: dict[str, FieldView]


class ControlView(BaseModel):
    """The field that an action is about to change."""

    name: str
    field: FieldView


class PageView(BaseModel):
    document: str = ""
    """It differs for each load of a page."""
    url: str = ""
    charset: str = "utf-8"
    forms: list[FormView] = []
    form: str | None = None
    """The key of the control's form."""
    defaults: Values = {}
    """What that form's markup now says that it came with."""
    submitter: tuple[str, str] | None = None
    """The name and value of the button that would send it."""
    control: ControlView | None = None
    heading: str = ""
    record: list[str] = []

    def without_submitter(self, sent: Values) -> Values:
        """A button may share its name with a field, whose value it does not change."""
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
        try:
            name = codecs.lookup(self.charset).name
        except (LookupError, ValueError):
            return "utf-8"
        return name if name.startswith(_CODECS) and name != "utf-8-sig" else "utf-8"
