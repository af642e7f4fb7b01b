"""What can be done in a page. The docstrings are also the model's tool descriptions."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, TypeAdapter, model_validator

from paraphe.contracts.wire import Wire, only_one
from paraphe.service.text import plain


class _Action(Wire):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # models often send a ref as a number


class Click(_Action):
    """Click a control."""

    type: Literal["click"] = "click"
    ref: str


class Type(_Action):
    """Replace a field's text."""

    type: Literal["type"] = "type"
    ref: str
    text: str


class Select(_Action):
    """Choose an option by label."""

    type: Literal["select"] = "select"
    ref: str
    option: str


class Check(_Action):
    """Tick (default) or untick."""

    type: Literal["check"] = "check"
    ref: str
    checked: bool = True


class Press(_Action):
    """Press a key, such as Enter."""

    type: Literal["press"] = "press"
    key: str
    ref: str | None = None


class Goto(_Action):
    """Open a URL or path."""

    type: Literal["goto"] = "goto"
    url: str


class Back(_Action):
    """Go back one page."""

    type: Literal["back"] = "back"


class AnswerDialog(_Action):
    """Answer a browser dialog."""

    type: Literal["dialog"] = "dialog"
    accept: bool
    text: str | None = None


class SwitchTab(_Action):
    """Switch to a tab."""

    type: Literal["tab"] = "tab"
    number: int


class More(_Action):
    """Next part of a long page."""

    type: Literal["more"] = "more"


class Find(_Action):
    """Show the lines that hold a text."""

    type: Literal["find"] = "find"
    text: str


class Upload(_Action):
    """Put one of the task's files in a file field."""

    type: Literal["upload"] = "upload"
    ref: str
    file: str


class Wait(_Action):
    """Let the page finish loading."""

    type: Literal["wait"] = "wait"


AnyAction = (
    Click | Type | Select | Check | Press | Goto | Back | AnswerDialog | SwitchTab | More | Find | Upload | Wait
)
Action = Annotated[AnyAction, Field(discriminator="type")]
ACTION: TypeAdapter[AnyAction] = TypeAdapter(Action)
ACTIONS: dict[str, type[BaseModel]] = {kind.model_fields["type"].default: kind for kind in get_args(AnyAction)}


class Element(Wire):
    ref: str
    role: str
    name: str


_ON_A_CONTROL = ("click", "type", "select", "check", "upload")
_ARGUMENT_OF = {"goto": "url", "press": "key", "find": "text", "dialog": "accept", "tab": "number"}
_VERBS = (*_ON_A_CONTROL, *_ARGUMENT_OF, "back", "more", "wait")
_NEEDS = {"type": "text", "select": "option", "upload": "file"}


class Step(Wire):
    """An action that names its control instead of giving a ref, as logins and solutions do."""

    click: str | None = None
    type: str | None = None
    select: str | None = None
    check: str | None = None
    upload: str | None = None
    goto: str | None = None
    press: str | None = None
    find: str | None = None
    dialog: bool | None = None
    tab: int | None = None
    back: bool | None = None
    more: bool | None = None
    wait: bool | None = None
    text: str | None = None
    option: str | None = None
    checked: bool | None = None
    file: str | None = None
    role: str | None = None
    nth: NonNegativeInt | None = None
    """Which one, from 0, when several controls have that name."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        verb, _ = only_one(self, _VERBS)
        if verb in _NEEDS and getattr(self, _NEEDS[verb]) is None:
            raise ValueError(f"`{verb}` needs `{_NEEDS[verb]}`")
        takes = {_NEEDS.get(verb), {"check": "checked", "dialog": "text"}.get(verb)}
        if extra := set(self._arguments()) - takes:
            raise ValueError(f"`{verb}` takes no `{extra.pop()}`")
        return self

    def _arguments(self) -> dict[str, Any]:
        return self.model_dump(include={"text", "option", "checked", "file"}, exclude_none=True)

    @classmethod
    def describing(cls, action: AnyAction, elements: list[Element]) -> Self:
        """The step that resolves to `action` on this page."""
        arguments = action.model_dump(exclude={"type", "ref"}, exclude_none=True)
        if action.type not in _ON_A_CONTROL:
            return cls.model_validate(
                {action.type: arguments.pop(_ARGUMENT_OF.get(action.type, ""), True)} | arguments
            )
        control = next(each for each in elements if each.ref == str(getattr(action, "ref", "")).strip("[] "))
        namesakes = [each for each in elements if each.name == control.name]
        twins = [each for each in namesakes if each.role == control.role]
        arguments["role"] = control.role if len(twins) < len(namesakes) else None
        arguments["nth"] = twins.index(control) if len(twins) > 1 else None
        return cls.model_validate({action.type: control.name} | arguments)

    def resolve(self, elements: list[Element]) -> AnyAction:
        """The action on this page. Raises LookupError unless the step names exactly one control."""
        verb, value = only_one(self, _VERBS)
        arguments = self._arguments()
        if verb in _ARGUMENT_OF:
            arguments[_ARGUMENT_OF[verb]] = value
        elif verb in _ON_A_CONTROL:
            found = [each for each in elements if each.name == plain(value) and self.role in (None, each.role)]
            if self.nth is not None:
                found = found[self.nth : self.nth + 1]
            if len(found) != 1:
                raise LookupError(f"the page has {len(found)} {self.role or 'control'}s named {value!r}")
            arguments["ref"] = found[0].ref
        return ACTION.validate_python({"type": verb, **arguments})
