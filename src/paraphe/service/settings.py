"""Reads the settings from `PARAPHE_*` variables, and keeps the stack's own secrets in the state folder."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Literal
from urllib.parse import quote, urlsplit

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from paraphe.service.errors import ServiceError

SERVICES = ("evaluator", "agent", "browser", "backoffice")  # in the order of their ports
WITNESS_ROLE = "witness"
# Comptoir's slots are clones of this database. It always has four, and gets the others while a run asks for them.
SLOT_TEMPLATE = "backoffice_template"
ALL_SLOT_DATABASES = tuple(f"backoffice_essai{n}" for n in range(1, 65))
SLOT_DATABASES, ADDED_SLOT_DATABASES = ALL_SLOT_DATABASES[:4], ALL_SLOT_DATABASES[4:]
WebhookReceiver = Literal["generic", "slack", "mattermost", "teams", "discord"]


def _default_home() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "paraphe"


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:  # its message could quote a password
        return False


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PARAPHE_", env_ignore_empty=True, hide_input_in_errors=True)

    home: Path = Field(default_factory=_default_home)
    host: str = "127.0.0.1"
    port: int = Field(default=8700, ge=1, le=65532)
    token: str | None = Field(default=None, repr=False, pattern=r"^[!-~]+$")
    model_timeout: PositiveFloat = 120
    task_timeout: PositiveFloat = 600
    approval_timeout: PositiveFloat = 900
    write_timeout: PositiveFloat = 120
    evaluator_url: str | None = None
    agent_url: str | None = None
    trial_agent_url: str | None = None
    browser_url: str | None = None
    backoffice_url: str | None = None
    backoffice_password: str | None = Field(default=None, repr=False)
    postgres: str | None = None
    postgres_parameters: str | None = None
    postgres_admin: str = "postgres"
    postgres_admin_database: str = "postgres"
    max_sessions: PositiveInt = 32
    worker_trials: PositiveInt = 32
    copies: str | None = None
    lease_seconds: PositiveFloat = 15
    drain_seconds: NonNegativeFloat = 0
    chromium: Path | None = None
    ca_file: Path | None = None
    upstream_proxy: str | None = Field(default=None, repr=False)
    upstream_proxy_bypass: str = ""
    webhook_url: str | None = Field(default=None, repr=False)
    webhook_receiver: WebhookReceiver = "generic"
    console_url: str | None = None

    @field_validator("upstream_proxy")
    @classmethod
    def _is_a_proxy(cls, url: str | None) -> str | None:
        if url is None or _is_http(url):
            return url
        raise ValueError("must be an http(s) URL, such as http://user:password@proxy.example:3128")

    @field_validator("webhook_url", "console_url", "trial_agent_url")
    @classmethod
    def _is_a_url(cls, url: str | None) -> str | None:
        if url is None or _is_http(url):
            return url
        raise ValueError("must be an http(s) URL")

    def port_of(self, service: str) -> int:
        return self.port + SERVICES.index(service)

    def url_of(self, service: str) -> str:
        configured: str | None = getattr(self, f"{service}_url")
        return (configured or f"http://127.0.0.1:{self.port_of(service)}").rstrip("/")

    def secret_file(self, owner: str, name: str = "password") -> Path:
        """Returns the path of a secret.

        Each owner has a folder, so that a container mounts only the secrets that it needs.
        """
        return self.home / "secrets" / owner / name

    def secret(self, owner: str, name: str = "password") -> str:
        """Returns a secret, which is generated on first use."""
        path = self.secret_file(owner, name)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
                draft.write(secrets.token_hex(24))
                draft.flush()
                # A link fails if the name exists, so services that start together agree on one value.
                with suppress(FileExistsError):
                    os.link(draft.name, path)
        return path.read_text().strip()

    def heartbeat_file(self) -> Path:
        """Returns the file that a worker touches to show that it is alive, since it has no port to answer on."""
        return self.home / "worker.alive"

    def api_token(self) -> str:
        return self.token or self.secret("api", "token")

    def clerk_password(self) -> str:
        """Returns the password of the user of Comptoir, the bundled back office."""
        return self.backoffice_password or self.secret("evaluator", "clerk")

    def witness_url(self) -> str:
        """Returns the address at which the agent reads Comptoir's real orders. Only the agent has its password."""
        return self._postgres_url(WITNESS_ROLE, self.secret("agent", WITNESS_ROLE), "backoffice")

    def database_url(self, role: str, database: str | None = None) -> str:
        """Returns the address of a database, by default the role's own. The role `postgres` stands for the administrator."""
        if not self.postgres:
            raise ServiceError("No Postgres is set: use `paraphe up`, or set PARAPHE_POSTGRES to HOST:PORT.")
        user = self.postgres_admin if role == "postgres" else role
        return self._postgres_url(user, self.secret(role), database or role)

    def _postgres_url(self, user: str, password: str, database: str) -> str:
        user, password, database = (quote(part, safe="") for part in (user, password, database))
        query = f"?{self.postgres_parameters}" if self.postgres_parameters else ""
        return f"postgresql://{user}:{password}@{self.postgres}/{database}{query}"
