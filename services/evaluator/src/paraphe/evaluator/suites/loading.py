"""Loads a suite with its target and everything that they refer to."""

import hashlib
import json
import posixpath
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from psycopg.conninfo import conninfo_to_dict
from pydantic import ValidationError

from paraphe.contracts.agent import LiveApplication
from paraphe.contracts.browser import Login, SessionRequest
from paraphe.contracts.target import Site, Target
from paraphe.evaluator.suites.cases import Case, expand
from paraphe.evaluator.suites.sources import Packaged, Source, bundled
from paraphe.evaluator.suites.suite import Suite
from paraphe.evaluator.suites.yaml_reading import Document
from paraphe.rows.operation_changes import read_change
from paraphe.service.errors import InputError
from paraphe.service.secrets import SHORTEST_SECRET, is_secret_name, is_token_like, secrets_in_environment
from paraphe.service.settings import Settings

_WITNESS = ("live", "database")
_FOR_TRIALS_ONLY = [("slots",), ("copies",), ("after_reset",), ("marker",), ("mistakes",)]
_SHELL_COMMANDS = [("copies", "command")]
# These keys change neither what a model is asked, nor how it is judged.
_NOT_HASHED: dict[str, Any] = {
    "tasks": {"__all__": {"solution": {"mandate"}, "kind": True}},
    **dict.fromkeys(("worst_case", "handover", "volumes"), True),
}


@dataclass(frozen=True)
class Application:
    """Holds a loaded target, with the name or the path that it was loaded by."""

    name: str
    target: Target
    state: dict[str, Any] | None
    """This is the browser's storage state, if the target gives one."""
    variables: dict[str, str] = field(default_factory=dict, repr=False)
    """These are the secret variables that had been read once the target was loaded, by name."""
    has_witness: bool = False

    @property
    def live(self) -> LiveApplication:
        """Returns what the agent needs to work on the real application."""
        site = self.target.live
        return LiveApplication(
            **dict(self.session(site)), database=site and site.database, jobs=self.target.jobs
        )

    @property
    def is_guarded_in_trials(self) -> bool:
        """Returns whether a trial's witness stops stale forms, which it does only where live work would."""
        return self.has_witness and self.target.live is not None and self.target.live.guards_trials

    @property
    def secrets(self) -> set[str]:
        """Returns the secret variables' values, and the target's credentials even where no variable gives them."""
        target = self.target
        found = {*self.variables.values(), *_credentials_of(target.login)}
        for site in filter(None, [target.live, *target.slots]):
            found |= secrets_in_environment(
                {name: value.rpartition(" ")[2] for name, value in site.headers.items()}
            )
            if site.basic_auth:
                found.add(site.basic_auth.password)
        found |= {str(conninfo_to_dict(slot.database).get("password", "")) for slot in target.slots}
        for cookie in (self.state or {}).get("cookies") or ():
            if isinstance(cookie, dict) and is_token_like(value := str(cookie.get("value"))):
                found.add(value)
        return found - {""}

    @property
    def login_names(self) -> set[str]:
        """Returns what the login types apart from its credentials, such as the user's name, which rows may hold as data."""
        login = self.target.login
        typed = {step.text for step in login.steps if step.text} if login else set()
        return typed - set(_credentials_of(login))

    def session(self, site: Site | None) -> SessionRequest:
        return self.target.session(site, self.state)


@dataclass(frozen=True)
class Loaded:
    """Holds a suite with its target, its cases and the files that they refer to."""

    suite: Suite
    application: Application
    cases: dict[str, Case]
    uploads: dict[str, bytes]
    secrets: set[str]
    """Reports mask these values, which are the suite's secret variables and the target's credentials."""
    hash: str
    """Two suites have the same hash if they ask and judge the same things."""
    recordings: dict[str, str]
    """These are the texts of the tasks' recordings, by their paths."""
    on_copies: dict[str, Application] = field(default_factory=dict)
    """If the target's text names its database, this is the target as it reads on each copy, by the slot's name."""

    def on_slot(self, name: str) -> "Loaded":
        """Returns the suite as a trial on that slot plays it."""
        return replace(self, application=self.on_copies.get(name, self.application))


def _credentials_of(login: Login | None) -> list[str]:
    """Returns a login's passwords and authenticator keys. If no field is named like a password, the last text is one."""
    steps = login.steps if login else []
    texts = [step.text for step in steps if step.text]
    passwords = [step.text for step in steps if step.text and is_secret_name(step.type or "")]
    return [*(passwords or texts[-1:]), *(step.totp for step in steps if step.totp)]


def _beside(name: str, other: str) -> str:
    """Returns the path of `other`, which starts from the folder of the file `name`."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), other))


def load_target(name: str, source: Source, settings: Settings | None, live: bool = False) -> Application:
    """Loads a target by its bundled name or its path: for `live` work without its slots, or else without its witness.

    Without `settings`, a bundled target gets made-up addresses, and can only be checked.
    """
    if name in bundled("targets"):
        source = Packaged(settings)
    document = Document(name, source.variable, _FOR_TRIALS_ONLY if live else [_WITNESS], _SHELL_COMMANDS)
    target = document.read(source.text(name, "target"), Target)
    _check_changes(target, document)
    state = None
    if target.storage_state:
        try:
            state = dict(json.loads(source.text(_beside(name, target.storage_state))))
        except (ValueError, TypeError, RecursionError) as error:
            raise document.fault(("storage_state",), f"not a JSON object: {error}") from None
    return Application(name, target, state, dict(source.secrets), document.has(_WITNESS))


def _check_changes(target: Target, document: Document) -> None:
    """Raises InputError if an entry of an operation's `changes` is not written as a task's would be."""
    for name, spec in target.operations.items():
        for place, entry in enumerate(spec.changes):
            try:
                read_change(entry)
            except ValidationError as error:
                cause = error.errors()[0]["msg"].removeprefix("Value error, ")
                raise document.fault(("operations", name, "changes", place), cause) from None


def load_suite(name: str, source: Source, settings: Settings | None) -> Loaded:
    own = Packaged(settings) if name in bundled("suites") else source
    document, text = Document(name, own.variable), own.text(name, "suite")
    suite = document.read(text, Suite)
    cases = expand(suite, document)
    target_name = suite.target if suite.target in bundled("targets") else _beside(name, suite.target)
    application = load_target(target_name, source, settings)
    if not application.target.slots:
        raise InputError(f"{target_name} has no `slots`: a suite needs a test copy to play on.", "suite")
    uploads = {file: source.attachment(_beside(name, file)) for task in suite.tasks for file in task.files}
    # The hash covers what decides a verdict. Secrets, the file's layout and its comments do not count.
    meaning = _without_secrets(name, text, own) if source.secrets else suite
    digest = hashlib.sha256(meaning.model_dump_json(exclude_unset=True, exclude=_NOT_HASHED).encode())
    digest.update(
        application.target.model_dump_json(
            include={"ignore", "history", "leave_out", "policy"}, exclude_unset=True
        ).encode()
    )
    for content in uploads.values():
        digest.update(content)
    recordings = {}
    for file in filter(None, (task.recording for task in suite.tasks)):
        with suppress(InputError):  # only a check needs it, and says so if it is missing
            recordings[file] = source.text(_beside(name, file))
    secrets = application.secrets | set(source.secrets.values())
    return Loaded(suite, application, cases, uploads, secrets, digest.hexdigest()[:16], recordings)


def _without_secrets(name: str, text: str, source: Source) -> Suite:
    """Reads the suite with each secret's name in place of its value.

    A value that is too short to be masked is no secret.
    """

    def value(variable: str, default: str | None) -> str | None:
        found = source.variable(variable, default)
        return variable if default is None and len(found or "") >= SHORTEST_SECRET else found

    return Document(name, value).read(text, Suite)
