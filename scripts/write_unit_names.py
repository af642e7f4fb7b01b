"""Writes the table of the names of currencies and units that grading knows, from the Unicode CLDR data in Babel.

The table is kept in the repository, because reading every country's data is slow, and so that a verdict does not
depend on the version of Babel. Run this script again to take in a newer CLDR.
"""

import json
from collections import defaultdict
from collections.abc import Iterator

from babel import Locale, UnknownLocaleError
from babel.core import get_global
from babel.languages import get_official_languages
from babel.numbers import get_currency_name, get_territory_currencies

from paraphe.rows.parsing.units import TABLE
from paraphe.rows.parsing.words import fold

ENGLISH, BRITISH, FRENCH = Locale("en"), Locale("en", "GB"), Locale("fr")
QUANTITIES = {
    "area", "concentr", "digital", "duration", "electric", "energy", "frequency", "length", "mass", "power", "speed",
    "temperature", "volume",
}  # fmt: skip
# CLDR lacks these usual names.
OTHER_NAMES = [
    ("円", "JPY"), ("元", "CNY"), ("元", "TWD"), ("rmb", "CNY"), ("원", "KRW"), ("руб", "RUB"), ("lei", "RON"),
    ("rs", "INR"), ("cent", "cent"), ("cents", "cent"), ("centime", "cent"), ("centimes", "cent"), ("pence", "cent"),
    ("¢", "cent"), ("pourcent", "percent"), ("kilos", "kilogram"),
]  # fmt: skip
# After or before a number, these are far more often something else than the unit that they also name.
EVERYDAY_WORDS = {
    "a",
    "au",
    "gold",
    "in",
    "le",
    "light",
    "nouveau",
    "nouveaux",
    "once",
    "or",
    "sum",
    "to",
    "y",
    "км",
}


def currency_names() -> Iterator[tuple[str, str]]:
    """Yields each name of each currency in use, with its ISO code."""
    for territory in get_global("territory_currencies"):
        for code in get_territory_currencies(territory):
            yield code, code
            for locale in (ENGLISH, FRENCH, *locales_of(territory)):
                symbol = fold(locale.currency_symbols.get(code, code)).strip(". ")
                if len(symbol) > 1 or not symbol.isalpha() or not symbol.isascii():
                    yield symbol, code
                if symbol == "$":
                    yield from ((name, code) for name in (f"{code[0]}$", f"{code[:2]}$", f"${code[:2]}"))
            for count in (1, 2):
                english, french = (get_currency_name(code, count, locale) for locale in (ENGLISH, FRENCH))
                yield from ((name, code) for name in (english, english.split()[-1], french, french.split()[0]))


def locales_of(territory: str) -> Iterator[Locale]:
    for language in get_official_languages(territory, de_facto=True)[:2]:
        try:
            yield Locale.parse(f"{language}_{territory}")
        except UnknownLocaleError:
            continue


def measure_names() -> Iterator[tuple[str, str]]:
    """Yields each English and French name of each unit of measure, with CLDR's name for that unit."""
    for locale in (ENGLISH, BRITISH, FRENCH):
        for unit, widths in locale._data["unit_patterns"].items():  # Babel has no public list of these.
            quantity, _, meaning = unit.partition("-")
            if quantity not in QUANTITIES or meaning.endswith("-person"):
                continue
            patterns = [widths.get(width, {}).get(n) for width in ("short", "long") for n in ("one", "other")]
            names = [each.removeprefix("{0}") for each in patterns if each and each.startswith("{0}")]
            yield from ((name, meaning) for name in names if not set(name) & set(".["))


def main() -> None:
    meanings = defaultdict(set)
    for name, meaning in [*currency_names(), *measure_names(), *OTHER_NAMES]:
        folded = fold(name).strip()
        if folded and folded not in EVERYDAY_WORDS and len(folded.split()) <= 3:
            meanings[folded].add(meaning)
    table = {name: " ".join(sorted(meanings[name])) for name in sorted(meanings)}
    TABLE.write_text(json.dumps(table, ensure_ascii=False, indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
