"""Lines of pieces as text. Only this module writes a bare square bracket: the page's are escaped."""

import re
from dataclasses import dataclass, field
from typing import Any

from paraphe.browser.page.snapshot import Line
from paraphe.contracts.actions import Element
from paraphe.service.secrets import Secrets
from paraphe.service.text import escape, plain

MAX_OPTIONS = 30
_SYMBOLS = {
    "heading": "#",
    "header": "",
    "same": "[same as above]",
    "lazy": "[scrolling may load more rows: use more or find]",
}
_GESTURES = {"double-click", "right-click"}
_SHORTENED = "[names that repeat their row are left out]"


@dataclass
class TreeLine:
    text: str
    elements: list[Element] = field(default_factory=list)
    header: "TreeLine | None" = None
    """The header of the table that the row is in."""
    whole: "TreeLine | None" = None
    """The long line that this one was cut from."""


class Renderer:
    """Renders one page, remembering what it has already said."""

    def __init__(self, secrets: Secrets, wanted: str = "") -> None:
        self._secrets, self._wanted = secrets, wanted.casefold()
        self._option_lists: dict[tuple[str, ...], int] = {}
        self._row_labels: set[str] = set()
        self._shortened = 0
        self._gestures: set[str] = set()  # those that the current table has told

    def render(self, lines: list[Line]) -> list[TreeLine]:
        rows, header = [], None
        for line in lines:
            marks = {piece.get("mark") for piece in line if isinstance(piece, dict)}
            shortened = self._shortened
            if "cell" not in marks or "header" in marks or self._wanted:
                self._gestures = set()
            row = self._row(line, in_table="cell" in marks)
            if self._shortened and not shortened:
                rows.append(TreeLine(_SHORTENED))
            if "header" in marks and "cell" in marks:
                header = row
            elif "cell" in marks:
                row.header = header
            elif row.text:
                header = None
            if not row.text.strip("| #"):
                row.text = ""
            if row.text or row.elements:
                rows.append(row)
        return rows

    def _row(self, line: Line, in_table: bool) -> TreeLine:
        cells: list[list[str]] = [[]]
        elements = []
        for piece in line:
            parts = cells[-1]
            if isinstance(piece, str):
                text = self._clean(piece)
                parts.append(text.replace("|", "\\|") if in_table else text)
            elif "ref" in piece:
                elements.append(self._element(piece))
                if not piece.get("unlisted"):
                    states = self._untold(piece["states"]) if in_table else piece["states"]
                    parts.append(self._control(piece, states, self._is_named(piece, line, in_table)))
            elif piece["mark"] == "undrawn":
                parts.append(_undrawn(piece))
            elif piece["mark"] == "cell":
                cells.append([])
            elif piece["mark"] in _SYMBOLS:
                parts.append(_SYMBOLS[piece["mark"]])
            else:
                label = f" {self._quote(piece['text'])}" if piece.get("text") else ""
                parts.append(f"[{_word(piece['mark'])}{label}]")
        return TreeLine("|".join(" ".join(filter(None, cell)) for cell in cells), elements)

    def _element(self, control: dict[str, Any]) -> Element:
        name = "" if control.get("unlisted") else plain(self._secrets.scrub(control["name"]))
        former = plain(self._secrets.scrub(control.get("formerName", name)))
        return Element(
            ref=str(int(control["ref"])),
            role=_word(control["role"]),
            name=name,
            former_name=None if former == name else former,
        )

    def _control(self, control: dict[str, Any], states: list[str], named: bool) -> str:
        parts = [str(int(control["ref"])), _word(control["role"])]
        if named and control["name"]:
            parts.append(self._quote(control["name"]))
        if control.get("text"):
            parts += ["showing", self._quote(control["text"])]
        if any(control.get("value", ())):
            parts += ["=", ", ".join(map(self._quote_lines, control["value"]))]
        parts += map(_word, states)
        for kind, text in control.get("hints", ()):
            parts += [_word(kind), self._quote(text)]
        if control.get("options"):
            parts.append(self._options(int(control["ref"]), control["options"]))
        return f"[{' '.join(parts)}]"

    def _options(self, ref: int, options: list[str]) -> str:
        if not self._wanted and (first := self._option_lists.setdefault(tuple(options), ref)) != ref:
            return f"options as in {first}"
        ranked = sorted(options, key=lambda option: self._wanted not in option.casefold())
        listed = "|".join(self._clean(option).replace("|", "\\|") for option in ranked[:MAX_OPTIONS])
        rest = len(options) - MAX_OPTIONS
        return f"options: {listed}" + (f" and {rest} more: use find" if rest > 0 else "")

    def _untold(self, states: list[str]) -> list[str]:
        """A table's first row says what a double or a right click is for; the others take them too."""
        untold = [state for state in states if state not in self._gestures]
        self._gestures |= _GESTURES.intersection(states)
        return untold

    def _is_named(self, control: dict[str, Any], line: Line, in_table: bool) -> bool:
        if not in_table or control["role"] not in ("checkbox", "radio"):
            return not control.get("nameless")
        if control.get("guessed"):  # its row says more than its `name` attribute
            return False
        if self._says_its_row(control, line):
            self._shortened += 1
            return False
        return True

    def _says_its_row(self, control: dict[str, Any], line: Line) -> bool:
        """After the first row's "Select A-1", the name "Select A-2" beside A-2 adds nothing."""
        others = (plain(p if isinstance(p, str) else p.get("name", "")) for p in line if p is not control)
        repeated = max((text for text in others if text in control["name"]), key=len, default="")
        pattern = control["name"].replace(repeated, "", 1)
        said = bool(repeated) and pattern in self._row_labels
        self._row_labels.add(pattern)
        return said

    def _clean(self, text: str) -> str:
        return escape(plain(self._secrets.scrub(text)))

    def _quote(self, text: str) -> str:
        return '"' + self._clean(text).replace('"', '\\"') + '"'

    def _quote_lines(self, text: str) -> str:
        """A value keeps its line breaks and indentation, so that it can be typed back."""
        lines = self._secrets.scrub(text).split("\n")
        indents = (line[: len(line) - len(line.lstrip(" \t"))] if len(lines) > 1 else "" for line in lines)
        kept = (indent + escape(plain(line)) for indent, line in zip(indents, lines, strict=True))
        return '"' + "\n".join(kept).replace('"', '\\"') + '"'


def _undrawn(notice: dict[str, Any]) -> str:
    shown, total = int(notice["shown"]), int(notice["total"] or 0)
    rows = (
        f"only {shown} of {total} rows are shown" if shown < total else "this list has more rows than are shown"
    )
    if notice["columns"]:
        rows = f"{rows}, and not every column" if shown != total else "not every column is shown"
    return f"[{rows}: use more or find]"


def _word(text: str) -> str:
    """Roles, states and marks come from a script that ran in the page, which could have forged them."""
    return re.sub(r"[^a-z -]", "", text).replace("end of page", "")
