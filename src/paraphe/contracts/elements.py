"""Describes the controls of a page, for code to read."""

from operator import not_

from pydantic import Field

from paraphe.contracts.wire import Wire

LONGEST_DETAIL = 160
"""An element's value, table, row and column are cut to at most this many characters, since traces store elements."""


def _is_none(value: object) -> bool:
    return value is None


class Element(Wire):
    """Describes one control of a page.

    Secrets are masked as they are in the tree, but nothing is escaped. A value, table, row or column that is too long
    is cut, and ends with "…". A field that does not apply is left out of the JSON.
    """

    ref: str
    role: str
    name: str
    """The name is empty if the control has none, or if the tree leaves the control out, as it does behind a dialog."""
    former_name: str | None = Field(default=None, exclude_if=_is_none)
    """This is the name that version 0.1 gave the control, if it differs. It is empty if there was no name or no ref."""
    literal_name: str | None = Field(default=None, exclude_if=_is_none)
    """If the control is named by its purpose, this is the name that its markup gives it. Older steps hold that name."""
    literal_role: str | None = Field(default=None, exclude_if=_is_none)
    """If a button is described as the field that it stands for, this is the role that its markup gives it."""
    value: str | None = Field(default=None, exclude_if=_is_none)
    """This is what the field holds, with one line for each chosen option or file. A password has no value."""
    states: list[str] = Field(default_factory=list, exclude_if=not_)
    """These words qualify the control, such as `password`, `checked`, `disabled` or `double-click`."""
    table: str | None = Field(default=None, exclude_if=_is_none)
    """This is the text of the header of the control's table, or of its first row if the table has no header."""
    row: str | None = Field(default=None, exclude_if=_is_none)
    """This is the text of the control's row, with " | " between cells. A control in a header has no row."""
    column: str | None = Field(default=None, exclude_if=_is_none)
    """This is the title that the table's header gives to the control's column."""
    row_names: list[str] = Field(default_factory=list, exclude_if=not_)
    """These are the short texts of the control's table row, list item or card. The most identifying comes first."""
    section: str | None = Field(default=None, exclude_if=_is_none)
    """This is the heading, the legend or the dialog's title that the control stands under."""
    opens: str | None = Field(default=None, exclude_if=_is_none)
    """If the page repeats this link, this is the address that each of the copies opens."""
    submits: int | None = Field(default=None, exclude_if=_is_none)
    """If the page repeats this button, this is the number of the form that each of the copies sends."""
    has_widget: bool = Field(default=False, exclude_if=not_)
    """This is true for a plain list if a widget has the same name. A click is for the widget, and a choice for the list."""

    def is_copy_of(self, other: "Element") -> bool:
        """Returns whether both controls are one link or one button that the page repeats."""
        effect = (self.opens, self.submits)
        return effect != (None, None) and (self.name, *effect) == (other.name, other.opens, other.submits)
