"""Lists the ways in which a real request is altered to prove a catalogue."""

import re
from collections.abc import AsyncIterator, Iterator
from typing import NamedTuple

from paraphe.contracts.catalogue import PLACEHOLDER, Catalogue
from paraphe.contracts.operations import Operation, values_of
from paraphe.contracts.probes import Alteration, HeldForm
from paraphe.evaluator.probing.other_values import WORD, OtherValues
from paraphe.evaluator.trials.wrong_variants import another
from paraphe.rows.row_change import RowChange

PATH, METHOD = "the path", "the method"
_METHODS = ("POST", "PUT", "PATCH", "DELETE")
_MOST_CHOICES = 4
_MOST_WORDS = 8


class NamedAlteration(NamedTuple):
    """Holds one alteration, with the name of the part that it alters and the words that say how."""

    part: str
    how: str
    alteration: Alteration


class Alterations:
    """Alters each part of one operation in turn. `rows` are those that its request changes."""

    def __init__(
        self,
        operation: Operation,
        form: HeldForm,
        rows: list[RowChange],
        others: OtherValues,
        catalogue: Catalogue,
    ) -> None:
        self._operation, self._form, self._rows, self._others = operation, form, rows, others
        self._fields = {name: values_of(value) for name, value in operation.fields.items()}
        self._routes = [route for spec in catalogue.values() for route in spec.match]

    async def all(self) -> list[NamedAlteration]:
        found = [each async for each in self._of_path()]
        found += [
            NamedAlteration(METHOD, f"is {name}", Alteration(method=name))
            for name in _METHODS
            if name != self._operation.sent_as
        ]
        for name, texts in self._fields.items():
            found += [self._setting(name, values) for values in await self.values_for(name, texts)]
        return [*found, *self._additions(), *[each async for each in self._of_all_places()]]

    async def values_for(self, name: str, texts: list[str]) -> list[list[str]]:
        """Returns what to send in a field in place of its texts: others, more, the same twice, and nothing."""
        offered = list(self._form.fields[name].choices)[:_MOST_CHOICES] if name in self._form.fields else []
        of_routes = [route.fields.get(name) for route in self._routes]
        constants = [each for each in of_routes if isinstance(each, str) and not PLACEHOLDER.fullmatch(each)]
        variants = []
        for place in dict.fromkeys([0, len(texts) - 1]):
            text = texts[place]
            others = [
                *await self._others.for_text(text),
                *offered,
                *constants,
                *await self._with_other_words(text),
            ]
            variants += [[*texts[:place], other, *texts[place + 1 :]] for other in dict.fromkeys(others)]
        variants += [[*texts, variants[0][0]], texts * 2, []]
        return [
            values
            for place, values in enumerate(variants)
            if values != texts and values not in variants[:place]
        ]

    async def _with_other_words(self, text: str) -> list[str]:
        """Returns a long text, such as a GraphQL document, with each of the values in it altered in turn."""
        words = [found for found in WORD.finditer(text) if found[0] != text]
        likely = [found for found in words if re.search(r"\d", found[0]) or self._others.is_in_a_row(found[0])]
        return [
            text[: found.start()] + other + text[found.end() :]
            for found in likely[:_MOST_WORDS]
            for other in (await self._others.for_text(found[0]))[:2]
        ]

    async def _of_path(self) -> AsyncIterator[NamedAlteration]:
        pieces = path_pieces(self._operation.path)
        known = [path_pieces(route.path) for route in self._routes]
        for place, piece in enumerate(pieces):
            if not WORD.search(piece):
                continue
            of_routes = [
                each[place] for each in known if len(each) == len(pieces) and WORD.fullmatch(each[place])
            ]
            for other in filter(None, dict.fromkeys([*await self._others.for_text(piece), *of_routes])):
                if other != piece:
                    path = "".join([*pieces[:place], other, *pieces[place + 1 :]])
                    yield NamedAlteration(PATH, f"is {path}", Alteration(path=path))

    def _additions(self) -> Iterator[NamedAlteration]:
        """Yields the fields that the request could also hold: the form's other boxes and buttons, and the row's columns."""
        for name, field in self._form.fields.items():
            if name not in self._fields:
                yield from (self._setting(name, [value]) for value in list(field.choices)[:_MOST_CHOICES])
        for name, texts in self._fields.items():
            if not name.startswith("?") and f"?{name}" not in self._fields:
                yield self._setting(f"?{name}", [another(texts[0])])
        for row in self._rows:
            values = row.after or {}
            # A field that is named after a column shows how the other columns would be named.
            models = [
                (name, column)
                for name in self._fields
                for column in values
                if re.search(rf"\b{re.escape(column)}\W*$", name)
            ]
            for model, own_column in models[:1]:
                for column, value in values.items():
                    name = column.join(model.rsplit(own_column, 1))
                    if name not in self._fields:
                        yield self._setting(name, [another(value)])

    async def _of_all_places(self) -> AsyncIterator[NamedAlteration]:
        """Yields another record's key in all the places that hold the same one, since a server may compare them."""
        pieces = path_pieces(self._operation.path)
        texts = [*pieces, *(text for values in self._fields.values() for text in values)]
        for text in dict.fromkeys(each for each in texts if each and texts.count(each) > 1):
            for other in (await self._others.for_text(text))[:2] if self._others.is_in_a_row(text) else ():
                path = "".join(other if piece == text else piece for piece in pieces)
                fields = {
                    name: [other if each == text else each for each in values]
                    for name, values in self._fields.items()
                    if text in values
                }
                parts = " and ".join([*[PATH] * (text in pieces), *fields])
                alteration = Alteration(path=path, fields=fields, position=self._operation.position)
                yield NamedAlteration(parts, f"hold {other!r} in place of {text!r}", alteration)

    def _setting(self, name: str, values: list[str]) -> NamedAlteration:
        how = f"is {', '.join(map(repr, values))}" if values else "is left out"
        return NamedAlteration(name, how, Alteration(fields={name: values}, position=self._operation.position))


def path_pieces(path: str) -> list[str]:
    """Splits a path into its segments, its slashes and its extension, so that joining them gives it again."""
    return re.split(r"(/|\.(?=[A-Za-z]+$))", path)
