"""Tells by experiment which fields of a request may be ignored."""

import re
from dataclasses import dataclass

from paraphe.authoring.operations.parts import Part
from paraphe.contracts.operations import glob
from paraphe.contracts.probes import Alteration
from paraphe.evaluator.probing.alterations import Alterations
from paraphe.evaluator.probing.effects import Difference, UsualEffect
from paraphe.evaluator.probing.rehearsal import RehearsedWrite
from paraphe.service.secrets import MASK

_NUMBER_IN_A_NAME = re.compile(r"(?<![\[A-Za-z\d])\d+(?![\]A-Za-z\d])")


@dataclass
class FieldTester:
    """Alters the fields of one operation, and sees whether the rows change with them."""

    write: RehearsedWrite
    usual: UsualEffect
    alterations: Alterations

    async def is_harmless(self, part: Part, may_be_refused: bool) -> bool:
        """Returns whether a field wrote the same rows whatever it held.

        With `may_be_refused`, it also passes if the application refused the other values, as it does for a token.
        """
        assert part.field
        # With no row to compare, only a field that differs in each session says nothing.
        if not self.usual.first.rows:
            return part.varies_by_itself
        seen = [texts for texts in part.in_other_plays if MASK not in "".join(texts)]
        tried = [*seen, *await self.alterations.values_for(part.field, part.texts)]
        if len(part.texts) == 1:  # Whether a server takes a list in place of one value is not about this field.
            tried = [texts for texts in tried if len(texts) <= 1]
        differences = await self._differences([part.altered(texts) for texts in tried if texts])
        if_left_out = await self._differences([part.altered([])])
        return differences <= {"same", *["refused"] * may_be_refused} and if_left_out <= {"same", "refused"}

    async def alike_buttons(self, button: Part) -> list[str]:
        """Returns a button's name with those of the form's others that save the same, or nothing if there are none."""
        assert button.field
        buttons = {name: field for name, field in self.write.form.fields.items() if field.kind == "button"}
        if not self.usual.first.rows or len(buttons[button.field].choices) > 1:
            return []
        alike = []
        for name, field in buttons.items():
            swaps = [Alteration(fields={button.field: [], name: [value]}) for value in [*field.choices, "1"]]
            if name != button.field and await self._differences(swaps) == {"same"}:
                alike.append(name)
        return [button.field, *alike] if alike and await self.is_harmless(button, may_be_refused=False) else []

    async def _differences(self, alterations: list[Alteration]) -> set[Difference]:
        return set(map(self.usual.compare, await self.write.effects_of(alterations)))


def has_key_in_name(field: str, keys: set[str]) -> bool:
    """Returns whether a field's name holds a record's key, so that another record would have another field."""
    return not keys.isdisjoint(_NUMBER_IN_A_NAME.findall(field))


def as_patterns(ignored: list[str], all_fields: list[str], keys: set[str]) -> list[str]:
    """Returns the names to ignore, with `*` for a record's key or a row's number in them.

    A pattern is used only if every field that it matches was cleared.
    """
    patterns = []
    for name in ignored:
        pattern = _NUMBER_IN_A_NAME.sub("*", name)
        matched = [each for each in all_fields if glob(pattern, each)]
        is_general = len(matched) > 1 or has_key_in_name(name, keys)
        patterns.append(pattern if is_general and set(matched) <= set(ignored) else name)
    return list(dict.fromkeys(patterns))
