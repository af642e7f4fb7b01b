"""Finds and launches Chromium, configured so that it can reach the network only through a session's gate."""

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
    # This is the same flag, as the headless shell names it.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    # A tab keeps its frame from one page to the next, which saves a tenth of a click's time. This flag replaces
    # Playwright's own list of features, so it repeats the one that screenshots use.
    "--enable-features=CDPScreenshotNewSurface,RenderDocument:level/subframe",
    # The gate resolves host names. A look-up by Chromium could only be a page leaking data through DNS.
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
    """Returns the path of a Chromium, or None.

    The headless shell is preferred, as it takes about half the time per step.
    """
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


def proxy_settings(gate: str) -> ProxySettings:
    """Returns settings that send every request to the gate.

    Without the bypass rule, loopback requests would skip it.
    """
    return {"server": gate, "bypass": "<-loopback>"}


async def launch_for_door(
    playwright: Playwright, executable: Path | None, profile: Path, gate: str
) -> BrowserContext:
    """Launches a Chromium for one CDP client. Returns its default context, which is where a client opens its tabs."""
    try:
        return await playwright.chromium.launch_persistent_context(
            profile,
            executable_path=executable or find(),
            args=[*FLAGS, "--remote-debugging-port=0", "--ignore-certificate-errors"],
            proxy=proxy_settings(gate),
            viewport=VIEWPORT,
            handle_sigint=False,
            handle_sigterm=False,
        )
    except Error as error:
        raise ServiceError(f"{MISSING} ({error.message.splitlines()[0]})") from error


async def while_alive(browser: Browser, work: Awaitable[Result], limit: float) -> Result:
    """Awaits `work`, and raises ServiceError if Chromium disconnects or `limit` seconds pass.

    Playwright never answers some calls once Chromium has died or frozen.
    """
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
