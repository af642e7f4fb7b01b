"""Reads suite and target files from the package, from a request, or from the caller's disk."""

import os
from operator import not_
from pathlib import Path

from pydantic import Base64Bytes, Field

from paraphe.contracts.copies import Copy
from paraphe.contracts.wire import Wire, suggest
from paraphe.evaluator.suites.yaml_reading import decode
from paraphe.service.errors import InputError
from paraphe.service.settings import SLOT_DATABASES, Settings

BUNDLED = Path(__file__).parent.with_name("bundled")


def bundled(kind: str) -> list[str]:
    """Returns the names of the bundled "suites" or "targets"."""
    return sorted(path.stem for path in (BUNDLED / kind).glob("*.yaml"))


class Bundle(Wire):
    """Holds the caller's own files and variables. The evaluator never reads its disk or its environment for them."""

    files: dict[str, str] = Field(default={}, repr=False)
    """These are the suite and target files, by the paths that refer to them."""
    attachments: dict[str, Base64Bytes] = Field(default={}, repr=False)
    """These are the files that tasks upload."""
    variables: dict[str, str] = Field(default={}, repr=False)
    """These are the values of each `${NAME}`."""
    copies: list[Copy] = Field(default=[], max_length=1000, exclude_if=not_)
    """The caller has started these copies of the target's first slot. The trials play on them, and on no listed slot."""


class Source:
    """Gives the files and the variables of a bundle, and notes the secrets that were asked for."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.secrets: dict[str, str] = {}
        """It maps the name of each secret variable that was read to its value."""

    def text(self, name: str, kind: str = "") -> str:
        if name not in self.bundle.files:
            known = [*(bundled(f"{kind}s") if kind else ()), *self.bundle.files]
            raise InputError(
                f"No {kind or 'file'} {name!r} is bundled or sent in `files`. {suggest(name, known)}", "suite"
            )
        return self.bundle.files[name].lstrip("\ufeff")

    def attachment(self, name: str) -> bytes:
        if name not in self.bundle.attachments:
            raise InputError(f"The file {name!r} was not sent in `attachments`.", "attachments")
        return self.bundle.attachments[name]

    def variable(self, name: str, default: str | None) -> str | None:
        """Returns a variable's value, or its default. A variable with no default is noted as a secret."""
        value = self.bundle.variables.get(name) or default
        if value and default is None:
            self.secrets[name] = value
        return value


class Disk(Source):
    """Reads the caller's files and environment, and keeps what it read in `bundle`, ready to send."""

    def __init__(self) -> None:
        super().__init__(Bundle())

    def text(self, name: str, kind: str = "") -> str:
        self.bundle.files[name] = decode(name, self._read(name, kind))
        return super().text(name)

    def attachment(self, name: str) -> bytes:
        self.bundle.attachments[name] = self._read(name, "")
        return super().attachment(name)

    def variable(self, name: str, default: str | None) -> str | None:
        if name in os.environ:
            self.bundle.variables[name] = os.environ[name]
        return super().variable(name, default)

    def _read(self, name: str, kind: str) -> bytes:
        try:
            return Path(name).read_bytes()
        except OSError as error:
            hint = f" Nor is it a bundled {kind}. {suggest(name, bundled(f'{kind}s'))}" if kind else ""
            raise InputError(f"{name} cannot be read: {error.strerror}.{hint}", "suite") from None


class Packaged(Source):
    """Reads the bundled files, whose variables describe this stack."""

    def __init__(self, settings: Settings | None) -> None:
        super().__init__(Bundle())
        self._settings = settings

    def text(self, name: str, kind: str = "") -> str:
        return (BUNDLED / f"{kind}s" / f"{name}.yaml").read_text(encoding="utf-8")

    def variable(self, name: str, default: str | None) -> str | None:
        settings = self._settings
        if name == "URL":
            return settings.url_of("backoffice") if settings else "http://backoffice"
        if name == "PASSWORD":
            return settings.clerk_password() if settings else "unknown"
        if name == "WITNESS":
            return settings.witness_url() if settings else "postgresql:///backoffice"
        database = SLOT_DATABASES[int(name.removeprefix("DATABASE_")) - 1]
        return settings.database_url("evaluator", database) if settings else f"postgresql:///{database}"
