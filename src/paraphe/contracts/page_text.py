"""Owns the syntax of the text in which a model reads a page.

A page is written as a tree of lines. A control is `[12 link "Orders"]`, where 12 is its ref. A mark, such as
`[image]`, is a remark of Paraphe's. The page's own square brackets are escaped with a backslash.

Code that has an `Observation` reads its elements and its facts. This module is for code that has only the text:
what a model was shown, in a conversation or in stored evidence.
"""

import re

from paraphe.service.text import escape, plain

END_OF_PAGE = "[end of page]"
UNCHANGED_PAGE = "[the page is unchanged]"
STILL_LOADING = "[the page is still loading: use wait if something is missing]"
BRIEF_MESSAGE = "[shown briefly]"
"""This mark starts a line that quotes a message which appeared and then disappeared."""
SAME_OPTIONS = "options as in"
"""These words, followed by a ref, replace the options of a list when an earlier list has the same ones."""
DOWNLOAD_ROLE = "download"
"""A control with this role stands for a downloaded file, and a click on it shows the file."""

_START_OF_PAGE = "[page]"
_CHANGES_HEADING = "changed lines only"

_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_BRACKETED = re.compile(r"(?<!\\)\[(?:[^]\\]|\\.)*\]")
_NAME_AND_TEXT = re.compile(rf"(?<!\\)\[[\w =-]*(?:{_QUOTED})?(?: showing {_QUOTED})?(?:[^]\\]|\\.)*\]")
_LINE = re.compile(r"(?:\\.|\[(?:\\.|[^\]\\])*+\]|[^\n])++")
_NOTICE = re.compile(rf"{re.escape(BRIEF_MESSAGE)}|\[\d+ {DOWNLOAD_ROLE} ")
_OPTIONS = re.compile(r"options: ((?:[^]\\]|\\.)*)\]")
_RAW_TREE_SYNTAX = re.compile(r"(?m)^ *- (?:/\w+: .*|[a-z]+\b)")


def whole_page(address: str, title: str, tree: str) -> str:
    return f"{_START_OF_PAGE} {escape(address)} {escape(title)}\n{tree}\n{END_OF_PAGE}"


def untitled_page(text: str) -> str:
    return f"{_START_OF_PAGE}\n{text}\n{END_OF_PAGE}"


def changes_only(lines: list[str]) -> str:
    return "\n".join([f"{_START_OF_PAGE} {_CHANGES_HEADING}", *lines, END_OF_PAGE])


def dropped_page(page: str) -> str:
    """Returns the one line that replaces a whole page once it has been dropped from a conversation."""
    first_line = page.partition("\n")[0]
    return f"{first_line} [dropped: open it again if needed] {END_OF_PAGE}"


def title_of(text: str) -> str:
    """Returns the title of a whole page, or its address if it has no title. Returns "" for any other text."""
    start, _, heading = text.partition("\n")[0].partition(" ")
    if start != _START_OF_PAGE or heading == _CHANGES_HEADING:
        return ""
    address, _, title = heading.partition(" ")
    return re.sub(r"\\([][\\])", r"\1", title or address)


def lines_of(tree: str) -> list[str]:
    """Splits a tree into lines. A line break inside a control's brackets belongs to its value, and is kept."""
    return _LINE.findall(tree)


def is_brief_message(line: str) -> bool:
    return line.startswith(BRIEF_MESSAGE)


def is_notice(line: str) -> bool:
    """Returns whether a line reports a brief message or a download, rather than being part of the page."""
    return _NOTICE.match(line) is not None


def has_control(text: str, ref: str) -> bool:
    return f"[{ref} " in text


def option_lists(text: str) -> list[list[str]]:
    """Returns the options of each list in the text, as the text writes them."""
    return [options.split("|") for options in _OPTIONS.findall(text)]


def without_control_refs(text: str) -> str:
    """Removes the ref that starts each control."""
    return re.sub(r"\[\d+ ", "[", text)


def without_any_ref(text: str) -> str:
    """Removes every ref, including those by which one list points to the options of another."""
    return re.sub(rf"(?<={SAME_OPTIONS} )\d+", "", without_control_refs(text))


def controls_as_names(text: str) -> str:
    """Replaces each control or mark by its name."""
    return _NAME_AND_TEXT.sub(lambda control: f" {control[1] or ''} ", text)


def controls_as_shown(text: str) -> str:
    """Replaces each control or mark by the text that it displays, which is usually its name."""
    return _NAME_AND_TEXT.sub(lambda control: f" {control[2] or control[1] or ''} ", text)


def without_raw_tree_syntax(text: str) -> str:
    """Removes the roles and the properties that start the lines of Playwright's own snapshot."""
    return _RAW_TREE_SYNTAX.sub("", text)


def readable(text: str) -> str:
    """Rewrites a page for a person. Controls and marks keep only what they quote, and escapes are undone."""
    text = _BRACKETED.sub(lambda control: " ".join(re.findall(_QUOTED, control[0])), text)
    lines = [line.lstrip("# ").replace("|", " · ").strip(" ·") for line in text.split("\n")]
    return re.sub(r'\\([][\\"])', r"\1", "\n".join(filter(None, lines)))


def was_shown(text: str, pages: list[str]) -> bool:
    """Returns whether `text` appears in one of the pages, ignoring differences of spacing and the escapes."""
    wanted = plain(text).replace("\\", "")
    return any(wanted in plain(page).replace("\\", "") for page in pages)
