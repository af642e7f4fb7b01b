"""Compares Paraphe's reading of a page with an independent one, Playwright's accessibility tree."""

import json
import re
from collections import Counter

from paraphe.service.text import plain

_ROLES = "button|link|checkbox|radio|switch|tab|menuitem\\w*|option|combobox|textbox|searchbox|slider|spinbutton|treeitem"
# Only what is drawn has a ref there: the options of a closed list have none.
_CONTROL = re.compile(rf'(?m)^ *- (\'?)(?:{_ROLES}) ("(?:\\.|[^"\\])*").*\[ref=')
# Our tree gives the options of a native list on the list's own line, even where the page draws them all.
_OPTIONS = re.compile(r" options: ([^\]]*)\]")


def _comparable(name):
    """Returns the name as plain text, without the glyphs of icon fonts, which a model cannot use."""
    return plain(re.sub("[\ue000-\uf8ff]", "", name))


def their_names(tab):
    tree = tab.browser.get(f"{tab.path}/observation?raw=true").json()["tree"]
    quoted = (name.replace("''", "'") if in_quotes else name for in_quotes, name in _CONTROL.findall(tree))
    return Counter(filter(None, (_comparable(json.loads(name)) for name in quoted)))


def missing_names(tab):
    """Returns the controls' names that Playwright's tree has and ours lacks, and how many Playwright's has in all."""
    theirs = their_names(tab)
    tab.post("actions", {"type": "wait", "seconds": 0})
    elements = {element["ref"]: element for element in tab.page["elements"]}
    trees = [tab.tree]
    while "use more for the next" in tab.tree:
        elements |= {element["ref"]: element for element in tab.act(more=True)["observation"]["elements"]}
        trees.append(tab.tree)
    ours = Counter(_comparable(element.get("literal_name", element["name"])) for element in elements.values())
    ours.update(option for listed in _OPTIONS.findall("\n".join(trees)) for option in listed.split("|"))
    return list((theirs - ours).elements()), theirs.total()
