"""Judges what became of a text that was typed in a field, and puts it into words for the model."""

import re
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from paraphe.browser.page.keyboard.meaning import FieldFormat, is_number_or_date, same_meaning, same_prose
from paraphe.browser.page.locating import Located
from paraphe.service.text import plain

_LONGEST_QUOTE = 200
_LONGEST_OTHER_QUOTE = 60
_MOST_OTHERS = 5


class _FromReader(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class OtherField(_FromReader):
    """Describes a field that was not typed in. A password has no values."""

    name: str
    is_hidden: bool
    before: str | None = None
    after: str | None = None

    @property
    def has_changed(self) -> bool:
        return self.before is None or self.before != self.after


class EntryState(_FromReader):
    """Holds what reader/entries.js found after the typing, or after the field lost the focus."""

    held: str | None
    """This is the field's text. It is None if the field has gone."""
    others: list[OtherField] = []
    """These are the other fields that changed, and the hidden ones of the same form."""
    is_sent_as_it_is: bool = False
    """This is true if no script can change the form's fields as it is sent."""
    needs_focus: bool = False
    """This is true if the field would lose its suggestions or go away with the focus, or if its widget still has it."""
    has_calendar: bool = False
    is_invalid: bool = False
    has_sent_request: bool = False
    new_lines: list[str] = []
    """These lines of text have appeared since the field got the focus."""

    @property
    def new_values(self) -> list[str]:
        """Returns what the other fields that changed now hold."""
        return [other.after or "" for other in self.others if other.has_changed]


@dataclass(frozen=True)
class Entry:
    """Holds a text that was typed in a field."""

    target: Located
    text: str
    format: FieldFormat
    is_sent: bool
    """This is true if the field has a name, so that its form sends the field's own text."""
    is_picked: bool = False
    """This is true if a calendar was open beside the field."""

    def is_kept_in(self, held: str) -> bool:
        """Returns whether a field that holds this text has kept the entry."""
        if self._is_password:
            return held == self.text
        if self.target.facts["rich"]:
            return same_prose(self.text, held)
        if self.target.facts["editor"]:
            return plain(held) == plain(self.text)
        return same_meaning(self.text, held, self.format)

    def is_kept_so_far(self, state: EntryState) -> bool:
        """Returns whether the entry is kept while its field has the focus, when a mask may still draw empty places."""
        held = state.held
        if held is None or self.has_moved(state):
            return True
        return self.is_kept_in(held) or self.is_kept_in(re.sub(r"[\W_]+$", "", held))

    def has_moved(self, state: EntryState) -> bool:
        """Returns whether the field passed the text on, to tags, to a list, or to the other boxes of a code."""
        held, text = _folded(state.held or ""), _folded(self.text)
        if state.is_invalid or held == text:
            return False
        if (
            len(held) == 1
            and held + _folded("".join(each for each in state.new_values if len(each) == 1)) == text
        ):
            return True
        # A field that refuses a number or a date may quote it in an error, so a line must hold nothing else.
        if is_number_or_date(text):
            is_a_line = any(_folded(line).strip(" ×✕✖") == text for line in state.new_lines)
            return not held and (is_a_line or (state.has_sent_request and self._is_shown(text, state)))
        taken = text.removesuffix(held)
        if held and not re.search(r"[,; ]$", taken):
            return False
        parts = re.findall(r"[^,; ]+", taken)
        return bool(parts) and all(self._is_shown(part, state) for part in parts)

    def had_effect(self, state: EntryState) -> bool:
        """Returns whether the page may have acted on the text, so that typing it again could do that twice."""
        typed, shown = (
            set(re.findall(r"\w+", _folded(text))) for text in (self.text, " ".join(state.new_lines))
        )
        return state.has_sent_request or not typed.isdisjoint(shown)

    def wrong_copy(self, state: EntryState) -> OtherField | None:
        """Returns the hidden field that is sent in place of this one, if it does not hold the entry.

        Such a copy is known by the value that it shared with this field before the typing, which must not be zero.
        If the field was empty, it is the only hidden field that was empty too.
        """
        hidden = [other for other in state.others if other.is_hidden and other.after is not None]
        if any(self._is_copied_in(other.after or "", self.text, state.held or "") for other in hidden):
            return None
        earlier = self.format.earlier
        if re.search(r"[^\W0]", earlier):
            copies = [other for other in hidden if self._is_copied_in(other.before or "", earlier)]
            return next(iter(copies), None) if self.is_picked or not self.is_sent else None
        empty = [other for other in hidden if not other.before]
        if self.is_sent or len(empty) != 1 or not re.search(r"\d", self.text):
            return None
        after = empty[0].after or ""
        is_cut_short = bool(after) and re.match(rf"{re.escape(after)}[.,]", self.text) is not None
        return empty[0] if is_cut_short or (self.is_picked and not after) else None

    def fault(self, state: EntryState) -> str | None:
        """Returns why the form would not send the entry, now that its field has lost the focus, or None."""
        if state.held is None:
            is_lost = not (state.has_sent_request or state.new_lines or state.others)
            return (
                f"The field closed, and nothing shows that it kept {_quoted(self.text)}." if is_lost else None
            )
        if self.has_moved(state):
            return None
        if not self.is_kept_in(state.held):
            return self.not_kept(state)
        copy = self.wrong_copy(state)
        if copy and (copy.has_changed or state.is_sent_as_it_is):
            return f"You typed {_quoted(self.text)}, but the form would send {_quoted(copy.after or '')}."
        return None

    def not_kept(self, state: EntryState) -> str:
        if self._is_password:
            return "The field did not keep that text: it holds something else."
        typed, held = _quoted(self.text), _quoted(state.held or "")
        sentences = [f"The field did not keep that text: you typed {typed}, and it holds {held}."]
        return " ".join([*sentences, *_changes_of_others(state)])

    def remarks(self, state: EntryState) -> list[str]:
        """Returns what the model must know of an entry that was kept: its new spelling, and what else has changed."""
        if self.is_prose or self._is_password:  # The hidden copy of such a text is long, or secret.
            state = state.model_copy(update={"held": None, "others": _without_hidden(state.others)})
        sentences = []
        if state.held is not None and self.has_moved(state):
            return [
                f"The field passed the text on, and holds {_quoted(state.held)}.",
                *_changes_of_others(state),
            ]
        if state.held and plain(state.held) != plain(self.text):
            sentences.append(f"The field shows it as {_quoted(state.held)}.")
        if copy := self.wrong_copy(state):
            sentences.append(f"The hidden field {copy.name!r} still holds {_quoted(copy.after or '')}.")
        return [*sentences, *_changes_of_others(state)]

    @property
    def is_prose(self) -> bool:
        """Returns whether the field is a rich text or a code editor."""
        return bool(self.target.facts["rich"] or self.target.facts["editor"])

    @property
    def _is_password(self) -> bool:
        return "password" in self.target.control.states

    def _is_shown(self, part: str, state: EntryState) -> bool:
        return any(part in _folded(place) for place in [*state.new_lines, *state.new_values])

    def _is_copied_in(self, hidden: str, *spellings: str) -> bool:
        # A hidden copy is written for a program, so the field's own format says nothing about it.
        return any(same_meaning(text, hidden, FieldFormat()) for text in spellings if text)


def _folded(text: str) -> str:
    return plain(text).casefold()


def _without_hidden(others: list[OtherField]) -> list[OtherField]:
    return [other for other in others if not other.is_hidden]


def _changes_of_others(state: EntryState) -> list[str]:
    changed = sorted((other for other in state.others if other.has_changed), key=lambda other: other.is_hidden)
    sentences = [_change_of(other) for other in changed[:_MOST_OTHERS]]
    if len(changed) > _MOST_OTHERS:
        sentences.append(f"{len(changed) - _MOST_OTHERS} more fields changed.")
    return sentences


def _change_of(other: OtherField) -> str:
    """Says that another field changed. A long value is left out whole, since half of a secret would not be masked."""
    field = f"The {'hidden ' if other.is_hidden else ''}field {other.name[:_LONGEST_OTHER_QUOTE]!r}"
    if other.after is None or len(other.after) > _LONGEST_OTHER_QUOTE:
        return f"{field} changed too."
    return f"{field} now holds {other.after!r}."


def _quoted(text: str) -> str:
    """Quotes a text as the page's tree shows it. A long one is cut between two words."""
    text = plain(text)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE].rpartition(" ")[0] + "…")
