"""Finds and launches Chromium, with every way out closed except a session's proxy."""

import asyncio
import os
import shutil
from collections.abc import Awaitable
from pathlib import Path
from typing import TypeVar

from playwright.async_api import Browser, BrowserContext, Error, Playwright, ProxySettings, ViewportSize

from paraphe.service.errors import ServiceError

# With no GPU, Chromium would emulate one, for about a third of a session's CPU time. Only WebGL needs it.
NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"]
FLAGS = [
    *NO_GPU,
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # the headless shell's name for it
    "--disable-quic",
    # The gate resolves names. Here a look-up could only be a page leaking data through DNS.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
VIEWPORT: ViewportSize = {"width": 1280, "height": 720}
Result = TypeVar("Result")

CRASHED = "Chromium crashed, and this session with it."
MISSING = (
    "Chromium is missing or does not start. Install it (`apt-get install chromium-headless-shell` or "
    "`playwright install --only-shell chromium`), or set PARAPHE_CHROMIUM."
)


def find(configured: Path | None = None) -> str | None:
    """The headless shell comes first: it takes about half the time per step."""
    if configured:
        return shutil.which(configured)
    caches = [Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH", "/nonexistent"))]
    caches += [Path.home() / folder / "ms-playwright" for folder in (".cache", "Library/Caches")]
    downloaded = sorted(
        (path for cache in caches for path in cache.glob("chromium_headless_shell-*/*/*headless?shell")),
        reverse=True,
    )
    names = (
        "chromium-headless-shell",
        "chrome-headless-shell",
        *map(str, downloaded),
        "chromium",
        "google-chrome",
    )
    return next(filter(None, map(shutil.which, names)), None)


async def launch(playwright: Playwright, executable: Path | None) -> Browser:
    try:
        return await playwright.chromium.launch(
            executable_path=executable or find(), args=FLAGS, handle_sigint=False, handle_sigterm=False
        )
    except Error as error:
        raise ServiceError(f"{MISSING} ({error.message.splitlines()[0]})") from error


def through(gate: str) -> ProxySettings:
    """Without the bypass rule, Chromium reaches loopback addresses directly."""
    return {"server": gate, "bypass": "<-loopback>"}


async def launch_for_door(
    playwright: Playwright, executable: Path | None, profile: Path, gate: str
) -> BrowserContext:
    """The default context of a new Chromium, since that is where a client opens its tabs."""
    try:
        return await playwright.chromium.launch_persistent_context(
            profile,
            executable_path=executable or find(),
            args=[*FLAGS, "--remote-debugging-port=0", "--ignore-certificate-errors"],
            proxy=through(gate),
            viewport=VIEWPORT,
            handle_sigint=False,
            handle_sigterm=False,
        )
    except Error as error:
        raise ServiceError(f"{MISSING} ({error.message.splitlines()[0]})") from error


async def while_alive(browser: Browser, work: Awaitable[Result], limit: float) -> Result:
    """Playwright leaves some calls unanswered for ever when Chromium dies or freezes."""
    task = asyncio.ensure_future(work)

    def stop(_: Browser) -> None:
        task.cancel()

    browser.on("disconnected", stop)
    try:
        await asyncio.wait([task], timeout=limit)
    finally:
        browser.remove_listener("disconnected", stop)
        late = task.cancel()
    if late:
        raise ServiceError(f"Chromium or the application did not answer within {limit:g} s.")
    if task.cancelled():
        raise ServiceError(CRASHED)
    return task.result()
