"""Keeps the accounts of the people who may log in to the console."""

import hashlib
import secrets
import unicodedata

from paraphe.contracts.agent import OperatorInfo, OperatorKey
from paraphe.service.database import Database
from paraphe.service.errors import InputError, NotFoundError
from paraphe.service.text import visible
from paraphe.web.login_tokens import LIFETIME

LONGEST_NAME = 60


class OperatorAccounts:
    """Stores operators and their logins. Keys and cookies are stored only as hashes."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def add(self, name: str) -> OperatorKey:
        """Adds an operator and returns their key. An operator whose key was revoked gets a new one."""
        name, key = _valid_name(name), secrets.token_hex(20)
        added = await self._db.query(
            "INSERT INTO operators (name, key_hash) VALUES (%s, %s) ON CONFLICT (name) DO UPDATE "
            "SET key_hash = excluded.key_hash, revoked_at = NULL WHERE operators.revoked_at IS NOT NULL RETURNING name",
            (name, _hash(key)),
        )
        if not added:
            raise InputError(f"{name} already has a key. To replace it, revoke it first.")
        return OperatorKey(name=name, key=key)

    async def revoke(self, name: str) -> None:
        revoke = "UPDATE operators SET revoked_at = coalesce(revoked_at, now()) WHERE name = %s RETURNING name"
        if not await self._db.query(revoke, (_valid_name(name),)):
            raise NotFoundError(f"No operator is named {name}.")

    async def all(self) -> list[OperatorInfo]:
        rows = await self._db.query("SELECT name, created_at, revoked_at FROM operators ORDER BY name")
        return [OperatorInfo.model_validate(row) for row in rows]

    async def log_in(self, key: str) -> str | None:
        """Returns a new session cookie, or None if the key is wrong or revoked."""
        cookie = secrets.token_hex(20)
        await self._db.query("DELETE FROM logins WHERE expires_at < now()")
        opened = await self._db.query(
            "INSERT INTO logins SELECT %s, key_hash, now() + make_interval(secs => %s) FROM operators "
            "WHERE key_hash = %s AND revoked_at IS NULL RETURNING key_hash",
            (_hash(cookie), LIFETIME, _hash(key)),
        )
        return cookie if opened else None

    async def name_of(self, cookie: str) -> str | None:
        """Returns the name of the operator whom a cookie logs in, or None.

        A login belongs to a key, so a new key does not bring back the old key's logins.
        """
        rows = await self._db.query(
            "SELECT name FROM logins JOIN operators USING (key_hash) "
            "WHERE cookie_hash = %s AND expires_at > now() AND revoked_at IS NULL",
            (_hash(cookie),),
        )
        return rows[0]["name"] if rows else None

    async def log_out(self, cookie: str) -> None:
        await self._db.query("DELETE FROM logins WHERE cookie_hash = %s", (_hash(cookie),))


def _hash(secret: str) -> str:
    """Returns the SHA-256 of a key or a cookie. These secrets are long and random, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _valid_name(name: str) -> str:
    """Returns an operator's name in its normal form. Raises InputError if it is not allowed."""
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not name[:1].isalnum() or len(name) > LONGEST_NAME or "/" in name or visible(name) != name:
        raise InputError(
            f"A name starts with a letter or a digit, and has up to {LONGEST_NAME} visible characters and no slash.",
            "name",
        )
    return name
