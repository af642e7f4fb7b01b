"""Checks a page against axe-core's accessibility rules, at the widths of a phone and of a desktop."""

from functools import cache

from support.widgets import libraries

WIDTHS = (390, 1280)
_RUN = """async () => (await axe.run()).violations.flatMap(
    (rule) => rule.nodes.map((node) => `${rule.id}: ${node.html.slice(0, 120)}`))"""


@cache
def _axe():
    return (libraries("axe-core@4.14.1") / "axe-core" / "axe.min.js").read_text(encoding="utf-8")


def obstacles(page):
    """Returns a line for each broken rule, and for each width at which the whole page scrolls sideways."""
    size, found = page.viewport_size, []
    page.evaluate(_axe())  # a script tag would be refused by the page's own policy
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": size["height"]})
        found += [f"at {width} px, {violation}" for violation in page.evaluate(_RUN)]
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            found.append(f"at {width} px, the page scrolls sideways")
    page.set_viewport_size(size)
    return found
