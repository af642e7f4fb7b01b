"""Checks that what a person does in the mirror is recorded as steps that the agent's browser can play."""

import asyncio
import threading
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

import pytest

from paraphe.browser.mirror.gestures import gesture_of
from paraphe.browser.mirror.server import Mirror
from paraphe.contracts.actions import Element
from paraphe.contracts.browser import SessionRequest
from support import harness
from support.widgets import Gallery

PAGES = Path(__file__).with_name("pages")
CSV = "Name,Price\nLamp,12 €\n"
BLOB = "URL.createObjectURL(new Blob([text]))"
LINK = "const link = Object.assign(document.createElement('a'), {{ download: 'é 1.csv', href: {} }});"
EXPORTS = {
    "detached": LINK.format(BLOB) + "link.click(); URL.revokeObjectURL(link.href)",
    "dispatched": LINK.format(BLOB) + "setTimeout(() => link.dispatchEvent(new MouseEvent('click')))",
    "attached": LINK.format(BLOB) + "document.body.append(link); link.click(); link.remove()",
    "data": LINK.format("`data:text/csv,${encodeURIComponent(text)}`") + "link.click()",
    "fetched": LINK.format("URL.createObjectURL(await (await fetch('/file')).blob())") + "link.click()",
}


@contextmanager
def serving(mirror):
    """Runs a mirror in a thread of its own, since Playwright holds this thread's event loop."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    context = mirror.serving()
    try:
        yield asyncio.run_coroutine_threadsafe(context.__aenter__(), loop).result()
        asyncio.run_coroutine_threadsafe(context.__aexit__(None, None, None), loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()


@pytest.fixture
def watch(stack, page):
    """Gives a function that opens a site's page through a mirror, in `page`, and returns the mirror."""
    with ExitStack() as resources:

        def open_mirror(site, path="/"):
            request = SessionRequest(start_url=site.url + path, allowed_origins=[site.url])
            mirror = Mirror(request, stack.settings, lambda *_: nullcontext(lambda status: None))
            page.goto(resources.enter_context(serving(mirror)))
            return mirror

        yield open_mirror


def gestures_until(last, mirror):
    """Waits for the click on `last`, and returns the gestures in order, without the opening of the page."""
    harness.until(lambda: any(each.step.click == last for each in mirror.gestures), 10)
    return [each for each in sorted(mirror.gestures, key=lambda each: each.at) if not each.step.goto]


def play(tab, gestures):
    """Plays the gestures that are needed, and returns their steps."""
    steps = []
    for gesture, following in zip(gestures, [*gestures[1:], None], strict=True):
        elements = [Element(**each) for each in tab.page["elements"]]
        if not (gesture.may_be_needless and following.step.can_resolve(elements)):
            steps.append(gesture.step.model_dump(exclude_none=True))
            assert tab.act(**steps[-1])["outcome"] == "done", (steps, tab.result["message"])
    return steps


def test_gestures_are_recorded_by_purpose_row_and_section(watch, page, site, visit):
    tab = visit((PAGES / "records.html").read_text(encoding="utf-8"))
    mirror = watch(site)
    lamp = page.locator("tr", has_text="L-1")
    lamp.get_by_role("checkbox").click()
    lamp.locator(".fa-edit").click()
    page.get_by_text("Lamp shade").click()
    page.locator("#delivery input").fill("Brest")
    page.locator("#due").click()
    page.get_by_text("Monday").click()
    page.locator("select").select_option(["Red", "Blue"])
    page.locator("#save").click()
    assert play(tab, gestures_until("Save", mirror)) == [
        {"check": "L-1"},
        {"click": "Edit", "row": "L-1"},
        {"click": "L-2"},
        {"type": "City", "text": "Brest", "section": "Delivery"},
        {"click": "Due"},
        {"click": "Monday"},
        {"select": "Colours", "option": "Red"},
        {"select": "Colours", "option": "Blue"},
        {"click": "Save"},
    ]
    assert page.locator("output").inner_text() in tab.tree


def test_a_gesture_among_very_many_namesakes_is_recorded(watch, page, site):
    site.pages["/"] = "<table>" + "".join(f"<tr><td>R-{n}<td><button>Edit</button>" for n in range(400))
    mirror = watch(site)
    page.get_by_text("Edit").nth(7).click()
    assert gestures_until("Edit", mirror)[0].step.row == "R-7"


@pytest.mark.parametrize("body", ["{", '{"at": 1, "page": "/", "action": {"type": "click", "ref": 1}}'])
def test_a_malformed_report_is_no_gesture(body):
    assert gesture_of(body.encode()) is None


@pytest.mark.acceptance
@pytest.mark.parametrize("package", ["select2", "select2-next"])
def test_a_multiple_select2_replays(stack, watch, page, package):
    with Gallery(PAGES) as gallery:
        mirror = watch(gallery, f"/select2.html?{package}")
        tags, ports = page.locator(".select2-selection").all()
        tags.click()
        page.locator(".select2-results__option", has_text="Heavy").click()
        tags.click()
        page.keyboard.type("Ur")
        page.locator(".select2-results__option--highlighted", has_text="Urgent").wait_for()
        page.keyboard.press("Enter")
        page.locator(".select2-selection__choice__remove").first.click()
        page.keyboard.press("Escape")
        ports.click()
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        page.get_by_text("Save").click()
        gestures = gestures_until("Save", mirror)
        tab = harness.Tab(stack.browser, f"{gallery.url}/select2.html?{package}", [gallery.url])
        steps = play(tab, gestures)
        tab.close()
    saved = [each.path for each in gallery.received if each.path.startswith("/saved")]
    assert saved == ["/saved?tags=Heavy&tags=Urgent&ports=Calais"] * 2
    assert not any("nth" in step for step in steps)


def test_a_file_that_a_page_builds_is_one_download_in_both_browsers(watch, page, site, visit):
    site.pages["/file"] = 200, {"Content-Disposition": "attachment; filename=other.csv"}, CSV
    buttons = "".join(f"<button onclick='{name}()'>{name}</button>" for name in EXPORTS)
    functions = "".join(f"async function {name}() {{ {script} }}\n" for name, script in EXPORTS.items())
    cancelled = "<a download=no.csv href='data:,no' onclick='return false'>Cancelled</a>"
    tab = visit(f"{cancelled}{buttons}<script>const text = {CSV!r}; {functions}</script>")
    mirror = watch(site)
    page.get_by_text("Cancelled").click()
    for count, name in enumerate(EXPORTS, 1):
        page.get_by_text(name, exact=True).click()
        expected = [("é 1.csv", CSV.encode())] * count
        harness.until(lambda expected=expected: mirror.downloads == expected, 10)
        (event,) = tab.act(click=name)["events"]
        assert tab.browser.get(f"{tab.path}/downloads/{event['download']['id']}").text == CSV
