"""Types a text, lets its field lose the focus, and reads it back."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from playwright.async_api import Error

from paraphe.browser.page.errors import ActionError, explain
from paraphe.browser.page.keyboard import texts
from paraphe.browser.page.keyboard.entry import Entry, EntryState
from paraphe.browser.page.keyboard.meaning import FieldFormat, is_number_or_date
from paraphe.browser.page.locating import Located
from paraphe.contracts.actions import Type
from paraphe.service.text import plain

_Way = Literal["insert", "keys", "empty, then keys"]
_STILL_FOCUSED = "The field drops its text when it loses the focus, so it still has it: press Enter, or choose."


class NotKeptError(ActionError):
    """Reports that a field holds something else than what was typed in it."""

    def __init__(self, message: str, held: str) -> None:
        super().__init__(message)
        self.held = held


class Typist:
    """Types for one session.

    A field that offers suggestions, or that edits a cell, keeps the focus. Its entry then stays open, and is checked
    when a later action takes the focus away.
    """

    def __init__(self) -> None:
        self._latest: Entry | None = None
        self._is_open = False
        self._said: list[str] = []  # The model already has these remarks on the latest entry.

    async def type(self, target: Located, action: Type, whole: str) -> list[str]:
        """Types a text, and returns remarks for the model. Raises NotKeptError if the field does not then mean `whole`."""
        if "readonly" in target.control.states:
            raise ActionError("That field is read-only. If it has a picker, click the field to open it.")
        try:
            self._said = await self._type(target, action, whole)
        except Error as error:
            raise explain(error) from error
        return self._said

    def has_open_entry_before(self, target: Located) -> bool:
        """Returns whether an action on this control takes the focus from a field whose entry is still open.

        A click on anything but a field, a link or a button that was already there may be a choice among the field's suggestions.
        """
        entry = self._latest
        is_other = entry is not None and entry.target.control.ref != target.control.ref
        return self._is_open and is_other and bool(target.facts["endsEntry"])

    async def close_entry(self, following: Located) -> list[str]:
        """Moves the focus from the field whose entry is open to the following control, and returns remarks for the model.

        Raises ActionError if the field's text then means something else.
        """
        entry, self._is_open = self._latest, False
        assert entry
        state = await _read(entry.target, "leaveEntry", following.control.ref)
        if state is None:
            return []
        is_completed = _is_completion(entry.text, state.held or "")
        name = entry.target.control.name
        if not is_completed and (fault := entry.fault(state)):
            raise ActionError(f"Not done, because {name!r} changed as it lost the focus. {fault}")
        remarks = [remark for remark in entry.remarks(state) if remark not in self._said]
        return [f"{name!r} lost the focus.", *remarks] if remarks else []

    async def give_focus_back(self) -> None:
        """Focuses the field that was just typed in, since a key that is pressed next is meant for it."""
        if self._latest:
            with suppress(Error):  # Its page may have gone.
                await self._latest.target.call("resumeEntry", None)
        self.forget()

    def forget(self) -> None:
        """Forgets the latest entry, once another action has followed it."""
        self._latest, self._is_open = None, False

    async def _type(self, target: Located, action: Type, whole: str) -> list[str]:
        """Inserts the text, or presses its keys if the field needs them. If that fails, it tries once more.

        A field that hears of inputs gets only one, since a page that saves each would save every part of the text.
        """
        field = await _begin(target)
        known = FieldFormat(field["language"], target.control.name, field["placeholder"], field["earlier"])
        entry = Entry(target, whole, known, field["isSent"])
        can_be_keyed = texts.can_be_keyed(whole, field)
        way: _Way = "keys" if can_be_keyed and field["needsKeys"] else "insert"
        entry, typed, left = await self._try(entry, action, field, way)
        if can_be_keyed and _is_worth_another_try(entry, typed, left):
            refuses_keys = way == "keys" and typed is not None and typed.held == known.earlier
            way = "insert" if refuses_keys else "empty, then keys"
            entry, typed, left = await self._try(entry, action, await _begin(target), way)
        if typed is None:
            return ["The page changed during the typing: check what it kept."]
        if not entry.is_kept_so_far(typed):
            raise NotKeptError(entry.not_kept(typed), typed.held or "")
        fault = left and entry.fault(left)
        if not (left and fault):
            return entry.remarks(left or typed)
        if not (field["mayNeedEnter"] and _waits_for_enter(entry, typed, left)):
            raise NotKeptError(fault, left.held or "")
        await self._enter(entry, action, await _begin(target), way)
        if is_number_or_date(whole):  # It is more likely that the field refused the value.
            raise ActionError(f"{fault} It was typed again and has the focus, in case it needs Enter.")
        return [_STILL_FOCUSED]

    async def _try(
        self, entry: Entry, action: Type, field: dict[str, Any], way: _Way
    ) -> tuple[Entry, EntryState | None, EntryState | None]:
        """Enters the text, and returns the entry with its states before and after the field lost the focus.

        A field that already holds something else is not left, since leaving it may save it.
        """
        entry, typed = await self._enter(entry, action, field, way)
        if typed is None or entry.is_prose or not entry.is_kept_so_far(typed):
            self._is_open = False
            return entry, typed, None
        if typed.needs_focus:
            return entry, typed, None
        left = await _read(entry.target, "leaveEntry", None)
        self._is_open = left is not None and left.needs_focus and entry.fault(left) is None
        return entry, typed, left

    async def _enter(
        self, entry: Entry, action: Type, field: dict[str, Any], way: _Way
    ) -> tuple[Entry, EntryState | None]:
        if way == "keys":
            await texts.press_keys(entry.target, entry.text)
        elif way == "empty, then keys":
            prefix, suffix = await texts.empty_then_press_keys(entry.target, entry.text)
            entry = replace(entry, format=replace(entry.format, prefix=prefix, suffix=suffix))
        else:
            await texts.insert(entry.target, action, entry.text, field)
        self._latest, self._is_open = entry, True
        typed = await _read(entry.target, "afterTyping", {"text": entry.text, "hasKeys": way != "insert"})
        self._latest = entry = replace(entry, is_picked=bool(typed and typed.has_calendar))
        return entry, typed


async def _begin(target: Located) -> dict[str, Any]:
    return dict(json.loads(await target.call("beginEntry", target.control.ref)))


async def _read(target: Located, command: str, argument: object) -> EntryState | None:
    """Runs a command of reader/entries.js. Returns None if the entry has made the browser leave the page."""
    try:
        found = json.loads(await target.call(command, argument))
    except Error:
        return None
    return found and EntryState.model_validate(found)


def _is_completion(typed: str, held: str) -> bool:
    """Returns whether a field has taken a suggestion that holds the typed text. K-712 does not complete K-71."""
    whole_number = r"(?![\d.,])" if typed[-1:].isdigit() else ""
    found = re.search(rf"(?<!\d){re.escape(plain(typed))}{whole_number}", plain(held), re.IGNORECASE)
    return found is not None and not is_number_or_date(typed)


def _is_worth_another_try(entry: Entry, typed: EntryState | None, left: EntryState | None) -> bool:
    """Returns whether a field mangled a text as it came in or took no notice of it, and nothing else came of it."""
    if typed is None or entry.had_effect(left or typed):
        return False
    if left is None:
        return not entry.is_kept_so_far(typed)
    copy = entry.wrong_copy(left)
    is_unchanged = bool(left.held) and left.held == entry.format.earlier and entry.fault(left) is not None
    return is_unchanged or (copy is not None and not copy.has_changed)


def _waits_for_enter(entry: Entry, typed: EntryState, left: EntryState) -> bool:
    """Returns whether a field dropped its whole text with the focus, as a search box or an editor may."""
    is_refused_value = (
        typed.has_calendar or left.is_invalid or (entry.is_sent and is_number_or_date(entry.text))
    )
    return left.held in ("", entry.format.earlier) and not is_refused_value and not entry.had_effect(left)
