"""Defines the actions that can be taken in a page, and the steps of a script.

The docstrings of the actions are sent to the model as the descriptions of its tools.
"""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, NonNegativeInt, TypeAdapter, model_validator

from paraphe.contracts.addresses import Address, address_of
from paraphe.contracts.elements import LONGEST_DETAIL as LONGEST_DETAIL
from paraphe.contracts.elements import Element as Element
from paraphe.contracts.wire import Wire, only_one

How = Literal["double", "right", "hover"]


def bare_ref(ref: str) -> str:
    """Removes the brackets that models often send around a ref."""
    return ref.strip("[] ")


Ref = Annotated[str, AfterValidator(bare_ref)]


class _Action(Wire):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # Models often send a ref as a number.


class Click(_Action):
    """Click."""

    type: Literal["click"] = "click"
    ref: Ref
    how: How | None = None


class Drag(_Action):
    """Drag."""

    type: Literal["drag"] = "drag"
    ref: Ref
    to: Ref


class Type(_Action):
    """Replace all text, or only `old`."""

    type: Literal["type"] = "type"
    ref: Ref
    text: str
    old: str | None = None


class Select(_Action):
    """Choose."""

    type: Literal["select"] = "select"
    ref: Ref
    option: str


class Check(_Action):
    """Tick or untick."""

    type: Literal["check"] = "check"
    ref: Ref
    checked: bool = True


class Press(_Action):
    """Press a key."""

    type: Literal["press"] = "press"
    key: str
    ref: Ref | None = None


class Goto(_Action):
    """Open a URL or path."""

    type: Literal["goto"] = "goto"
    url: str


class Back(_Action):
    """Go back."""

    type: Literal["back"] = "back"


class AnswerDialog(_Action):
    """Answer a browser dialog."""

    type: Literal["dialog"] = "dialog"
    accept: bool
    text: str | None = None


class SwitchTab(_Action):
    """Switch tab."""

    type: Literal["tab"] = "tab"
    number: int


class More(_Action):
    """Read on."""

    type: Literal["more"] = "more"


class Find(_Action):
    """Search the page."""

    type: Literal["find"] = "find"
    text: str


class Upload(_Action):
    """Put one of the task's files in a file field."""

    type: Literal["upload"] = "upload"
    ref: Ref
    file: str


class Wait(_Action):
    """Wait."""

    type: Literal["wait"] = "wait"
    text: str | None = None
    seconds: float | None = Field(default=None, ge=0, le=15)
    """The action waits at most this long. With 0, the page is only read again."""


AnyAction = (
    Click
    | Type
    | Select
    | Check
    | Press
    | Goto
    | Back
    | AnswerDialog
    | SwitchTab
    | More
    | Find
    | Upload
    | Wait
    | Drag
)
Action = Annotated[AnyAction, Field(discriminator="type")]
ACTION: TypeAdapter[AnyAction] = TypeAdapter(Action)
ACTIONS: dict[str, type[BaseModel]] = {kind.model_fields["type"].default: kind for kind in get_args(AnyAction)}


_ON_A_CONTROL = ("click", "type", "select", "check", "upload", "drag")
_ARGUMENT_OF = {"goto": "url", "press": "key", "find": "text", "dialog": "accept", "tab": "number"}
_VERBS = (*_ON_A_CONTROL, *_ARGUMENT_OF, "back", "more", "wait")
_NEEDS = {"type": "text", "select": "option", "upload": "file", "drag": "to"}
_MAY_TAKE = {"check": "checked", "dialog": "text", "click": "how", "type": "old", "wait": "text"}


class Step(Wire):
    """Describes an action by the name of its control instead of a ref. Logins and solutions are made of steps."""

    click: str | None = None
    type: str | None = None
    select: str | None = None
    check: str | None = None
    upload: str | None = None
    drag: str | None = None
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
    how: How | None = None
    old: str | None = None
    """With `type`, this is the part of the field's text to replace."""
    to: str | None = None
    """With `drag`, this is the name of the control or area to drop on."""
    role: str | None = None
    row: str | None = None
    """This is a text of the control's table row, list item or card. Several texts are joined with " | "."""
    section: str | None = None
    """This is the heading, the legend or the dialog's title that the control stands under."""
    nth: NonNegativeInt | None = None
    """When several controls still have the name, this chooses one of them, counting from 0."""
    to_nth: NonNegativeInt | None = None
    """When several controls have the name in `to`, this chooses one of them, counting from 0."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        verb, _ = only_one(self, _VERBS)
        if verb in _NEEDS and getattr(self, _NEEDS[verb]) is None:
            raise ValueError(f"`{verb}` needs `{_NEEDS[verb]}`")
        takes = {_NEEDS.get(verb), _MAY_TAKE.get(verb)}
        if extra := set(self._arguments()) - takes:
            raise ValueError(f"`{verb}` takes no `{extra.pop()}`")
        if self.to_nth is not None and verb != "drag":
            raise ValueError(f"`{verb}` takes no `to_nth`")
        if verb not in _ON_A_CONTROL and (self.row is not None or self.section is not None):
            raise ValueError(f"`{verb}` names no control, so it takes no `row` or `section`")
        return self

    def _arguments(self) -> dict[str, Any]:
        return self.model_dump(
            include={"text", "option", "checked", "file", "how", "old", "to"}, exclude_none=True
        )

    @classmethod
    def describing(cls, action: AnyAction, elements: list[Element]) -> Self:
        """Returns the step that resolves to `action` on a page with these elements."""
        arguments = action.model_dump(exclude={"type", "ref", "seconds"}, exclude_none=True)
        if action.type not in _ON_A_CONTROL:
            return cls.model_validate(
                {action.type: arguments.pop(_ARGUMENT_OF.get(action.type, ""), True)} | arguments
            )
        if isinstance(action, Check) and action.checked:
            del arguments["checked"]
        address = address_of(_with_ref(getattr(action, "ref", ""), elements), action.type, elements)
        if isinstance(action, Drag):
            destination = address_of(_with_ref(action.to, elements), "drag", elements, by_name_alone=True)
            arguments["to"], arguments["to_nth"] = destination.name, destination.nth
        choosers = {"role": address.role, "row": address.row, "section": address.section, "nth": address.nth}
        return cls.model_validate({action.type: address.name} | choosers | arguments)

    def resolve(self, elements: list[Element]) -> AnyAction:
        """Returns the step's action on a page with these elements.

        Raises LookupError if the step names a control that is missing or ambiguous.
        """
        verb, value = only_one(self, _VERBS)
        arguments = self._arguments()
        if verb in _ARGUMENT_OF:
            arguments[_ARGUMENT_OF[verb]] = value
        elif verb in _ON_A_CONTROL:
            address = Address(value, self.role, self.row, self.section, self.nth)
            arguments["ref"] = address.find(verb, elements).ref
        if self.to is not None:
            arguments["to"] = Address(self.to, nth=self.to_nth).find(verb, elements).ref
        return ACTION.validate_python({"type": verb, **arguments})

    def can_resolve(self, elements: list[Element]) -> bool:
        try:
            self.resolve(elements)
        except LookupError:
            return False
        return True


class Gesture(Wire):
    """Describes one thing that a person did in their own browser while recording a task."""

    at: float
    page: str
    """This is the path of the page on which the person acted."""
    step: Step | None
    password: bool = False
    """This is true if the person typed a password. Its text is not kept."""
    may_be_needless: bool = False
    """This is true for a hover or a click in a field, which matters only if the next control is hidden without it."""


def _with_ref(ref: str, elements: list[Element]) -> Element:
    return next(each for each in elements if each.ref == ref)
