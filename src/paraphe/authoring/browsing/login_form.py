"""Finds an application's login form, on one screen or two, by filling it in."""

import re
from dataclasses import dataclass

from paraphe.contracts.actions import AnyAction, Click, Element, Press, Step, Type, Wait
from paraphe.contracts.browser import Observation
from paraphe.contracts.browser_client import BrowserSession
from paraphe.service.errors import InputError

_USER = re.compile(
    r"user|login|e-?mail|identifi|utilisateur|courriel|account|compte|benutzer|usuario|name|nom", re.I
)
_NOT_USER = re.compile(r"search|recherch|database|base de|such|filter|jump", re.I)
_LOGS_IN = re.compile(r"(log|sign).?(in|on)\b|connex|connect|anmeld|acced|entrar|identifier", re.I)
_GOES_ON = re.compile(r"^(ok|next|continue|submit|enter|suivant|continuer|valider|envoyer|weiter)\b", re.I)
_ELSEWHERE = re.compile(r"\b(with|avec|mit|sso|passkey|forgot|lost|oubli|cancel|annuler)", re.I)
_SECOND_FACTOR = re.compile(r"\b(code|otp|token|2fa)\b", re.I)
_PATIENCE = 5


@dataclass
class FoundLogin:
    """Holds a login that worked: its steps, and the page that it led to."""

    steps: list[Step]
    password_step: int
    """This is the index of the step that types the password, whose text must not be written to any file."""
    landing: Observation

    @property
    def code_field(self) -> str | None:
        """Returns the name of the field that asks for a one-time code, if the login led to one."""
        fields = [each for each in self.landing.elements if each.role in ("textbox", "spinbutton")]
        return fields[0].name if len(fields) == 1 and _SECOND_FACTOR.search(fields[0].name) else None


class LoginFinder:
    """Fills in a login form and records the steps.

    Its session must allow every write, which is safe because it submits nothing but that form.
    """

    def __init__(self, session: BrowserSession) -> None:
        self._session, self._page = session, session.start_page
        self._steps: list[Step] = []

    async def reach_form(self) -> bool:
        """Goes to the login form, through a link if need be. Returns False if no form is found."""
        if not self._has_form():
            await self._act(Wait(seconds=2), keep=False)  # A single-page application draws its form late.
        link = next(
            (each for each in self._page.elements if each.role != "textbox" and _LOGS_IN.search(each.name)),
            None,
        )
        if not self._has_form() and link:
            await self._act(Click(ref=link.ref))
        return self._has_form()

    async def log_in(self, user: str, password: str) -> FoundLogin:
        """Types the user's name and the password, and submits them. Raises InputError if the login fails."""
        if field := self._user_field():
            await self._act(Type(ref=field.ref, text=user))
            if not self._page.password_field:
                await self._submit(self._user_field() or field)
        if not self._page.password_field:
            await self._act(Wait(seconds=_PATIENCE), keep=False)
        if (field := self._page.password_field) is None:
            raise InputError(f"No password was asked for after the user's name. {self._describe()}")
        password_step = len(self._steps)
        await self._act(Type(ref=field.ref, text=password))
        await self._submit(self._page.password_field or field)
        if self._has_form():
            await self._act(Wait(seconds=_PATIENCE), keep=False)
        if self._has_form():
            raise InputError(
                f"The login as {user!r} failed: check the name and the password. {self._describe()}"
            )
        return FoundLogin(self._steps, password_step, self._page)

    def _has_form(self) -> bool:
        """Returns whether the page asks for a password, or looks like a first screen that asks for the user's name."""
        has_button = any(each.role == "button" and _is_submit(each) for each in self._page.elements)
        field = self._user_field()
        fields = [each for each in self._page.elements if each.role == "textbox"]
        is_first_screen = field and _USER.search(field.name) and has_button and len(fields) <= 2
        return bool(self._page.password_field or is_first_screen)

    def _user_field(self) -> Element | None:
        """Returns the last field above the password that is named like a user's, or else the last text field there."""
        password, above = self._page.password_field, []
        for each in self._page.elements:
            if each == password:
                break
            if each.role in ("textbox", "combobox") and not _NOT_USER.search(each.name):
                above.append(each)
        named = [each for each in above if _USER.search(each.name)]
        plain = [each for each in above if each.role == "textbox"]
        return next(reversed(named or plain), None)

    async def _submit(self, field: Element) -> None:
        """Clicks the first submit button after the field, or presses Enter if there is none."""
        elements = self._page.elements
        refs = [each.ref for each in elements]
        below = elements[refs.index(field.ref) + 1 :] if field.ref in refs else []
        button = next((each for each in below if each.role == "button" and _is_submit(each)), None)
        await self._act(Click(ref=button.ref) if button else Press(key="Enter"))

    async def _act(self, action: AnyAction, keep: bool = True) -> None:
        """Runs an action, and records it as a step of the login unless `keep` is false."""
        if keep:
            self._steps.append(Step.describing(action, self._page.elements))
        result = await self._session.act(action)
        if result.outcome != "done":
            raise InputError(f"The login could not be tried. {result.message}")
        self._page = result.observation

    def _describe(self) -> str:
        return f"The page says:\n{self._page.tree[:600]}"


def _is_submit(button: Element) -> bool:
    return bool(_LOGS_IN.search(button.name) or _GOES_ON.search(button.name)) and not _ELSEWHERE.search(
        button.name
    )
