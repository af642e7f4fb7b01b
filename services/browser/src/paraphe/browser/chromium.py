"""Finds and launches Chromium, with every way out closed except a session's proxy."""

import shutil
from pathlib import Path

from playwright.async_api import Browser, Error, Playwright

from paraphe.shared.errors import ServiceError

FLAGS = [
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # the headless shell's name for it
    "--disable-quic",
    # The gate resolves names. Here a look-up could only be a page leaking data through DNS.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def installed() -> str | None:
    """The system's Chromium. The headless shell comes first: it takes about half the time per step."""
    names = ("chromium-headless-shell", "chrome-headless-shell", "chromium", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


async def launch(playwright: Playwright, executable: Path | None) -> Browser:
    try:
        return await playwright.chromium.launch(
            executable_path=executable or installed(), args=FLAGS, handle_sigint=False, handle_sigterm=False
        )
    except Error as error:
        raise ServiceError(
            "Chromium did not start. Install it (`apt-get install chromium-headless-shell` or `playwright "
            f"install --only-shell chromium`), or set PARAPHE_CHROMIUM. ({error.message.splitlines()[0]})"
        ) from error
