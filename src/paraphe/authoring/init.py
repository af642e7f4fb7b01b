"""`paraphe init URL`: a target from the running application."""

import asyncio
import getpass
import os
import sys
from pathlib import Path

from paraphe.authoring import adopt, scaffold
from paraphe.authoring.browsing.login_form import Found, LoginFinder
from paraphe.authoring.yaml_editing import Inline, Variable, to_yaml
from paraphe.contracts.browser import Login, LoginStep, Policy, Rule
from paraphe.contracts.browser_client import BrowserSession
from paraphe.contracts.target import Site, Target
from paraphe.contracts.wire import origin_of
from paraphe.service.client import Client
from paraphe.service.errors import InputError, ParapheError
from paraphe.service.settings import Settings
from paraphe.workflows import connection
from paraphe.workflows.terminal import ask, say

TARGET = Path("target.yaml")
PASSWORD, DATABASE, TOTP_KEY = "APP_PASSWORD", "APP_DATABASE_URL", "APP_TOTP_KEY"
_HEADER = """\
# yaml-language-server: $schema=target.schema.json
# ${NAME} is a secret from your environment. `live` is for `paraphe run`, and `slots` are test copies.
"""


def run(url: str, user: str | None, yes: bool) -> int:
    if origin_of(url) is None:
        raise InputError(f"{url} is not an http(s) URL, such as http://127.0.0.1:3000/")
    if "@" in url.split("/")[2]:
        raise InputError("Give the URL without credentials. For HTTP Basic, see `basic_auth` in docs/tasks.md.")
    if TARGET.exists():
        raise InputError(
            f"Nothing was written, because {TARGET} exists. To go on: paraphe adopt {TARGET} --propose"
        )
    with connection.running_stack() as settings:
        found = asyncio.run(_find_login(settings, url, user))
        _write(url, found)
        missing = [name for name in _variables(found) if not os.environ.get(name)]
        if missing:
            say(f"Set {' and '.join(missing)}, then run: paraphe adopt {TARGET}")
            say(f"{DATABASE} is the test copy's database: postgresql://user:password@host:5432/name")
            return 0
        try:
            return adopt.run(str(TARGET), yes, remove=False, propose=True, settings=settings)
        except ParapheError as error:
            raise type(error)(f"{error}\nThen go on with: paraphe adopt {TARGET} --propose") from None


async def _find_login(settings: Settings, url: str, user: str | None) -> Found | None:
    site = Site(url=url)
    async with connection.client(settings, "browser") as browser:
        open_door = Target(live=site, policy=Policy(rules=[Rule(action="allow")]))
        session = await BrowserSession.open(browser, open_door.session(site, None))
        try:
            finder = LoginFinder(session)
            if not await finder.reach_form():
                await _explain_no_form(session)
                return None
            found = await finder.log_in(user or await _ask_for_user(), await _ask_for_password())
        finally:
            await session.close()
        if found.code_field is None:
            await _try_again(browser, site, found)
    return found


async def _explain_no_form(session: BrowserSession) -> None:
    page, log = session.start_page, await session.log(0)
    if left := next((each for each in log.events if (each.type, each.kind) == ("blocked", "navigation")), None):
        raise InputError(
            f"The application leads to {origin_of(left.url)}. If that is its address, give it to `paraphe init`. "
            "For single sign-on, run `paraphe init` with no URL, and see `origins` and `storage_state` in docs/tasks.md."
        )
    if page.tree.startswith("[HTTP "):
        raise InputError(f"{page.url} shows an error, and no login form:\n{page.tree[:300]}")
    say(
        f"{page.url} shows no login form. If it needs none, give the target a `marker` (docs/tasks.md).",
        "yellow",
    )


async def _ask_for_user() -> str:
    if user := os.environ.get("APP_USER") or await ask("The user that the agent logs in as: "):
        return user
    raise InputError("The application asks for a login: give --user.")


async def _ask_for_password() -> str:
    if password := os.environ.get(PASSWORD):
        return password
    password = getpass.getpass("Its password: ") if sys.stdin.isatty() else await ask("", echo=False) or ""
    if not password:
        raise InputError(f"The application asks for a password: set {PASSWORD}.")
    return password


async def _try_again(browser: Client, site: Site, found: Found) -> None:
    """As a trial will do it: from the steps alone."""
    login = Login(steps=[LoginStep.model_validate(step.model_dump()) for step in found.steps])
    await (await BrowserSession.open(browser, Target(live=site, login=login).session(site, None))).close()


def _variables(found: Found | None) -> list[str]:
    if found is None:
        return [DATABASE]
    return [PASSWORD, DATABASE, TOTP_KEY] if found.code_field else [PASSWORD, DATABASE]


def _write(url: str, found: Found | None) -> None:
    target: dict[str, object] = {"live": url, "slots": [Inline(url=url, database=_secret(DATABASE))]}
    if found:
        steps = [Inline(step.model_dump(exclude_none=True)) for step in found.steps]
        steps[found.password_step]["text"] = _secret(PASSWORD)
        if found.code_field:
            steps += [Inline(type=found.code_field, totp=_secret(TOTP_KEY)), Inline(press="Enter")]
            say(
                f"The application then asks for {found.code_field!r}. That step is written, and was not tried.",
                "yellow",
            )
        target["login"] = {"steps": steps}
    TARGET.write_text(_HEADER + to_yaml(target), encoding="utf-8")
    TARGET.with_suffix(".schema.json").write_text(scaffold.schema("target"), encoding="utf-8")
    say(f"{'Logged in. ' if found and not found.code_field else ''}Wrote {TARGET}.", "green")


def _secret(name: str) -> Variable:
    return Variable(f"${{{name}}}")
