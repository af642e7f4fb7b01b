"""Keeps each package's `fr.po` in step with its code and templates: `python tests/support/catalogues.py`."""

from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

ROOT = Path(__file__).parents[2]
PACKAGES = [
    ROOT / "src/paraphe/web",
    ROOT / "services/agent/src/paraphe/agent",
    ROOT / "services/evaluator/src/paraphe/evaluator",
]
_SOURCES = [("**.py", "python"), ("**.html", "jinja2")]
_OPTIONS = {"**.html": {"silent": "false"}}
_HEADER = """msgid ""
msgstr ""
"Language: fr\\n"
"Content-Type: text/plain; charset=utf-8\\n"
"Plural-Forms: nplurals=2; plural=(n > 1);\\n"

"""


def used(package):
    """Returns the (context, id) of each message that a package uses. The id of a plural is a pair of texts."""
    found = extract_from_dir(package, _SOURCES, _OPTIONS)
    return {(context, message) for _file, _line, message, _comments, context in found}


def french(package):
    with (package / "fr.po").open("rb") as file:
        return {(each.context, each.id): each.string for each in read_po(file) if each.id}


def save(package, translations):
    """Writes a package's `fr.po`. It is sorted and has no date or line number, so that two changes seldom conflict."""
    catalogue = Catalog()
    for context, message in used(package):
        catalogue.add(message, translations.get((context, message)), context=context).flags.clear()
    with (package / "fr.po").open("wb") as file:
        file.write(_HEADER.encode())
        write_po(file, catalogue, width=0, omit_header=True, sort_output=True)


if __name__ == "__main__":
    known = {key: text for package in PACKAGES for key, text in french(package).items() if any(text)}
    for package in PACKAGES:
        save(package, known)
        for (_context, message), text in french(package).items():
            if not any(text):
                print(f"{package.relative_to(ROOT)}/fr.po lacks: {message}")
