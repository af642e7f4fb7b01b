"""Carries out one action in the current tab."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from playwright.async_api import Error

from paraphe.browser.gate.changes import Trigger
from paraphe.browser.gate.gate import Gate
from paraphe.browser.page import choices, controls, form, mouse, scripts
from paraphe.browser.page.activity import PAGE_LIMIT, Activity
from paraphe.browser.page.errors import ActionError, explain
from paraphe.browser.page.keyboard import texts
from paraphe.browser.page.keyboard.typist import NotKeptError, Typist
from paraphe.browser.page.locating import Located, locate
from paraphe.browser.page.observer import Observer
from paraphe.browser.page.snapshot import Control
from paraphe.browser.page.tabs import DOWNLOAD, Tabs
from paraphe.contracts import actions
from paraphe.contracts.browser import SessionRequest
from paraphe.contracts.wire import origin_of

_ControlAction = actions.Click | actions.Type | actions.Select | actions.Check | actions.Press | actions.Upload
_IN_PAGE_SCHEMES = re.compile(r"(https?|javascript|blob|data):")
_OUR_REF = "el => window[Symbol.for('paraphe.refs')].known.get(el)?.ref"


class Reload(actions.Goto):
    """Loads an address anew, even if only its fragment differs from the current one. No model is offered it."""


class Driver:
    """Sends each kind of action to the code that carries it out, and tells the gate what triggered it."""

    def __init__(
        self, tabs: Tabs, activity: Activity, observer: Observer, gate: Gate, request: SessionRequest
    ) -> None:
        self._tabs, self._activity, self._observer, self._gate = tabs, activity, observer, gate
        self._request, self._typist = request, Typist()
        self.remarks: list[str] = []
        """These sentences tell the model what the latest action did besides what was asked."""

    async def perform(self, action: actions.AnyAction) -> None:
        """Carries out an action. Raises ActionError if it could not be carried out."""
        self._activity.new_action()
        self.remarks = []
        leaves_file = self._observer.shows_file
        self._observer.begin_action(only_reads=isinstance(action, actions.More | actions.Find))
        if not isinstance(action, actions.AnswerDialog | actions.Wait):
            self._gate.trigger = Trigger(page=self._observer.url)
        match action:
            case actions.Goto():
                await self._goto(action.url, anew=isinstance(action, Reload))
            case actions.Back() if leaves_file:
                pass
            case actions.Back():
                await self._back()
            case actions.AnswerDialog():
                await self._answer_dialog(action)
            case actions.SwitchTab():
                if not 1 <= action.number <= len(self._tabs.pages):
                    raise ActionError(f"The tabs go from 1 to {len(self._tabs.pages)}.")
                self._tabs.current = self._tabs.pages[action.number - 1]
            case actions.More():
                await self._observer.next_part()
            case actions.Find():
                await self._observer.find(action.text)
            case actions.Wait():
                await self._observer.wait(action.text, action.seconds)
            case actions.Click() if action.ref in self._observer.files:
                await self._observer.open_file(action.ref)
            case actions.Drag():
                await self._drag(action)
            case actions.Press(ref=None):
                await self._typist.give_focus_back()
                await form.note_key(self._gate, action, self._tabs.current)
                with suppress(Error):  # The page may be navigating away.
                    await scripts.call(self._tabs.current.main_frame, "begin")
                try:
                    await self._tabs.current.keyboard.press(action.key)
                except Error as error:
                    raise ActionError(f"There is no key {action.key!r}.") from error
            case _:
                await self._operate(action)

    async def _operate(self, action: _ControlAction) -> None:
        target = await self._reach(action)
        match action:
            case actions.Type():
                await self._type(action, target)
            case actions.Select():
                choice = choices.find_choice(target, action.option)
                form.note_control(self._gate, action, target, choice)
                self.remarks += await choices.choose(target, choice)
            case _:
                form.note_control(self._gate, action, target)
                if self._may_follow_link(action, target):
                    await controls.operate(action, target, self._request.files)

    async def _reach(self, action: _ControlAction) -> Located:
        """Finds an action's control, once the field that was being typed in has been left and checked."""
        control = await self._control(action.ref)
        only_looks = isinstance(action, actions.Click) and action.how == "hover"
        if "disabled" in control.states and not only_looks:
            raise ActionError("That control is disabled.")
        with_aim = isinstance(action, actions.Click | actions.Check)
        target = await locate(control, with_aim)
        if only_looks:
            return target
        if self._typist.has_open_entry_before(target):
            form.note_action(self._gate, action, target)
            self.remarks += await self._typist.close_entry(target)
            target = await locate(control, with_aim)
        self._typist.forget()
        return target

    async def _type(self, action: actions.Type, target: Located) -> None:
        # The gate describes a write by each field's whole text, even if only a part of it was replaced.
        whole = await texts.as_whole(target, action)
        form.note_control(self._gate, whole, target)
        try:
            self.remarks += await self._typist.type(target, action, whole.text)
        except NotKeptError as error:
            form.note_other_text(self._gate, error.held)
            raise

    def _may_follow_link(self, action: _ControlAction, target: Located) -> bool:
        """Returns whether an action may go ahead, which a click on a link such as `mailto:` may not.

        If the link saves a file, the session is told to wait for that download.
        """
        link = target.facts["link"]
        if not (link and isinstance(action, actions.Click) and action.how in (None, "double")):
            return True
        if not _IN_PAGE_SCHEMES.match(link):
            self._block(link, "only http(s) is allowed")
            return False
        if target.facts["download"]:
            self._activity.begin(DOWNLOAD)
            self._activity.navigations.add(link)
        return True

    async def _drag(self, action: actions.Drag) -> None:
        destination = await locate(await self._control(action.to))
        source = await locate(await self._control(action.ref))
        form.note_control(self._gate, action, source)
        try:
            await mouse.drag(source, destination)
        except Error as error:
            raise explain(error) from error

    async def _control(self, ref: str | None) -> Control:
        control = self._observer.control(str(ref)) or await self._control_of_raw_tree(str(ref))
        if control is None:
            raise ActionError(f"The page has no ref {ref!r}. Use a ref from the latest page.")
        return control

    async def _control_of_raw_tree(self, ref: str) -> Control | None:
        """Returns the control that a ref of Playwright's own snapshot stands for, or None."""
        if not re.fullmatch(r"(f\d+)?e\d+", ref):
            return None
        try:
            ours = await self._tabs.current.get_by_ref(ref).evaluate(_OUR_REF, timeout=500)
        except Error:
            return None
        return self._observer.snapshot.controls.get(str(ours))

    async def _goto(self, address: str, anew: bool) -> None:
        try:
            url = urljoin(self._tabs.current.url, address.strip())
        except ValueError as error:
            raise ActionError("That is not a URL.") from error
        if origin_of(url) is None:
            return self._block(url, "only http(s) is allowed")
        # The gate would block it too, but Chromium turns down some ports before the gate can say so.
        if origin_of(url) not in self._request.allowed_origins:
            return self._block(url, "its origin is not allowed")
        self._gate.trigger.control = "goto"
        await self._tabs.replace_if_stuck()
        try:
            is_loaded = await self._tabs.current.goto(url, wait_until="commit", timeout=0) is not None
            if anew and not is_loaded:
                await self._tabs.current.reload(wait_until="commit", timeout=0)
        except Error as error:
            # A refusal by the gate and a download both raise such an error, and have their own events.
            if "ERR_ABORTED" not in error.message and "Download is starting" not in error.message:
                raise ActionError(f"The page did not open: {error.message.splitlines()[0]}") from error
        return None

    async def _back(self) -> None:
        if not await self._tabs.has_history():
            raise ActionError(
                "There is no earlier page." + " Use tab to leave this one." * (len(self._tabs.pages) > 1)
            )
        with suppress(Error):  # Whatever the gate did is reported by its own events.
            await self._tabs.current.go_back(wait_until="commit", timeout=PAGE_LIMIT * 1000)

    async def _answer_dialog(self, action: actions.AnswerDialog) -> None:
        dialog, self._tabs.dialog = self._tabs.dialog, None
        if dialog is None:
            raise ActionError("No browser dialog is open. A dialog inside the page has its own buttons.")
        await (dialog.accept(action.text) if action.accept else dialog.dismiss())

    def _block(self, url: str, reason: str) -> None:
        self._gate.note("blocked", "navigation", "GET", url, f"blocked, {reason}")
