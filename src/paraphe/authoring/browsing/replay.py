"""Replays in the agent's browser what a person did in their own, to get steps that a script can follow."""

from urllib.parse import urlsplit

from paraphe.authoring.browsing.slot_session import SlotSession
from paraphe.contracts.actions import Gesture, Step
from paraphe.contracts.browser import Held, Login

_MOST_PARTS = 5


def password_of(login: Login | None) -> str | None:
    """Returns the last text that the login types, which is taken for its password."""
    return next((step.text for step in reversed(login.steps) if step.text), None) if login else None


def after_login(gestures: list[Gesture], login: Login | None) -> list[Gesture]:
    """Returns the gestures that follow the login, in order.

    A double click becomes one step, and of several `goto` steps in a row only the last is kept.
    """
    gestures = sorted(gestures, key=lambda gesture: gesture.at)
    secret = password_of(login)
    for gesture in gestures:
        # The password was typed in a field that showed its text.
        if secret and gesture.step and gesture.step.text == secret:
            gesture.step, gesture.password = None, True
    first = next((gesture for gesture in gestures if gesture.password), None)
    # A password that is typed later, on another page, is a confirmation that the task itself asked for.
    passwords = [
        place for place, each in enumerate(gestures) if first and each.password and each.page == first.page
    ]
    if login and passwords:
        typed = sum(bool(step.totp) for step in login.steps)
        gestures = gestures[passwords[-1] + 2 + 2 * typed :]  # Each field is followed by a click or by Enter.
    kept: list[Gesture] = []
    for gesture in gestures:
        step, last = gesture.step, kept[-1].step if kept else None
        if step and last and step.how == "double" and step.model_copy(update={"how": None}) == last:
            kept.pop()
        if step and step.goto is not None:
            while kept and kept[-1].step and kept[-1].step.goto is not None:
                kept.pop()
        kept.append(gesture)
    return kept


async def replay(session: SlotSession, gestures: list[Gesture]) -> tuple[list[Step], bool]:
    """Plays the gestures until one fails. Returns the steps that were played, and whether none failed."""
    player = _Player(session)
    await session.settle(_release)
    for gesture, following in zip(gestures, [*gestures[1:], None], strict=False):
        step = gesture.step
        is_needless = (
            gesture.may_be_needless and following and following.step and player.can_play(following.step)
        )
        if step is None or is_needless or step.goto == path_of(session.page.url):
            continue
        if not await player.find_and_play(step, gesture.page) and not gesture.may_be_needless:
            return player.steps, False
    return player.steps, True


def path_of(url: str) -> str:
    return urlsplit(url)._replace(scheme="", netloc="").geturl() or "/"


def path_that_reloads(start_url: str, turn: int = 1) -> str:
    """Returns a path that loads the start page again.

    Going to a fragment of the current page would load nothing, so a URL with a fragment gets a query parameter too.
    """
    parts = urlsplit(start_url)
    query = "&".join(filter(None, [parts.query, f"again={turn}"])) if parts.fragment else parts.query
    return path_of(parts._replace(query=query).geturl())


async def _release(_: Held) -> bool:
    return True


class _Player:
    """Plays steps in a session, and keeps those that succeed."""

    def __init__(self, session: SlotSession) -> None:
        self._session = session
        self.steps: list[Step] = []

    def can_play(self, step: Step) -> bool:
        return step.can_resolve(self._session.page.elements)

    async def find_and_play(self, step: Step, page: str) -> bool:
        """Plays a step, and returns whether it succeeded.

        If its control is missing, this first waits for the page to load, then opens the page that the person was on,
        then reads further down.
        """
        if not self.can_play(step) and self._session.page.is_loading:
            await self._play(Step(wait=True), keep=False)
        if not self.can_play(step) and _without_fragment(page) != _without_fragment(
            path_of(self._session.page.url)
        ):
            await self._play(Step(goto=page))
        for _ in range(_MOST_PARTS):
            if self.can_play(step) or not self._session.page.has_more:
                break
            await self._play(Step(more=True))
        # In a window of another size, a control may appear a different number of times, so the step is tried with and
        # without `nth`.
        spellings = (step, step.model_copy(update={"nth": None if step.nth is not None else 0}))
        playable = next(filter(self.can_play, spellings), None)
        return playable is not None and await self._play(playable)

    async def _play(self, step: Step, keep: bool = True) -> bool:
        result = await self._session.act(step.resolve(self._session.page.elements), _release)
        if result.outcome == "done" and keep:
            self.steps.append(step)
        return result.outcome == "done"


def _without_fragment(path: str) -> str:
    return path.partition("#")[0]
