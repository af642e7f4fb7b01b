"""Finds the control that a step names, and chooses the words with which a step names a control."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import combinations

from paraphe.contracts.elements import Element
from paraphe.service.text import plain

_BOXES = {"checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"}
_ROLES_FOR = {
    "type": {"textbox", "searchbox", "combobox", "spinbutton", "slider"},
    "select": {"combobox", "listbox"},
    "check": _BOXES,
}
_BETWEEN_TEXTS = " | "
_MOST_QUOTED = 5


@dataclass(frozen=True)
class Address:
    """Holds the words of a step that designate one control."""

    name: str
    role: str | None = None
    row: str | None = None
    section: str | None = None
    nth: int | None = None

    def find(self, verb: str, elements: list[Element]) -> Element:
        """Returns the one control at this address. Raises LookupError, with the cause, if there is none or several."""
        name = plain(self.name)
        namesakes = [each for each in elements if self._is_namesake(each, name)]
        candidates = self._in_place(namesakes, elements)
        # A label that is also a button has its field's name, but nothing can be typed in it.
        if self.nth is None:
            candidates = [each for each in candidates if each.role in _ROLES_FOR.get(verb, ())] or candidates
        found = _choose(name, self.nth, candidates)
        if len(found) > 1:
            found = [each for each in found if each.has_widget == (verb == "select")] or found
        if found and all(each.is_copy_of(found[0]) for each in found):
            return found[0]
        if len(found) != 1:
            raise LookupError(self._why_not(found, namesakes, elements))
        return found[0]

    def _is_namesake(self, element: Element, name: str) -> bool:
        names = (element.name, _literal_name(element), _former_name(element))
        has_role = self.role is None or self.role in (element.role, element.literal_role)
        return has_role and (name in names or (_is_named_after_row(element) and name in element.row_names))

    def _in_place(self, namesakes: list[Element], elements: list[Element]) -> list[Element]:
        """Keeps the controls that are in this address's section and row."""
        if self.section is not None:
            namesakes = [each for each in namesakes if each.section == plain(self.section)]
        if self.row is None:
            return namesakes
        row = plain(self.row)
        is_whole = any(row in each.row_names for each in elements)
        for text in [row] if is_whole else row.split(_BETWEEN_TEXTS):
            namesakes = _in_row(text, namesakes, elements)
        return namesakes

    def _why_not(self, found: list[Element], namesakes: list[Element], elements: list[Element]) -> str:
        """Says why the address designates no control or several, and what the page has instead."""
        place = f" in the row of {self.row!r}" * (self.row is not None)
        place += f" under {self.section!r}" * (self.section is not None)
        kind = self.role or "control"
        count = len(found or self._in_place(namesakes, elements))
        problem = f"the page has {count} {kind}{'s' * (count != 1)} named {self.name!r}{place}"
        if count and not found:
            return f"{problem}, too few for `nth: {self.nth}`"
        if not namesakes:
            names = dict.fromkeys(each.name for each in elements if self.role in (None, each.role))
            near = get_close_matches(self.name, names)
            return problem + f" (the nearest names are {_quoted(near)})" * bool(near)
        rows = [each.row_names[0] for each in found or namesakes if each.row_names]
        sections = [each.section for each in found or namesakes if each.section]
        if rows and (self.row is not None or self.section is None):
            return f"{problem} (that name is in the rows of {_quoted(rows)})"
        return problem + f" (that name is under {_quoted(sections)})" * bool(sections)


def address_of(control: Element, verb: str, elements: list[Element], by_name_alone: bool = False) -> Address:
    """Returns the plainest address at which `verb` finds `control`. Its position is used only if nothing else will do.

    With `by_name_alone`, the address has no role, row or section.
    """
    for address in _addresses(control, elements, by_name_alone):
        with suppress(LookupError):
            if (found := address.find(verb, elements)) == control or found.is_copy_of(control):
                return address
    return Address(control.name)


def _addresses(control: Element, elements: list[Element], by_name_alone: bool) -> Iterator[Address]:
    """Yields the addresses that may designate a control, the best first."""
    roles = [None] if by_name_alone else [None, control.role]
    named = [Address(control.name, role) for role in roles]
    yield from named
    if not by_name_alone:
        texts = [text for text in control.row_names if text != control.name]
        places: list[tuple[str | None, str | None]] = [(text, None) for text in texts]
        if control.section:
            # A heading says more than the texts of a block that merely looks like its neighbour.
            places.insert(0 if control.table is None else len(places), (None, control.section))
            places += [(text, control.section) for text in texts]
        places += [(_BETWEEN_TEXTS.join(pair), None) for pair in combinations(texts, 2)]
        yield from (replace(each, row=row, section=section) for row, section in places for each in named)
    has_other_roles = any(each.name == control.name and each.role != control.role for each in elements)
    role = roles[-1] if has_other_roles else None
    for name in dict.fromkeys([control.name, _literal_name(control), _former_name(control)]):
        yield from (Address(name, role, nth=nth) for nth in range(len(elements)))


def _literal_name(element: Element) -> str:
    return element.name if element.literal_name is None else element.literal_name


def _former_name(element: Element) -> str:
    return element.name if element.former_name is None else element.former_name


def _is_named_after_row(element: Element) -> bool:
    """Returns whether a control is a row or its box to tick. Any text of the row then names it too."""
    return element.role in {"clickable", *_BOXES} and element.row_names[:1] == [element.name]


def _in_row(text: str, namesakes: list[Element], elements: list[Element]) -> list[Element]:
    """Keeps the controls whose row has this text.

    If no row of the page has it whole, it may be a part that punctuation sets off, as in "Lamp (12 left)". It is never
    a part of a longer name, such as "Lamp shade", since that is another record.
    """
    if any(text in each.row_names for each in elements):
        return [each for each in namesakes if text in each.row_names]
    part = re.compile(rf"(^|[^\w\s] ){re.escape(text)}($| [^\w\s]|[,:;] )")
    # A card that is alone in its list is not known for a card, but its heading is.
    return [each for each in namesakes if any(map(part.search, each.row_names or [each.section or ""]))]


def _choose(name: str, nth: int | None, candidates: list[Element]) -> list[Element]:
    """Returns the candidates that fit a name best. The address is good if there is exactly one.

    Older names are tried first, and counted first by `nth`, so that an older step still reaches the same control.
    """
    formerly = [each for each in candidates if name and _former_name(each) == name]
    literally = [each for each in candidates if _literal_name(each) == name]
    now = [each for each in candidates if each.name == name]
    if nth is not None:
        counted = list({each.ref: each for each in (*formerly, *literally, *now)}.values())
        formerly, literally, now, candidates = counted[nth : nth + 1], literally[nth : nth + 1], [], []
    # A control that the tree leaves out, as it does behind a dialog, gives way to one that the tree lists.
    listed = [each for each in formerly if each.name] if len(formerly) == 1 else []
    now = now or [each for each in candidates if _is_named_after_row(each) and name in each.row_names]
    # A box that is named after its row gives way to the row.
    now = [each for each in now if not (each.role in _BOXES and _is_named_after_row(each))] or now
    choices = (listed, literally, now, formerly)
    return next((each for each in choices if len(each) == 1), literally or now or formerly)


def _quoted(texts: list[str]) -> str:
    distinct = list(dict.fromkeys(texts))
    return ", ".join(map(repr, distinct[:_MOST_QUOTED])) + "…" * (len(distinct) > _MOST_QUOTED)
