"""Adds to a YAML file that a person keeps. Every character that was there stays, comments included."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import yaml

from paraphe.contracts.actions import Step

_WIDTH = 120
Entries = list[Any] | dict[str, Any]


class Inline(dict[str, Any]):
    """Marks a mapping that is written on one line, between braces."""


class InlineList(list[Any]):
    """Marks a list that is written on one line, between brackets."""


class _Dumper(yaml.SafeDumper):
    """Writes YAML as a person would: with indented lists, no aliases, and no needless quotes."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.Node:
        """Writes a text with as few quotes as it needs. Paraphe reads each scalar as text, so 12 and true need none."""
        tag = self.resolve(yaml.ScalarNode, text, (True, False))  # type: ignore[no-untyped-call]
        is_bare = tag.rpartition(":")[2] in ("int", "float", "bool", "timestamp")
        style = '"' if not text.isprintable() or "'" in text or "{{" in text else None
        if not isinstance(text, Variable):
            text = text.replace("${", "$${")
        return self.represent_scalar(tag if is_bare else "tag:yaml.org,2002:str", str(text), style)


class Variable(str):
    """Marks a text whose `${NAME}` refers to an environment variable. In any other text, it is escaped."""


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(Variable, _Dumper.represent_text)
_Dumper.add_representer(
    Inline, lambda dumper, data: dumper.represent_mapping("tag:yaml.org,2002:map", data, True)
)
_Dumper.add_representer(
    InlineList, lambda dumper, data: dumper.represent_sequence("tag:yaml.org,2002:seq", data, True)
)


def written_steps(steps: Sequence[Step]) -> InlineList:
    return InlineList(step.model_dump(exclude_none=True) for step in steps)


def to_yaml(data: Entries, inline: bool = False) -> str:
    text = yaml.dump(
        data, Dumper=_Dumper, allow_unicode=True, sort_keys=False, default_flow_style=inline, width=2**30
    )
    return text if inline else "".join(map(_wrapped, text.splitlines(keepends=True)))


def _wrapped(line: str) -> str:
    """Breaks a long line of YAML after commas, preferring the least nested ones. PyYAML would break inside a text."""
    if len(line) <= _WIDTH:
        return line
    commas, depth = [], 0
    for token in yaml.scan(line):
        depth += isinstance(token, yaml.FlowMappingStartToken | yaml.FlowSequenceStartToken)
        depth -= isinstance(token, yaml.FlowMappingEndToken | yaml.FlowSequenceEndToken)
        if isinstance(token, yaml.FlowEntryToken):
            commas.append((token.end_mark.index, depth))
    indent = " " * (len(line) - len(line.lstrip(" -")) + 2)
    pieces, start = [], 0
    while len(line) - start + len(indent) > _WIDTH and (later := [each for each in commas if each[0] > start]):
        fitting = [each for each in later if _WIDTH / 3 < each[0] - start <= _WIDTH - len(indent)] or later[:1]
        end, _ = max(fitting, key=lambda comma: (-comma[1], comma[0]))
        pieces.append(line[start:end])
        start = end + 1
    return f"\n{indent}".join([*pieces, line[start:]])


def extended(text: str, path: tuple[str, ...], entries: Entries) -> str:
    """Returns a YAML text with the entries added to the list or mapping at `path`, which is created if need be."""
    line_end = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n").removesuffix("\n") + "\n"
    node = yaml.compose(text, yaml.BaseLoader)
    assert node, "the file was read before"
    keys = list(path)
    while keys and isinstance(node, yaml.MappingNode):
        child = next((value for key, value in node.value if key.value == keys[0]), None)
        if child is None:
            break
        node, keys = child, keys[1:]
    for key in reversed(keys):
        entries = {key: entries}
    return _inserted(text, node, entries).replace("\n", line_end)


def _inserted(text: str, node: yaml.Node, entries: Entries) -> str:
    """Returns the text with the entries added at the end of one of its nodes, in that node's own style."""
    start, end = node.start_mark.index, node.end_mark.index
    inline = to_yaml(entries, inline=True).strip()
    if isinstance(node, yaml.ScalarNode):  # the key has no value, or one value that stands for a list
        only = f"{inline[0]}{text[start:end]}, {inline[1:]}" if node.value else f" {inline}"
        return text[:start] + only + text[end:]
    if isinstance(node, yaml.CollectionNode) and node.flow_style and node.value and _are_mappings(entries):
        return _with_more_mappings(text, node, entries)
    if isinstance(node, yaml.CollectionNode) and node.flow_style:
        before = text[: end - 1].rstrip(" ")
        comma = ", " if node.value and not before.rstrip().endswith(",") else ""
        return before + comma + inline[1:] + text[end:]
    first = node.value[0][0] if isinstance(node, yaml.MappingNode) else node
    indent = first.start_mark.column
    if isinstance(node, yaml.SequenceNode):
        dash = text.rindex("-", 0, node.value[0].start_mark.index)
        indent = dash - text.rfind("\n", 0, dash) - 1 if text[start] != "-" else indent
    place = _after_last_line(text, text.rfind("\n", 0, end) + 1)
    is_spaced = indent == 0 or "\n\n" in text[start:place]
    return text[:place] + "\n" * is_spaced + textwrap.indent(to_yaml(entries), " " * indent) + text[place:]


def _are_mappings(entries: Entries) -> bool:
    return isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)


def _with_more_mappings(text: str, node: yaml.CollectionNode, entries: Iterable[Any]) -> str:
    """Adds mappings, each on lines of its own, to a list between brackets or to one mapping that stands for a list."""
    start, end = node.start_mark.index, node.end_mark.index
    margin = " " * (node.start_mark.column + 1)
    lines = "".join(f",\n{_wrapped(margin + to_yaml(entry, inline=True).strip())}" for entry in entries)
    if isinstance(node, yaml.MappingNode):
        return f"{text[:start]}[{text[start:end]}{lines}]{text[end:]}"
    last_end = node.value[-1].end_mark.index
    return text[:last_end] + lines + text[last_end:]


def _after_last_line(text: str, end: int) -> int:
    """Returns the position after the last line before `end` that is neither blank nor a comment on the next key."""
    lines = text[:end].splitlines(keepends=True)
    while not lines[-1].strip() or lines[-1].startswith("#"):
        lines.pop()
    return sum(map(len, lines))
