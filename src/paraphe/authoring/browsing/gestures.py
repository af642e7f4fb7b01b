"""Tidies what a person did in their own browser: it drops their login, and the gestures that say nothing more."""

from paraphe.authoring.exchanges import Exchange
from paraphe.contracts.actions import Gesture, Step
from paraphe.contracts.browser import Login


def password_of(login: Login | None) -> str | None:
    """Returns the last text that the login types, which is taken for its password."""
    return next((step.text for step in reversed(login.steps) if step.text), None) if login else None


def exchanges_after_login(exchanges: list[Exchange], login: Login | None) -> list[Exchange] | None:
    """Returns the exchanges after the first one that carries the password, or None if none does."""
    password = password_of(login)
    places = (place for place, exchange in enumerate(exchanges, 1) if password in exchange.sent_values)
    return next((exchanges[place:] for place in places), None)


def gestures_after_login(gestures: list[Gesture], login: Login | None) -> list[Gesture]:
    """Returns the gestures that follow the login, in order.

    A double click becomes one step, and of several `goto` steps in a row only the last is kept.
    """
    gestures = sorted(gestures, key=lambda gesture: gesture.at)
    secret = password_of(login)
    for gesture in gestures:
        # The password was typed in a field that showed its text.
        if secret and gesture.step and gesture.step.text == secret:
            gesture.step, gesture.password = None, True
    kept: list[Gesture] = []
    for gesture in gestures[_end_of_login(gestures, login) if login else 0 :]:
        step, last = gesture.step, kept[-1].step if kept else None
        if step and last and step.how == "double" and step.model_copy(update={"how": None}) == last:
            kept.pop()
        if step and step.goto is not None:
            while kept and kept[-1].step and kept[-1].step.goto is not None:
                kept.pop()
        kept.append(gesture)
    return kept


def _end_of_login(gestures: list[Gesture], login: Login) -> int:
    """Returns how many gestures belong to the login.

    It ends when its last form is submitted. Whatever the person does before that, such as ticking a box, is part of it.
    """
    first = next((gesture for gesture in gestures if gesture.password), None)
    if first is None:
        return 0
    # A password that is typed later, on another page, is a confirmation that the task itself asked for.
    end = max(place for place, each in enumerate(gestures, 1) if each.password and each.page == first.page)
    password_step = max(place for place, step in enumerate(login.steps) if step.text or not place)
    buttons = {step.click for step in login.steps if step.click}
    for _ in (step for step in login.steps[password_step:] if step.click or step.press):
        end += _up_to_submission(gestures[end:], buttons)
    return end


def _up_to_submission(gestures: list[Gesture], buttons: set[str]) -> int:
    """Returns how many gestures it takes to submit a form: up to Enter or one of `buttons`, or else the first click."""
    steps: list[tuple[int, Step]] = []
    for count, gesture in enumerate(gestures, 1):
        if gesture.page != gestures[0].page:
            break
        if gesture.step:
            steps.append((count, gesture.step))
    sure = [count for count, step in steps if step.press == "Enter" or step.click in buttons]
    clicks = [count for count, step in steps if step.click is not None]
    # The target may name no button. A single-page application then stays on one page, where Enter may come much later.
    is_soon = bool(sure) and sum(count < sure[0] for count in clicks) <= (1 if buttons else 0)
    return (sure if is_soon else clicks or [0])[0]
