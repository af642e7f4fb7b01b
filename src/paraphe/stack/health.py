"""Finds out whether a service answers."""

import httpx2


def get(url: str, token: str = "none") -> httpx2.Response | None:
    """Sends a GET with a bearer token. Returns None if nothing answers."""
    try:
        secure = url.startswith("https:")  # loading the certificate store is slow
        return httpx2.get(
            url, headers={"Authorization": f"Bearer {token}"}, timeout=5, trust_env=secure, verify=secure
        )
    except httpx2.TransportError:
        return None


def is_up(url: str, service: str) -> bool:
    """Returns whether that service of Paraphe, and not some other server, answers at the URL."""
    reply = get(f"{url}/healthz")
    return reply is not None and f'"service":"{service}"' in reply.text
