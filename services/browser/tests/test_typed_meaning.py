"""Checks which changes to a typed text keep its meaning."""

from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from paraphe.browser.page.keyboard.meaning import FieldFormat, same_meaning, same_prose

SAME = [
    ("350.75", "350,75 €"),
    ("1250", "1,250.00"),
    ("1250.5", "1’250.50"),
    ("1234567.5", "12,34,567.50"),
    ("-45", "($45.00)"),
    ("-45", "45,00-"),
    ("−45", "-45"),
    (".5", "0.50"),
    ("12 €", "12.00"),
    ("12 EUR", "12.00"),
    ("12", "12 kg"),
    ("7", "007"),
    ("04", "4"),
    ("1,250", "1,250.00"),
    ("1.250", "1.25"),
    ("١٢.٥", "12.50"),
    ("2026-11-04", "04/11/2026"),
    ("2026-11-04", "mer. 4 novembre 2026"),
    ("2026-11-04", "Nov 4th, 2026 12:00"),
    ("25/12/26", "2026-12-25"),
    ("4.11.2026", "04/11/2026"),
    ("9:30 pm", "21:30"),
    ("9h", "09:00"),
    ("2026-11-04T09:30", "04/11/2026 09:30:00"),
    ("0612345678", "06.12.34.56.78"),
    ("06.12.34.56.78", "0612345678"),
    ("555-123-4567", "(555) 123-4567"),
    ("fr7630006000011234567890189", "FR76 3000 6000 0112 3456 7890 189"),
    ("dupont  ", "DUPONT"),
    ("l'Écluse", "l’Écluse"),
    ("", "__/__/____"),
]
DIFFERENT = [
    ("12,50", "1,250"),
    ("12.50", "1250"),
    ("1250", "12.50"),
    ("1.250", "1250"),
    ("1,250", "1.25"),
    ("1.250", "1,250"),
    ("12", "12k"),
    ("-45", "45"),
    ("45", "(45)"),
    ("12.345", "12.35"),
    ("$12", "12 €"),
    ("12k", "12"),
    ("12 kg", "12 g"),
    ("125 kg", "12.5 kg"),
    ("7.5%", "0.075"),
    ("01234", "1234"),
    ("1 2", "12"),
    ("1/2", "12"),
    ("10-12", "1012"),
    ("1.2.3", "12.3"),
    ("192.168.1.10", "192.168.110"),
    ("04/11/2026", "11/04/2026"),
    ("2026-11-04", "20/26/1104"),
    ("1/2/2026", "12/20/26"),
    ("04/11/1950", "04/11/50"),
    ("2026-11-04 09:30", "2026-11-04"),
    ("9:30", "93:0"),
    ("9:30 pm", "09:30"),
    ("+33612345678", "(336) 123-45678"),
    ("0612", "06 12 __ __ __"),
    ("a.b@x.fr", "ab@x.fr"),
    ("O'Brien", "OBrien"),
    ("A+", "A"),
    ("René", "Rene"),
    ("Br", "Brest"),
    ("", "0.00"),
    ("x", ""),
]


@pytest.mark.parametrize(("typed", "held"), SAME + DIFFERENT)
def test_a_reformatted_text_is_the_same_and_a_mangled_one_is_not(typed, held):
    assert same_meaning(typed, held, FieldFormat()) == ((typed, held) in SAME)


@pytest.mark.parametrize(
    ("typed", "held", "same_in", "different_in"),
    [
        ("2026-11-04", "11/04/2026", {"placeholder": "MM/DD/YYYY"}, {"placeholder": "jj/mm/aaaa"}),
        ("2026-11-04", "04/11/2026", {"earlier": "25/12/2025"}, {"earlier": "12/25/2025"}),
        ("04/11/2026", "April 11, 2026", {"language": "en-US"}, {"language": "fr"}),
        ("2026-03-04", "4. März 2026", {"language": "de"}, {"language": "not a language"}),
        ("1250", "1.250", {"earlier": "20,50"}, {"earlier": "0.000"}),
        ("1,250", "1,25", {"language": "fr"}, {"language": "en"}),
        ("12 kg", "12", {"label": "Weight (kg)"}, {"label": "Weight (g)"}),
        ("612345678", "+33 6 12 34 56 78", {"prefix": "+33 "}, {}),
        ("350", "2026-350", {"prefix": "2026-"}, {"prefix": "20"}),
        ("ada", "ada@example.com", {"suffix": "@example.com"}, {}),
    ],
)
def test_the_field_and_its_page_decide_a_doubtful_case(typed, held, same_in, different_in):
    assert same_meaning(typed, held, FieldFormat(**same_in))
    assert not same_meaning(typed, held, FieldFormat(**different_in))


@pytest.mark.parametrize(("typed", "prefix"), [("350", "20"), ("45", "-"), ("5", "0.0")])
def test_digits_or_a_sign_before_a_number_are_never_a_fixed_prefix(typed, prefix):
    assert not same_meaning(typed, prefix + typed, FieldFormat(prefix=prefix))


LOCALES = st.sampled_from(["en_US", "en_IN", "fr", "de", "de_CH", "es", "pt_BR", "sv", "pl"])


@given(st.decimals(-(10**8), 10**8, places=2), LOCALES, st.sampled_from(["10", "0.1", "-1", "100"]))
def test_an_amount_is_itself_in_every_locale_and_is_no_other(amount, locale, factor):
    def written(number):
        return format_decimal(number, "#,##0.00##", locale=locale)

    assert same_meaning(str(amount), written(amount), FieldFormat())
    other = written(amount * Decimal(factor))
    assert not amount or not same_meaning(str(amount), other, FieldFormat(earlier=written(Decimal("0.5"))))


@given(st.dates().filter(lambda day: day.year > 999), st.sampled_from(["en_US", "fr", "de", "es", "it", "nl"]))
def test_a_date_is_itself_when_it_is_spelt_out_in_the_page_s_language(day, locale):
    held, field = format_date(day, "long", locale=locale), FieldFormat(language=locale)
    assert same_meaning(day.isoformat(), held, field)
    assert not same_meaning(day.replace(day=day.day % 28 + 1).isoformat(), held, field)


def test_a_rich_text_may_lose_its_marks_but_not_its_numbers():
    assert same_prose("- one\n1. **two** is 12.50", "one\ntwo is 12.50")
    assert not same_prose("Owes -12.50", "Owes 12.50")
    assert not same_prose("Owes 12.50", "Owes 1250")
