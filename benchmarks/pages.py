"""Measures pages that are costly to read: a huge text, a virtual grid, and a frame that never loads."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.scale import memory
from benchmarks.tools import report
from support.harness import Harness, Tab, bare_chromium
from support.sites import Site
from support.widgets import Gallery

PAGES = Path(__file__).parents[1] / "services/browser/tests/pages"
WORDS = "Some ordinary words, 12.50 and more. "


def text_of(mebibytes: int) -> str:
    return WORDS * (mebibytes * 2**20 // len(WORDS))


def peak_growth(stack: Harness, site: Site, path: str) -> float:
    """Returns the most memory, in MiB, that the browser service gains while it opens and reads `path`."""
    tab = Tab(stack.browser, site.url, [site.url])
    before = peak = memory(stack, "browser")
    with ThreadPoolExecutor() as pool:
        visit = pool.submit(tab.act, goto=path)
        while not wait([visit], timeout=0.05).done:
            peak = max(peak, memory(stack, "browser"))
    assert visit.result()["outcome"] == "done" and "part 1 of" in tab.tree, visit.result()["message"]
    peak = max(peak, memory(stack, "browser"))
    tab.close()
    return peak - before


def own_renderers() -> float:
    """Returns the memory, in MiB, of all the Chromium renderers that descend from this process."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += child.memory_full_info().pss if "--type=renderer" in " ".join(child.cmdline()) else 0
    return total / 2**20


def huge_text(stack: Harness, site: Site) -> None:
    site.pages |= {"/2": text_of(2), "/10": text_of(10)}
    small, large = (peak_growth(stack, site, path) for path in ("/2", "/10"))
    report("Memory for each MiB of text, at 10 MiB against 2 MiB", large / 10, small / 2, 1.25, " MiB")
    with bare_chromium() as browser:
        page = browser.new_page()
        before = own_renderers()
        page.goto(f"{site.url}/10", timeout=0)
        page.evaluate("document.body.offsetHeight")
        report(
            "Memory for 10 MiB of text, against a bare Chromium that only shows it",
            large,
            own_renderers() - before,
            unit=" MiB",
        )


def stuck_frame(stack: Harness, site: Site) -> None:
    over = threading.Event()
    site.pages |= {"/never": lambda _: over.wait() and None, "/frames": "<iframe src=/never></iframe>Ready"}
    start = time.perf_counter()
    Tab(stack.browser, f"{site.url}/frames", [site.url]).close()
    over.set()
    print(f"A session on a page with a frame that never loads: {time.perf_counter() - start:.1f} s")


def virtual_grid(stack: Harness) -> None:
    with Gallery(PAGES) as gallery:
        tab = Tab(stack.browser, f"{gallery.url}/ag-grid.html", [gallery.url])
        start = time.perf_counter()
        assert "h290" in tab.act(find="R-290")["observation"]["tree"]
        print(f"`find` in a virtual grid of 300 rows and 11 columns: {time.perf_counter() - start:.1f} s")
        tab.close()


def run(stack: Harness) -> None:
    virtual_grid(stack)
    with Site() as site:
        stuck_frame(stack, site)
        huge_text(stack, site)
