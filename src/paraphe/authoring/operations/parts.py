"""Splits a request into the parts that may each be a value, and finds the same parts in the other plays."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from paraphe.authoring.experiments.plays import Experiments, Play
from paraphe.contracts.operations import Operation, values_of
from paraphe.contracts.probes import Alteration
from paraphe.evaluator.probing.alterations import path_pieces
from paraphe.evaluator.probing.other_values import WORD

Texts = list[str]
Read = Callable[[Operation], Texts]


@dataclass(frozen=True)
class Counterparts:
    """Holds the same operation as the other plays sent it."""

    repetitions: list[Operation]
    on_other_record: Operation | None
    with_other_value: Operation | None

    @classmethod
    def of(cls, operation: Operation, earlier: list[Operation], experiments: Experiments) -> "Counterparts":
        """Finds them by their shape. `earlier` are the operations that the task has sent before this one."""
        turn = sum(_shape(each) == _shape(operation) and _likeness(each, operation) == 1 for each in earlier)

        def find(play: Play | None) -> Operation | None:
            sent = [each for exchange in (play.exchanges if play else ()) for each in exchange.operations]
            alike = [each for each in sent if _shape(each) == _shape(operation)]
            best = max((_likeness(each, operation) for each in alike), default=0)
            closest = [each for each in alike if best and _likeness(each, operation) == best]
            return closest[turn] if turn < len(closest) else None

        repetitions = list(filter(None, map(find, experiments.repetitions)))
        return cls(repetitions, find(experiments.other_record), find(experiments.other_value))


def _shape(operation: Operation) -> tuple[str, str | None, int]:
    return operation.method, operation.name, len(path_pieces(operation.path))


def _likeness(first: Operation, second: Operation) -> float:
    """Returns the share of their fields' names and of their paths' words that two operations have in common."""
    one, other = (
        {
            re.sub(r"\d+", "0", name)
            for name in [*each.fields, *path_pieces(each.path)]
            if not name[:1].isdigit()
        }
        for each in (first, second)
    )
    return len(one & other) / len(one | other)


@dataclass(eq=False)
class Part:
    """Holds a segment of a request's path, a field, an item of a field's list, or a word of a field's text."""

    field: str | None
    """This is None for a segment of the path."""
    texts: Texts
    counterparts: Counterparts
    read: Read
    """This function reads the same part in another play's request."""
    altered: Callable[[Texts], Alteration]
    is_whole_field: bool = False

    def _in(self, operation: Operation | None) -> Texts:
        return self.read(operation) if operation else self.texts

    @property
    def varies_by_itself(self) -> bool:
        return any(self.read(each) != self.texts for each in self.counterparts.repetitions)

    @property
    def varies_with_record(self) -> bool:
        return self._in(self.counterparts.on_other_record) != self.texts

    @property
    def varies_with_value(self) -> bool:
        return self._in(self.counterparts.with_other_value) != self.texts

    @property
    def in_other_plays(self) -> list[Texts]:
        """Returns what the part held in each play where it held something else."""
        others = [
            *self.counterparts.repetitions,
            self.counterparts.on_other_record,
            self.counterparts.with_other_value,
        ]
        return [texts for texts in map(self._in, others) if texts != self.texts]


@dataclass(frozen=True)
class Splitter:
    """Makes the parts of one operation."""

    operation: Operation
    counterparts: Counterparts

    def segment(self, place: int) -> Part:
        pieces = path_pieces(self.operation.path)
        return Part(
            None,
            [pieces[place]],
            self.counterparts,
            read=lambda other: path_pieces(other.path)[place : place + 1],
            altered=lambda texts: Alteration(path="".join([*pieces[:place], *texts[:1], *pieces[place + 1 :]])),
        )

    def field(self, name: str) -> Part:
        texts = _texts_of(self.operation, name)
        return Part(
            name, texts, self.counterparts, lambda other: _texts_of(other, name), self._setting(name), True
        )

    def item(self, name: str, place: int) -> Part:
        texts = _texts_of(self.operation, name)
        return Part(
            name,
            [texts[place]],
            self.counterparts,
            read=lambda other: _texts_of(other, name)[place : place + 1],
            altered=lambda new: self._setting(name)([*texts[:place], *new, *texts[place + 1 :]]),
        )

    def inside(self, name: str, pieces: Texts, place: int) -> Part:
        """Returns one piece of a field's text, which `pieces` make up. Those at odd places may be values."""
        pattern = "".join(r"(.*?)" if number % 2 else re.escape(piece) for number, piece in enumerate(pieces))

        def read(other: Operation) -> Texts:
            found = re.fullmatch(pattern, "".join(_texts_of(other, name)), re.S)
            return [found[place // 2 + 1]] if found else []

        return Part(
            name,
            [pieces[place]],
            self.counterparts,
            read,
            altered=lambda new: self._setting(name)(
                ["".join([*pieces[:place], *new[:1], *pieces[place + 1 :]])]
            ),
        )

    def _setting(self, name: str) -> Callable[[Texts], Alteration]:
        return lambda texts: Alteration(fields={name: texts}, position=self.operation.position)


def split_at(text: str, known: set[str]) -> Texts:
    """Splits a text at each known text or number that stands whole in it. Those come at the odd places of the result."""
    whole = sorted((each for each in known if WORD.search(each) and each != text), key=len, reverse=True)
    choices = "|".join([*map(re.escape, whole), r"[0-9]+(?:\.[0-9]+)?"])
    return re.split(rf"(?<![\w.-])({choices})(?![\w-]|\.[0-9])", text)


def _texts_of(operation: Operation, name: str) -> Texts:
    return values_of(operation.fields.get(name, []))
