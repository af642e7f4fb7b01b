from string import Formatter

import pytest
from markupsafe import Markup

from paraphe.web.pages import Pages
from paraphe.web.translation import _, ngettext, speaking
from support.catalogues import PACKAGES, french, used


def forms(message):
    return [message] if isinstance(message, str) else list(message)


def places(text):
    return {name for _text, name, _format, _conversion in Formatter().parse(text) if name is not None}


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)
def test_every_message_has_its_french_with_the_same_places(package):
    translations = french(package)
    assert used(package) == translations.keys(), "run: python tests/support/catalogues.py"
    for (_context, message), translated in translations.items():
        for english, text in zip(forms(message), forms(translated), strict=True):
            assert text, message
            assert places(text) - {"count"} == places(english) - {"count"}, message


def test_the_packages_agree_on_the_messages_that_they_share():
    seen = {}
    for package in PACKAGES:
        for key, text in french(package).items():
            assert seen.setdefault(key, text) == text, f"{key}: agree, or tell them apart with pgettext"


def test_each_language_has_its_own_plurals_and_english_is_the_default():
    def trials():
        return [ngettext("{count} trial", "{count} trials", count) for count in (0, 1, 1200)]

    with speaking("fr"):
        assert trials() == ["0 essai", "1 essai", "1\u202f200 essais"]
    assert trials() == ["0 trials", "1 trial", "1,200 trials"]
    assert _("Not done") == "Not done"


@pytest.mark.parametrize("beside", ["plain", Markup("<b>bold</b>")])
def test_what_fills_a_message_stays_text(tmp_path, beside):
    (tmp_path / "page.html").write_text('{{ _("<{a}> {b}", a=a, b=b) }}')
    page = Pages(tmp_path).render("page.html", "fr", a="<i>{b}\u202e", b=beside)
    assert page == f"&lt;&lt;i&gt;{{b}}⟨U+202E⟩&gt; {beside}"
