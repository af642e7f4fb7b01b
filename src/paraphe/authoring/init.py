"""Writes a target file from a running application: finds its login, then adopts its database."""

import asyncio
import os
from pathlib import Path

from paraphe.authoring import adopt, scaffold, target_updates
from paraphe.authoring.browsing.login_form import FoundLogin, LoginFinder
from paraphe.authoring.context import AuthoringContext
from paraphe.authoring.yaml_editing import Inline, Variable, to_yaml
from paraphe.contracts.browser import Login, LoginStep, Policy, Rule
from paraphe.contracts.browser_client import BrowserSession
from paraphe.contracts.target import Site, Target
from paraphe.contracts.wire import origin_of
from paraphe.service.client import Client
from paraphe.service.errors import InputError, ParapheError
from paraphe.service.files import replace_files
from paraphe.service.settings import Settings
from paraphe.workflows import connection
from paraphe.workflows.dialogue import Dialogue

TARGET = Path("target.yaml")
PASSWORD, DATABASE, TOTP_KEY = "APP_PASSWORD", "APP_DATABASE_URL", "APP_TOTP_KEY"
_HEADER = """\
# yaml-language-server: $schema=target.schema.json
# ${NAME} is a secret from your environment. `live` is for `paraphe run`, and `slots` are test copies.
"""


def init_from_url(url: str, user: str | None, yes: bool, dialogue: Dialogue) -> bool:
    """Writes target.yaml in the current folder, and adopts its database if the environment names one.

    Returns False if the user declines the adoption.
    """
    if origin_of(url) is None:
        raise InputError(f"{url} is not an http(s) URL, such as http://127.0.0.1:3000/")
    if "@" in url.split("/")[2]:
        raise InputError("Give the URL without credentials. For HTTP Basic, see `basic_auth` in docs/tasks.md.")
    if TARGET.exists():
        raise InputError(
            f"Nothing was written, because {TARGET} exists. To go on: paraphe adopt {TARGET} --propose"
        )
    with connection.running_stack(dialogue) as settings:
        return asyncio.run(_init(AuthoringContext(settings, dialogue), url, user, yes))


async def _init(context: AuthoringContext, url: str, user: str | None, yes: bool) -> bool:
    dialogue = context.dialogue
    found = await _find_login(context.settings, url, user, dialogue)
    _write_target(url, found, dialogue)
    if missing := [name for name in _needed_variables(found) if not os.environ.get(name)]:
        dialogue.say(f"Set {' and '.join(missing)}, then run: paraphe adopt {TARGET}")
        dialogue.say(f"{DATABASE} is the test copy's database: postgresql://user:password@host:5432/name")
        return True
    try:
        if not await adopt.adopt_slots(context.load_target(str(TARGET)).target.slots, yes, dialogue):
            return False
        await target_updates.propose_from_a_tour(context, str(TARGET), yes)
    except ParapheError as error:
        error.args = (f"{error}\nThen go on with: paraphe adopt {TARGET} --propose",)
        raise
    return True


async def _find_login(settings: Settings, url: str, user: str | None, dialogue: Dialogue) -> FoundLogin | None:
    """Logs in to the application, and returns the steps that did it. Returns None if it shows no login form."""
    site = Site(url=url)
    async with connection.client(settings, "browser") as browser:
        allows_all = Target(live=site, policy=Policy(rules=[Rule(action="allow")]))
        session = await BrowserSession.open(browser, allows_all.session(site, None))
        try:
            finder = LoginFinder(session)
            if not await finder.reach_form():
                await _explain_no_form(session, dialogue)
                return None
            found = await finder.log_in(
                user or await _ask_for_user(dialogue), await _ask_for_password(dialogue)
            )
        finally:
            await session.close()
        if found.code_field is None:
            await _check_login_steps(browser, site, found)
    return found


async def _explain_no_form(session: BrowserSession, dialogue: Dialogue) -> None:
    """Raises InputError if a redirect or an error page hides the login form. Otherwise it only warns."""
    page, log = session.start_page, await session.log(0)
    if left := next((each for each in log.events if (each.type, each.kind) == ("blocked", "navigation")), None):
        raise InputError(
            f"The application leads to {origin_of(left.url)}. If that is its address, give it to `paraphe init`. "
            "For single sign-on, run `paraphe init` with no URL, and see `origins` and `storage_state` in docs/tasks.md."
        )
    if page.error_status is not None:
        raise InputError(f"{page.url} shows an error, and no login form:\n{page.tree[:300]}")
    dialogue.say(
        f"{page.url} shows no login form. If it needs none, give the target a `marker` (docs/tasks.md).",
        "warning",
    )


async def _ask_for_user(dialogue: Dialogue) -> str:
    if user := os.environ.get("APP_USER") or await dialogue.ask("The user that the agent logs in as: "):
        return user
    raise InputError("The application asks for a login: give --user.")


async def _ask_for_password(dialogue: Dialogue) -> str:
    password = os.environ.get(PASSWORD) or await dialogue.ask_secret("Its password: ")
    if not password:
        raise InputError(f"The application asks for a password: set {PASSWORD}.")
    return password


async def _check_login_steps(browser: Client, site: Site, found: FoundLogin) -> None:
    """Logs in from the steps alone, in a new session, as a trial will. Raises an error if that fails."""
    login = Login(steps=[LoginStep.model_validate(step.model_dump()) for step in found.steps])
    await (await BrowserSession.open(browser, Target(live=site, login=login).session(site, None))).close()


def _needed_variables(found: FoundLogin | None) -> list[str]:
    """Returns the environment variables that the written target refers to."""
    if found is None:
        return [DATABASE]
    return [PASSWORD, DATABASE, TOTP_KEY] if found.code_field else [PASSWORD, DATABASE]


def _write_target(url: str, found: FoundLogin | None, dialogue: Dialogue) -> None:
    target: dict[str, object] = {"live": url, "slots": [Inline(url=url, database=_reference_to(DATABASE))]}
    if found:
        steps = [Inline(step.model_dump(exclude_none=True)) for step in found.steps]
        steps[found.password_step]["text"] = _reference_to(PASSWORD)
        if found.code_field:
            steps += [Inline(type=found.code_field, totp=_reference_to(TOTP_KEY)), Inline(press="Enter")]
            dialogue.say(
                f"The application then asks for {found.code_field!r}. That step is written, and was not tried.",
                "warning",
            )
        target["login"] = {"steps": steps}
    replace_files(
        {TARGET.with_suffix(".schema.json"): scaffold.schema("target"), TARGET: _HEADER + to_yaml(target)}
    )
    dialogue.say(f"{'Logged in. ' if found and not found.code_field else ''}Wrote {TARGET}.", "success")


def _reference_to(name: str) -> Variable:
    return Variable(f"${{{name}}}")
