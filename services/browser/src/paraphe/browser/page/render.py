"""Lines of pieces as text. Only this module writes a bare square bracket: the page's are escaped."""

import re
from dataclasses import dataclass, field
from typing import Any

from paraphe.browser.page.snapshot import Line
from paraphe.browser.secrets import Secrets
from paraphe.contracts.actions import Element
from paraphe.service.text import escape, plain

MAX_OPTIONS = 30
_SYMBOLS = {"heading": "# ", "header": "", "same": "[same as above]"}


@dataclass
class TreeLine:
    text: str
    elements: list[Element] = field(default_factory=list)
    header: "TreeLine | None" = None
    """The header of the table that the row is in."""


class Renderer:
    """Renders one page, remembering what it has already said."""

    def __init__(self, secrets: Secrets, wanted: str = "") -> None:
        self._secrets, self._wanted = secrets, wanted.casefold()
        self._option_lists: dict[tuple[str, ...], int] = {}
        self._row_labels: set[str] = set()

    def render(self, lines: list[Line]) -> list[TreeLine]:
        rows, header = [], None
        for line in lines:
            marks = {piece.get("mark") for piece in line if isinstance(piece, dict)}
            row = self._row(line, in_table="cell" in marks)
            if "header" in marks and "cell" in marks:
                header = row
            elif "cell" in marks:
                row.header = header
            else:
                header = None
            if row.text.strip("| #"):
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
                name = plain(self._secrets.scrub(piece["name"]))
                elements.append(Element(ref=str(int(piece["ref"])), role=_word(piece["role"]), name=name))
                parts.append(self._control(piece, named=not (in_table and self._says_its_row(piece, line))))
            elif piece["mark"] == "cell":
                cells.append([])
            elif piece["mark"] in _SYMBOLS:
                parts.append(_SYMBOLS[piece["mark"]])
            else:
                label = f" {self._quote(piece['text'])}" if piece.get("text") else ""
                parts.append(f"[{_word(piece['mark'])}{label}]")
        return TreeLine("|".join(" ".join(" ".join(cell).split()) for cell in cells), elements)

    def _control(self, control: dict[str, Any], named: bool) -> str:
        parts = [str(int(control["ref"])), _word(control["role"])]
        if named and control["name"]:
            parts.append(self._quote(control["name"]))
        if control.get("text"):
            parts += ["showing", self._quote(control["text"])]
        if any(control.get("value", ())):
            parts += ["=", ", ".join(map(self._quote, control["value"]))]
        parts += map(_word, control["states"])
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

    def _says_its_row(self, control: dict[str, Any], line: Line) -> bool:
        """After the first row's "Select A-1", the name "Select A-2" beside A-2 adds nothing."""
        if control["role"] == "link":
            return False
        others = (plain(p if isinstance(p, str) else p.get("name", "")) for p in line if p is not control)
        repeated = max((text for text in others if text in control["name"]), key=len, default="")
        pattern = control["name"].replace(repeated, "", 1)
        said = bool(repeated) and pattern in self._row_labels
        self._row_labels.add(pattern)
        return said and control["role"] in ("checkbox", "radio")

    def _clean(self, text: str) -> str:
        return escape(plain(self._secrets.scrub(text)))

    def _quote(self, text: str) -> str:
        return '"' + self._clean(text).replace('"', '\\"') + '"'


def _word(text: str) -> str:
    """Roles, states and marks come from a script that ran in the page, which could have forged them."""
    return re.sub(r"[^a-z -]", "", text).replace("end of page", "")
