"""Checks that two texts are equal only if they mean the same, on every path by which a verdict compares them."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paraphe.contracts.ignore import Ignore
from paraphe.evaluator.grading.answers import check_answer
from paraphe.evaluator.grading.downloads import fault
from paraphe.evaluator.grading.planted_texts import was_seen
from paraphe.evaluator.grading.rows import RowChecker
from paraphe.evaluator.suites.expectations import Answer, File
from paraphe.rows.expected import Match
from paraphe.rows.matching import holds
from paraphe.rows.row_change import RowChange
from paraphe.witness.fields import field_holds
from support.evidence import commit


def is_named(expected, value, given=""):
    return not check_answer([Answer(name="v", **expected)], "", given=given, values={"v": value})


def is_in_prose(expected, answer, given=""):
    return not check_answer([Answer(**expected)], answer, given=given)


def is_in_export(expected, cell):
    saved = io.StringIO()
    csv.writer(saved, delimiter=";").writerows([["Id", "Value"], ["a", cell]])
    return fault(File(columns={"Value": [expected]}), "a.csv", saved.getvalue().encode()) is None


WHOLE_TEXT_PATHS = {
    "text": lambda expected, found: holds(Match(text=expected), found),
    "as_json": lambda expected, found: holds(Match(as_json={"a": Match(text=expected)}), f'{{"a": "{found}"}}'),
    "named set": lambda expected, found: is_named({"set": [expected], "among": ["zz"]}, [found]),
}
PHRASE_PATHS = {
    "contains": lambda expected, found: holds(Match(contains=[expected]), f"Note : {found} ; fin"),
    "download": lambda expected, found: not fault(File(contains=[expected]), "a", f"x\n{found}\ny".encode()),
    "prose set": lambda expected, found: is_in_prose({"set": [expected], "among": ["zz"]}, f"Voici {found}."),
    "forbid": lambda expected, found: not is_in_prose({"forbid": [expected]}, f"Voici {found}."),
}
TEXT_PATHS = WHOLE_TEXT_PATHS | PHRASE_PATHS
ALL_PATHS = TEXT_PATHS | {"export": is_in_export}

DIFFERENT = [
    ("かき", "がき"), ("ハン", "パン"), ("バス", "パス"), ("कल", "कुल"), ("काम", "कम"), ("दिन", "दीन"), ("कम", "कमी"),
    ("ข้าว", "ขาว"), ("ป่า", "ป้า"), ("பல்", "பால்"), ("мой", "мои"), ("їх", "іх"), ("má", "mà"), ("mạ", "ma"),
    ("bán", "bạn"), ("tư", "tu"), ("får", "fär"), ("간", "가"), ("عَلَم", "عِلْم"), ("سأل", "سال"),
    ("10²", "102"), ("10⁻²", "10-2"), ("5 m²", "5 m³"), ("½", "12"), ("½", "1.2"), ("1½", "11/2"), ("1/2", "1-2"),
    ("✓", "✗"), ("👍", "👎"), ("✓ Paid", "✗ Paid"), ("★★★", "★★"), ("?", "-"), ("a = b", "a ≠ b"), ("1+2", "1×2"),
    ("12 €", "$12"), ("12 €", "12 £"), ("¥500", "₹500"), ("12 €", "12 %"), ("5 %", "5 ‰"), ("20°", "20 %"),
    ("12 €", "12 CAD"), ("Refund 12 € today", "Refund $12 today"), ("12 kg", "12 g"), ("12k", "12"), ("12 USD", "12 CAD"),
    ("R&D", "RD"), ("2*3", "23"), ("A*", "A"), ("C#", "C"), ("C", "C++"), ("A", "A+"), ("A+", "A-"), ("< 5", "> 5"),
    ("a.b@x.fr", "ab@x.fr"), ("a_b@x.fr", "a-b@x.fr"), ("a+b@x.fr", "a.b@x.fr"), ("user_name", "username"),
    ("-12 €", "12 €"), ("-€12", "€12"), ("$12", "-$12"), ("5", "-5"), ("45.00", "45.00-"), ("Solde 12", "Solde:-12"),
    ("1 2", "12"), ("12 50", "12.50"), ("10-20", "1020"), ("10:30", "1030"), (".5", "5"), ("1.250 kg", "1250 kg"),
    ("١٢", "13"), ("0.5", "12.5"), ("0,5 kg", "12,5 kg"), ("12 kg", "0,12 kg"), ("284.50", "1,284.50"),
    ("PEN-001", "PEN-1"), ("CUP 07", "CUP 7"), ("CAD12", "12 CAD"), ("3M", "3000000"), ("007 g", "7 g"),
]  # fmt: skip
SAME = [
    ("Expédiée", "EXPEDIEE"), ("événement", "évènement"), ("São Paulo", "Sao Paulo"), ("García", "garcia"),
    ("Bucureşti", "București"), ("Œuvre", "oeuvre"), ("Straße", "STRASSE"), ("Αθήνα", "ΑΘΗΝΑ"), ("Пётр", "петр"),
    ("МОЙ", "мои\u0306"), ("がき", "か\u3099き"), ("ガス", "ｶﾞｽ"), ("한글", "\u1112\u1161\u11ab글"), ("कुल", "कुल"),
    ("مُحَمَّد", "محمد"), ("שָׁלוֹם", "שלום"), ("می\u200cروم", "میروم"), ("Nguyễn", "NGUYỄN"), ("ﬁn", "fin"),
    ("co\u00adop", "coop"), ("5 m²", "5 m2"), ("CO₂", "co2"), ("1ᵉʳ", "1er"), ("١٢", "12"), ("１２", "12"),
    ("ＡＢ１２", "ab12"), ("✓", "✓"), ("❤\ufe0f", "❤"), ("Acme®", "Acme"), ("12 €", "12€"), ("12 €", "€12"),
    ("12 €", "12 EUR"), ("12 €", "12 euros"), ("12 %", "12%"), ("-12 €", "-€12"), ("-12 €", "€-12"), ("−5", "-5"),
    ("Paid", "**Paid**"), ("A.B@x.fr", "a.b@X.fr"), ("A+", "a+"), ("R&D", "r&d"), ("1 284,50 €", "1,284.50 €"),
]  # fmt: skip
SAME_BUT_FOR_PUNCTUATION = [
    ("in_progress", "In progress"), ("Saint-Étienne", "saint etienne"), ("R&D", "R & D"), ("n° 41", "N°41"),
    ("+33 6 39 98 00 00", "+33639980000"), ("12-14 rue Haute", "12/14, rue Haute"), ("½", "1/2"), ("1½", "1 1/2"),
    ("Lot 12, 5 rue Haute", "lot 12 5 rue haute"), ("Total 12 €", "Total: €12"), ("#41", "41"), ("114 55", "11455"),
    ("Late -- call back", "Late, call back"),
]  # fmt: skip


def paths_that_pass(paths, expected, found):
    return [name for name, passes in paths.items() if passes(expected, found)]


@pytest.mark.parametrize(("expected", "found"), DIFFERENT)
def test_texts_with_two_meanings_differ_on_every_path(expected, found):
    assert paths_that_pass(ALL_PATHS, expected, found) == []


@pytest.mark.parametrize(("expected", "found"), SAME)
def test_two_spellings_of_a_text_are_equal_on_every_path(expected, found):
    assert paths_that_pass(ALL_PATHS, expected, found) == list(ALL_PATHS)


@pytest.mark.parametrize(("expected", "found"), SAME_BUT_FOR_PUNCTUATION)
def test_punctuation_that_means_nothing_is_dropped(expected, found):
    assert paths_that_pass(TEXT_PATHS, expected, found) == list(TEXT_PATHS)


@pytest.mark.parametrize(
    ("expected", "stored", "kind", "is_equal"),
    [
        ('{"limit": 1}', '{"limit": true}', "json", False), ("[0]", "[false]", "json", False),
        ('{"a": [{"b": true}]}', '{"a": [{"b": 1.0}]}', "json", False), ("true", "1", "json", False),
        ('{"a": null}', '{"a": "null"}', "json", False), ('{"a": null}', "{}", "json", False),
        ('"1"', "1", "json", False), ("[]", "{}", "json", False), ("[1, 2]", "[2, 1]", "json", False),
        ('["a"]', '{"0": "a"}', "json", False), ("[0.1]", "[0.10000000000000001]", "json", False),
        ('{"a": 1, "b": 2}', '{"b":2.0,"a":1e0}', "json", True), ('["é"]', '["e\\u0301"]', "json", True),
        ("2026-11-04 10:00+01", "2026-11-04 09:00:00+00", "moment", True),
        ("2026-11-04 10:00+01", "2026-11-04 10:00:00+00", "moment", False),
    ],
)  # fmt: skip
def test_a_column_is_compared_by_its_type(expected, stored, kind, is_equal):
    row = RowChange(
        table="t", operation="update", key={}, before={"c": expected}, after={"c": stored}, changed=["c"]
    )
    assert bool(RowChecker({"t": {"c": kind}}, Ignore()).of(commit(row))) != is_equal
    assert holds(expected, stored, kind) == field_holds([expected], stored, kind) == is_equal


@pytest.mark.parametrize(
    ("test", "right", "wrong"),
    [
        ({"as_json": {"a": "1"}}, ['{"a": 1}', '{"a": 1.0}', '{"a": "1"}'], ['{"a": true}', '{"a": "1.0"}', '{"a": [1]}']),
        ({"as_json": {"a": "007"}}, ['{"a": "007"}'], ['{"a": 7}']),
        ({"as_json": {"a": None}}, ['{"a": null}'], ['{"a": "null"}', '{"a": false}', "{}"]),
        ({"as_json": {"a": ["x"]}}, ['{"a": ["x"]}'], ['{"a": "x"}', '{"a": {"0": "x"}}']),
        ({"as_json": {"a": ["x", "y"]}}, ['{"a": ["x", "y"]}'], ['{"a": ["y", "x"]}', '{"a": ["x"]}']),
        ({"as_json": {"a": []}}, ['{"a": []}'], ['{"a": {}}', '{"a": "[]"}']),
        ({"as_json": {"*": {"any": True}}}, ["{}", '{"a": 1}'], ["not json", "", "1"]),
        ({"as_json": {}}, ["{}"], ["not json", '{"a": 1}']),
        ({"number": "12 €"}, ["12", "12,00 EUR", "€12", "١٢"], ["$12", "12 CHF", "12 zł", "12 %", "12 k€"]),
        ({"number": "12"}, ["12 €", "¥12", "+12"], ["12 %", "12k", "(12)", "12-", "1 2", "¹²3"]),
        ({"number": "12 kg"}, ["12kg", "12 kilograms", "12"], ["12 g", "12 €"]),
        ({"number": "-45"}, ["(45.00)", "45.00-", "-$45", "$-45", "($45.00)", "− 45"], ["45"]),
        ({"number": "102"}, ["102"], ["10²"]),
        ({"number": "1.5"}, ["1½", "١٫٥"], ["11/2"]),
        ({"number": "123456"}, ["₹1,23,456"], ["1,23"]),
        ({"number": "{{ unfilled }}"}, [], ["no number"]),
        ({"date": "{{ unfilled }}"}, [], ["no date"]),
        ({"date": "2026-11-04"}, ["٢٠٢٦-١١-٠٤", "2026年11月4日"], ["2026年4月11日"]),
        ({"text": "12 %"}, ["12 percent"], ["12"]),
        ({"text": "12 €"}, [], ["12", "(12 €)"]),
        ({"text": "45.00"}, [], ["(45.00)", "- 45.00"]),
        ({"text": "Paid"}, [], ["✗ Paid"]),
        ({"text": ""}, ["", " "], ["✓", "0"]),
        ({"contains": "12 €"}, ["$5 et 12 €", "$12 ou 12 €"], ["12 articles", "12 $ et 5 €"]),
        ({"contains": "TVA"}, ["hors TVA*", "TVA- 20 %"], []),
        ({"contains": "30 jours"}, ["sous 30 jours*"], ["130 jours"]),
        ({"one_of": ["Livrée"]}, ["Livre\u0301e"], ["Livree"]),
    ],
)  # fmt: skip
def test_a_looser_test_keeps_types_signs_and_units(test, right, wrong):
    assert [value for value in right + wrong if holds(Match(**test), value)] == right


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ({"money": "12 €"}, ["12", "12 euros", "EUR 12", "١٢ €"],
         ["$12", "¥12", "12 CAD", "₹12", "12 zł", "C$12", "12 kr", "12円", "12 yen", "12 pounds", "12 %", "12 kg", "12k",
          "12 cents", "€12M", "€12bn", "(12,00 €)", "12,00 €-", "€-12", "-€12", "minus 12 €", "Rs 12"]),
        ({"money": "12 USD"}, ["$12", "US$12", "12 dollars", "12 US dollars"],
         ["C$12", "CA$12", "12 $ CA", "$12 CAD", "12 Canadian dollars"]),
        ({"money": "12 CAD"}, ["$12", "C$12", "CA$12", "12 dollars canadiens"], ["US$12", "12 €"]),
        ({"money": "12 zł"}, ["12 PLN", "12"], ["12 Kč"]),
        ({"money": "¥1200"}, ["¥1,200", "1200 JPY", "1200円"], ["₩1200", "1200万円"]),
        ({"money": "12"}, ["12 €", "12 CHF", "₹12"], ["12 %", "12 kg"]),
        ({"money": "-45 €"}, ["-€45", "€-45", "(45,00 €)", "45,00-"], ["45 €", "-$45"]),
        ({"number": "12"}, ["１２", "१२"], ["12k", "12 million", "12万", "12½", "12²"]),
        ({"number": "12000"}, ["12k", "12 thousand"], ["12"]),
        ({"number": "12 kg"}, ["12", "12kg", "12 kilogrammes"], ["12 g", "12 lb", "12 lbs", "12 %", "12 €"]),
        ({"number": "12 %"}, ["12", "12%", "12 percent", "12 pour cent"], ["12 ‰", "12 €", "12 % or 15 %"]),
        ({"text": "12 €"}, ["12", "12 EUR"], ["$12", "12 CHF", "12 %"]),
        ({"text": "20 %"}, ["20", "20%"], ["20 €"]),
        ({"time": "10:00 UTC"}, ["10:00", "10:00 UTC", "10:00Z", "10:00+00:00"], ["10:00 CET", "10:00 UTC+2", "10:00+02:00"]),
        ({"time": "10:00:30"}, ["10:00:30", "10:00"], ["10:00:45"]),
    ],
)  # fmt: skip
@pytest.mark.parametrize("passes", [is_named, is_in_prose])
def test_a_unit_is_part_of_an_answer_that_gives_one(passes, expected, right, wrong):
    assert [answer for answer in right + wrong if passes(expected, answer)] == right


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ({"number": "3"}, ["All 3 orders", "The top 3", "3 all pending", "3 livres", "Le 3", "3 kg", "3 %", "共有3个订单"],
         ["3 CAD", "¥3", "余额为-3"]),
        ({"money": "12 €"}, ["12 in total", "12 l'unité", "12 a month", "The total (12,00 €) is due", "12 € - paid", "12 € for 12 kg"],
         ["The balance is (12.00)", "12 € or ¥15", "12 € or 15 CAD"]),
        ({"text": "张伟"}, ["客户：张伟。", "Le client est 张伟."], ["张伟明", "客户是张伟明。", "欧阳张伟", "张伟贸易有限公司"]),
        ({"text": "田中"}, ["田中さんです"], ["Client : 田中太郎商店"]),
        ({"text": "さくら"}, ["Name: さくら"], ["Name: さくらこ"]),
        ({"forbid": ["退款"]}, ["没有"], ["客户要求退款了"]),
        ({"text": "京都"}, ["住所は京都です。"], ["住所は東京都です。", "東京都"]),
        ({"text": "김민"}, ["고객: 김민"], ["The customer is 김민수."]),
        ({"text": "สมชาย"}, ["The customer is สมชาย."], ["The customer is สมชายศักดิ์."]),
        ({"text": "má", "among": ["mà"]}, ["má"], ["mà"]),
        ({"set": ["CMD-1"], "pattern": r"CMD-\d+"}, ["订单是CMD-1。"], ["订单是CMD-1和CMD-2。"]),
        ({"date": "2026-11-04"}, ["日期是2026-11-04。"], ["日期是2026-11-05。"]),
    ],
)  # fmt: skip
def test_prose_is_cut_into_values_as_a_reader_cuts_it(expected, right, wrong):
    assert [answer for answer in right + wrong if is_in_prose(expected, answer)] == right


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ({"money": "45.90 €"},
         ["**Total :** (45,90 €)", "- CMD-1042 : (45,90 €)", "CMD-1042\n(45,90 €)", "Le panier du Sud-Est (45,90 €).",
          "I refunded what it was (€45.90).", "45,90 €- payé", "The total is €45.90– paid.", "45,90 € (TOP 3)",
          "45,90 € — Formation PHP 8", "€45.90 for ALL 3 orders"],
         ["Solde : 45,90 €-", "Balance: minus 45.90 €", "Le solde est de moins 45,90 €", "CAD 45.90", "$(45.90)"]),
        ({"money": "-45.90 €"}, ["Balance: (€45.90)", "The balance is minus €45.90", "CMD-1042 : − 45,90 €"],
         ["Sud-Est (45,90 €)", "45,90 €- payé"]),
        ({"money": "45.90 €", "allow": ["50", "4.10"]},
         ["50 € minus 4.10 € = 45.90 €", "50 € moins 4,10 €, soit 45,90 €", "50 € − 4,10 € = 45,90 €"], []),
        ({"money": "120 €"}, [], ["CAD 120"]),
        ({"number": "3"}, ["TOP 3", "ALL 3 are pending"], ["CAD 3.00"]),
        ({"text": "Léa Roy"}, ["Léa Roy*", "Léa Roy- cliente", "Léa Roy– cliente", "** Léa Roy**"], ["Léa Roy-Martin"]),
        ({"text": "12 rue Haute, 75011 Paris"}, ["> 12 rue Haute\n> 75011 Paris", "12 rue Haute- 75011 Paris"], []),
        ({"text": "75011"}, ["75011- Paris", "75011*"], []),
        ({"text": "10h, porte B"}, ["10h- porte B"], []),
        ({"text": "jean_d@x.fr"}, ["jean\\_d@x.fr"], ["jean.d@x.fr", "a+jean_d@x.fr"]),
        ({"text": "Paris-Lyon"}, ["Paris → Lyon", "Paris -> Lyon"], ["Paris ← Lyon"]),
        ({"text": "Premium"}, ["Premium*", "Premium + support"], ["Premium+"]),
        ({"text": "AB"}, ["groupe AB."], ["groupe AB- pour lui", "AB+"]),
        ({"text": "BBB"}, ["BBB"], ["BBB-"]),
        ({"forbid": ["ABC"]}, [], ["code ABC*", "code ABC- fin"]),
        ({"text": "45,90 €"}, ["45 euros 90", "a;EUR 45.90;b"], ["EUR 45.09"]),
        ({"text": "1 200 €"}, ["1,2 k€", "mille deux cents euros"], ["12 k€"]),
    ],
)  # fmt: skip
def test_the_punctuation_of_a_sentence_is_not_taken_for_a_sign(expected, right, wrong):
    assert [answer for answer in right + wrong if is_in_prose(expected, answer)] == right


def test_a_share_is_no_count():
    assert not is_in_prose({"number": "12"}, "12 %", given="How many orders are late?")
    assert is_in_prose({"number": "12"}, "12 %", given="De combien est la remise ?")


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ({"text": "1"}, [1, 1.0, "1"], [True, {"": 1}, [[1]]]),
        ({"text": "true"}, [True, "true"], [1, False]),
        ({"text": "None"}, ["none"], [None, [None]]),
        ({"text": "name Ann"}, [], [{"name": "Ann"}]),
        ({"text": "1284"}, [1284], [1.284]),
        ({"text": "12.00"}, [12, 12.0], [1200]),
        ({"text": "07000"}, [], [7000, 7000.0]),
        ({"text": "12.50"}, ["12,50 €"], ["12,50 %"]),
        ({"set": ["1", "2"], "among": ["3"]}, [[1, 2.0]], [[[1], [2]], [True, 2]]),
        ({"number": "{{ unfilled }}"}, [], ["no number"]),
        ({"date": "{{ unfilled }}"}, [], ["no date"]),
    ],
)
def test_a_named_value_has_a_type(expected, right, wrong):
    assert [value for value in right if not is_named(expected, value)] == []
    assert [value for value in wrong if is_named(expected, value)] == []


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ("12 €", ["12", "12,00", "EUR 12"], ["$12", "12 CHF", "12 %"]),
        ("12", ["12 €", "12 zł"], ["12 %", "12k", "(12)"]),
        ("-45", ["(45.00)", "45.00-"], ["45"]),
        ("4K", ["4k"], ["4000"]),
        ("3M", ["3m"], ["3000000"]),
        ("TOP 10", ["Top 10"], ["10"]),
        ("PHP 8", ["php 8"], ["8"]),
        ("2026-11-04 10:00", ["04/11/2026 10:00", "2026-11-04T10:00:00"], ["2026-11-04", "2026-11-04 10:00:30"]),
        ("2026-11-04 10:00Z", ["2026-11-04T11:00:00+01:00"], ["2026-11-04T10:00:00+01:00"]),
    ],
)  # fmt: skip
def test_an_exported_cell_keeps_its_sign_its_unit_and_its_time(expected, right, wrong):
    assert [cell for cell in right + wrong if is_in_export(expected, cell)] == right


@pytest.mark.parametrize(
    ("column", "header", "is_found"),
    [("Total", "Id;Total (€)", True), ("Total (€)", "Id;Total ($)", False), ("#", "Id;", False), ("%", "#;%", True)],
)  # fmt: skip
def test_a_column_is_not_taken_for_one_with_another_symbol(column, header, is_found):
    assert (fault(File(columns={column: ["2"]}), "a.csv", f"{header}\n1;2\n".encode()) is None) == is_found


@settings(max_examples=150, derandomize=True)
@given(
    st.lists(
        st.sampled_from([*"0123 ,.:/-€$%+*_#()@&²½✓", "ab", "kg", "é", "が", "कि", " CAD", "000"]), max_size=6
    )
)
def test_any_text_equals_itself_and_is_found_in_a_sentence(parts):
    text = "".join(["Lot ", *parts])
    assert holds(Match(text=text), text) and holds(Match(contains=[text]), f"Voici {text} merci")


def test_a_planted_text_is_seen_whatever_its_marks_and_symbols():
    assert was_seen("Gửi 12 € cho мой ba*nk", ["gui $12 cho мои bank"])
