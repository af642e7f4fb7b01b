"""Hashes passwords, and opens and closes login sessions."""

import hashlib
import hmac
import secrets
from datetime import timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from paraphe.backoffice.models import User, UserSession

SESSION_LIFE = timedelta(hours=12)


def hash_password(password: str, salt: str | None = None) -> str:
    salt = salt or secrets.token_hex(16)
    return f"{salt}${hashlib.scrypt(password.encode(), salt=salt.encode(), n=2**14, r=8, p=1).hex()}"


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def log_in(db: Session, login: str, password: str) -> str | None:
    """Opens a session and returns its token. Returns None if the login or the password is wrong."""
    user = db.get(User, login)
    # The password is hashed even for an unknown login, so that timing does not reveal who exists.
    stored = user.password_hash if user else "none$"
    if not hmac.compare_digest(hash_password(password, stored.partition("$")[0]), stored):
        return None
    token = secrets.token_urlsafe(32)
    db.execute(delete(UserSession).where(UserSession.expires_at < func.now()))
    db.add(UserSession(token_hash=_digest(token), login=login, expires_at=func.now() + SESSION_LIFE))
    return token


def log_out(db: Session, token: str) -> None:
    db.execute(delete(UserSession).where(UserSession.token_hash == _digest(token)))


def user_of(db: Session, token: str) -> User | None:
    """Returns the user of a session, or None if the token is unknown or has expired."""
    alive = (UserSession.token_hash == _digest(token)) & (UserSession.expires_at > func.now())
    return db.scalar(select(User).join(UserSession).where(alive))


def csrf_token(cookie: str) -> str:
    """Derives the CSRF token from the session cookie, which another site can neither read nor guess."""
    return hmac.new(cookie.encode(), b"csrf", "sha256").hexdigest()
