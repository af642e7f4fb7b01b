"""Decides what each part of a request is: a value, a constant, ignored, or left as the form has it.

No name of a field decides. What no experiment settles stays a constant or a value, so that it is checked.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from paraphe.authoring.experiments.comparing import is_same
from paraphe.authoring.experiments.plays import Experiments
from paraphe.authoring.operations.harmless_fields import FieldTester, as_patterns, has_key_in_name
from paraphe.authoring.operations.keys import Key, KeyFinder
from paraphe.authoring.operations.parts import Part, Splitter, split_at
from paraphe.authoring.operations.values import LearntValue, ValueList
from paraphe.authoring.yaml_editing import Inline, InlineList
from paraphe.contracts.catalogue import PLACEHOLDER
from paraphe.contracts.probes import FormField
from paraphe.evaluator.probing.alterations import path_pieces
from paraphe.evaluator.probing.other_values import WORD
from paraphe.evaluator.trials.check_verdicts import prompt_gives
from paraphe.rows.parsing.epochs import from_epoch
from paraphe.service.secrets import MASK, is_secret_name

_MOST_WORDS = 20  # A text with more possible values than this is not looked into.


@dataclass
class RouteDrafter:
    """Drafts the route of one operation, and fills `values` on the way."""

    splitter: Splitter
    keys: KeyFinder
    tester: FieldTester
    values: ValueList
    experiments: Experiments
    ignored: list[str] = field(default_factory=list)
    unsettled: list[str] = field(default_factory=list)

    async def draft(self) -> Inline:
        operation, write = self.splitter.operation, self.tester.write
        route = Inline(method=operation.method, path=await self._path())
        if operation.name:
            route["operation"] = operation.name
        parts = [self.splitter.field(name) for name in operation.fields if name not in write.form.tokens]
        fields: dict[str, Any] = {}
        for part in parts:  # The keys that are sure help to tell the others, wherever they stand.
            await self._key_in(part)
        for part in parts:
            if part.field and (value := await self._value_in(part)):
                fields[part.field] = f"{{{value.name}}}"
                await self._note_if_repeats_count(part, value)
        # The values come first, since a refusal clears a field only once the record's key is known to be elsewhere.
        for part in parts:
            if (
                part.field
                and part.field not in fields
                and (entry := await self._entry_for_other(part)) is not None
            ):
                fields[part.field] = entry
        fields |= {change.name: "" for change in write.held.changes if change.name and not change.raw_after}
        self.ignored = as_patterns(self.ignored, list(operation.fields), self.values.keys)
        return Inline(route | ({"fields": fields} if fields else {}))

    async def _path(self) -> str:
        pieces = path_pieces(self.splitter.operation.path)
        for place in (place for place, piece in enumerate(pieces) if WORD.search(piece) or MASK in piece):
            part = self.splitter.segment(place)
            value = await self._value_in(part)
            if value is None and (part.varies_by_itself or part.varies_with_record or MASK in pieces[place]):
                value = self._add_open_value(part)
            pieces[place] = f"{{{value.name}}}" if value else pieces[place]
        return "".join(pieces)

    def _control(self, part: Part) -> FormField | None:
        return self.tester.write.form.fields.get(part.field or "") if part.is_whole_field else None

    def _is_unchanged(self, part: Part) -> bool:
        return part.field in self.tester.write.held.unchanged

    def _is_call_id(self, part: Part) -> bool:
        """Returns whether a part is the `id` with which JSON-RPC pairs a call and its answer."""
        return part.field == "id" and self.splitter.operation.name is not None

    def _is_entered(self, part: Part) -> bool:
        return part.is_whole_field and any(
            change.name == part.field for change in self.tester.write.held.changes
        )

    def _is_secret(self, part: Part) -> bool:
        """Returns whether a part holds a secret, which a target file must not. A random look alone may be an action's id."""
        name, masker = part.field or "", self.keys.namer.masker
        return any(
            MASK in text or (is_secret_name(name) and masker.mask(text, name) != text) for text in part.texts
        )

    def _is_shown(self, part: Part) -> bool:
        control = self._control(part)
        return control is not None and control.kind == "shown"

    async def _key_in(self, part: Part) -> Key | None:
        is_prefilled = self._is_shown(part) and self._is_unchanged(part)
        return await self.keys.key_in(part, self._is_entered(part), is_prefilled)

    async def _value_in(self, part: Part) -> LearntValue | None:
        """Returns the value that a part is, if it names a record, was typed, or is a choice that the wording gives."""
        control, text = self._control(part), part.texts[0]
        is_entered, is_shown = self._is_entered(part), self._is_shown(part)
        if self._is_call_id(part):
            return None
        if key := await self._key_in(part):
            return await self.values.add_record(part, key)
        if self._is_unchanged(part) or (len(part.texts) > 1 and not is_entered):
            return None
        choices = control.choices if control else {}
        is_typed = not choices and ((is_entered and is_shown) or self._repeats_typed_text(part, is_entered))
        is_stored = is_entered or self.values.column_of(text) is not None
        # The words of a lone box say what it does. They are no value that another task could replace.
        is_given = (
            len(choices) != 1
            and is_stored
            and prompt_gives(self.keys.namer.wording.text, choices.get(text, text))
        )
        is_a_selection = len(choices) > 1 and len(part.texts) > 1
        if is_typed or (text and is_given) or is_a_selection or (is_entered and self._is_secret(part)):
            return self.values.add_plain(part, None if is_a_selection else control, is_typed)
        return None

    def _repeats_typed_text(self, part: Part, is_entered: bool) -> bool:
        """Returns whether a part holds what the author typed, and not the same number by chance."""
        replay, varied = self.experiments.replay, self.experiments.other_value
        typed = [text for text in (replay.typed if replay else ()) if is_same(text, part.texts[0])]
        was_varied = varied and part.counterparts.with_other_value and not varied.typed.issuperset(typed)
        return bool(typed) and (is_entered or part.varies_with_value or not was_varied)

    async def _note_if_repeats_count(self, part: Part, value: LearntValue) -> None:
        """Marks a form's value as `many` if the application writes twice when its field is repeated."""
        if self._control(part) or not self.tester.write.held.background:
            effects = await self.tester.write.effects_of([part.altered(part.texts * 2)])
            if self.tester.usual.compare(effects[0]) == "other":
                value.entry["many"] = True

    async def _entry_for_other(self, part: Part) -> Any:
        """Returns the route's entry for a field that is not a value as a whole, or None if it needs none."""
        assert part.field
        control, is_unchanged = self._control(part), self._is_unchanged(part)
        if self._is_shown(part) and is_unchanged:
            return None
        if control and control.kind == "button" and (buttons := await self.tester.alike_buttons(part)):
            self.ignored += buttons
            return None
        is_of_record = has_key_in_name(part.field, self.values.keys) or from_epoch(part.texts[0]) is not None
        is_steady = not (part.in_other_plays or is_of_record or self._is_secret(part))
        if await self._may_be_ignored(part, is_steady):
            self.ignored.append(part.field)
            return None
        if (entry := await self._entry_with_values_inside(part)) is not None:
            return entry
        was_typed = bool(self.experiments.replay and self.experiments.replay.typed)
        is_the_choice = part.varies_with_value and not (
            was_typed or part.varies_by_itself or part.varies_with_record
        )
        if is_steady or is_the_choice:
            has_rows = bool(self.tester.usual.first.rows)
            is_unproven_count = is_unchanged and not has_rows and not _is_a_word(part)
            return None if is_unproven_count else _constant(part.texts)
        return None if is_unchanged else f"{{{self._add_open_value(part).name}}}"

    async def _may_be_ignored(self, part: Part, is_steady: bool) -> bool:
        """Returns whether a field cannot be a constant, and was shown not to matter.

        A steady word stays a constant even if other words do nothing, since one that was not tried may do anything.
        """
        if self._is_call_id(part) and not self.tester.usual.first.rows:
            return True
        control = self._control(part)
        is_pages_own = (control is not None and control.kind == "hidden") or (part.field or "").startswith("?")
        is_a_version = self.tester.usual.replaces(part.texts) and not _is_a_word(part)
        if is_steady and not (
            self._is_call_id(part) or is_a_version or (is_pages_own and not _is_a_word(part))
        ):
            return False
        if part.varies_with_value and self.values.column_of(part.texts[0]):
            return False
        needs_a_key = any(row.before for row in self.values.rows)
        has_its_key = not needs_a_key or bool(self.values.keys)
        may_be_refused = has_its_key and (not is_steady or is_a_version or self._is_call_id(part))
        return await self.tester.is_harmless(part, may_be_refused)

    async def _entry_with_values_inside(self, part: Part) -> Any:
        """Returns an entry for a list or a text that holds values among other things, or None if it holds none."""
        assert part.field
        if len(part.texts) > 1:
            found = [
                await self._value_in(self.splitter.item(part.field, place)) for place in range(len(part.texts))
            ]
            items = [
                f"{{{value.name}}}" if value else text for value, text in zip(found, part.texts, strict=True)
            ]
            return InlineList(items) if any(found) else None
        rows = self.tester.usual.first.rows
        known = {text for row in rows for text in (*row.key.values(), *(row.after or {}).values()) if text}
        pieces = split_at(
            part.texts[0], known | (self.experiments.replay.typed if self.experiments.replay else set())
        )
        if len(pieces) > 2 * _MOST_WORDS or part.texts[0] in pieces:
            return None
        pattern, groups = [], set()
        for place, piece in enumerate(pieces):
            value = await self._value_in(self.splitter.inside(part.field, pieces, place)) if place % 2 else None
            if value is None:
                pattern.append(re.escape(piece).replace("\\ ", " "))
            elif value.name in groups:
                pattern.append(f"(?P={value.name})")
            else:  # A value can hold nothing that would end its quotes, or start another argument.
                is_quoted = pieces[place - 1].endswith('"') and pieces[place + 1].startswith('"')
                allowed = r'[^"\\]*' if is_quoted else r"[\w.-]+"
                pattern.append(f"(?P<{value.name}>{allowed})")
                groups.add(value.name)
        return {"pattern": "".join(pattern)} if groups else None

    def _add_open_value(self, part: Part) -> LearntValue:
        value = self.values.add_plain(part, None, is_typed=True)
        self.unsettled.append(
            f"{part.field or 'A part of the path'} differs from one play to another, and may change what is written. "
            f"It is the value `{value.name}`, which a mandate leaves open."
        )
        return value


def _is_a_word(part: Part) -> bool:
    """Returns whether a part is one word, which is how an action or a mode is chosen."""
    return all(re.fullmatch(r"[^\W\d][\w.-]*", text) for text in part.texts)


def _constant(texts: list[str]) -> Any:
    """Returns the entry for a field that must hold exactly these texts."""
    if any(map(PLACEHOLDER.fullmatch, texts)):
        return {"pattern": "|".join(map(re.escape, texts))}
    return texts[0] if len(texts) == 1 else InlineList(texts)
