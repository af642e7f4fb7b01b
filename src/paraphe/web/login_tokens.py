"""Signs and checks login links and cookies.

They are signed with the API token and never hold it, so a link in a log does not reveal the token.
"""

import hmac
import time

LIFETIME = 7 * 86_400


def sign(token: str, text: str) -> str:
    return hmac.new(token.encode(), text.encode(errors="replace"), "sha256").hexdigest()[:40]


def issue(token: str, purpose: str) -> str:
    """Returns a signed pass for one purpose, which expires after `LIFETIME` seconds."""
    end = int(time.time()) + LIFETIME
    return f"{end}.{sign(token, f'{purpose} {end}')}"


def is_valid(token: str, purpose: str, given: str) -> bool:
    """Returns whether a pass was issued with this token for this purpose, and has not expired."""
    end, _, signature = given.partition(".")
    signed = hmac.compare_digest(signature.encode(errors="replace"), sign(token, f"{purpose} {end}").encode())
    return signed and int(end) > time.time()


def login_link(url: str, token: str, service: str) -> str:
    return f"{url}/login?key={issue(token, f'link to {service}')}"
