"""Checks that a page's text means what a person sees, whatever draws it."""

import pytest

from paraphe.contracts.page_text import without_control_refs
from support.harness import Tab

DEBT = "<style>.d::before { content: '−' }</style>"


@pytest.mark.parametrize(
    ("page_html", "text"),
    [
        (f"{DEBT}<span class=d>45.00</span>", "−45.00"),
        (f"{DEBT}<span class=d></span>45.00", "−45.00"),
        (f"{DEBT}<table><tr><td>A<td class=d>45.00</table>", "A|−45.00"),
        (f"{DEBT}<div onclick=';'><b class=d>45.00</b></div>", '[clickable "−45.00"]'),
        (f"{DEBT}<a href=#><b class=d aria-hidden=true></b>45</a>", '[link "45" showing "−45"]'),
        ("<style>b:before { content: '(' } b:after { content: ')' }</style><b>45</b>", "(45)"),
        ("<style>b::after { content: attr(data-unit) }</style><b data-unit=kg>12</b>", "12 kg"),
        ("<style>b::after { content: var(--unit) }</style><b style='--unit: \"%\"'>12</b>", "12%"),
        ("<style>b::before { content: '-' / '' }</style><b>45</b>", "-45"),
        ("<style>p { & b::before { content: '$' } }</style><p><b>45</b>", "$45"),
        ("<style>p > ::before { content: '$' }</style><p><b>45</b>", "$45"),
        ("<style>b::after { content: '.' }</style><b>12</b>50", "12.50"),
        ("<style>b::after { content: ' overdue' }</style><b>Invoice</b>", "Invoice overdue"),
        (f"<p><template shadowrootmode=open>{DEBT}<b class=d>45</b></template>", "−45"),
        ("<style>b::after { content: '›' }</style><b>Home</b><i>Orders</i>", "Home Orders"),
        ("<style>b::after { content: 'tip'; opacity: 0 }</style><b>45</b>", "45"),
        ("<style>i::before { content: '\\f068' }</style><i class='fa fa-minus'></i> 45", '[icon "Minus"] 45'),
        ("<ol start=4><li>Pack<li value=9>Ship</ol><ul><li>Weigh</ul>", "4. Pack\n9. Ship\nWeigh"),
        ("<b>12</b><b style='margin-left: 12px'>345</b>", "12 · 345"),
        ("<b style='padding: 0 8px'>Paid</b><b style='padding: 0 8px'>Late</b>", "Paid Late"),
        ("<b>12</b><b style='margin-left: .25em'>345</b>", "12 345"),
        (f"{DEBT}<span class=d></span> <b>46</b>", "− 46"),
        ("<table><tr style='text-decoration: line-through'><td>A<td>45</table>", "~~A~~|~~45~~"),
        ("<p style='display: flex'><b>-</b><b>12</b><b>.50</b>", "-12.50"),
        ("<p style='display: flex; gap: 1em'><b>12</b><b>50</b>", "12\n50"),
        ("<style>b::before { content: counters(n, '.') '. ' }</style><b>5 lamps</b>", "5 lamps"),
        ("<ol reversed><li>Pack<li hidden>Weigh<li>Ship</ol>", "2. Pack\n1. Ship"),
        ("<b>12</b><i>345</i>", "12345"),
        ("<table><tr><td>A<td><div>12</div><div>345</div><td>1<br>2</table>", "A|12 · 345|1 · 2"),
        (
            "<b style='display: inline-block'>12</b><b style='display: inline-block; margin-left: 1em'>345</b>",
            "12 · 345",
        ),
        ("<b style='font-size: 0'>0045</b>45", "0045 · 45"),
        ("12<b style='position: relative; top: -6px'>50</b>", "12^50"),
    ],
)
def test_what_is_drawn_is_read(load, page_html, text):
    assert without_control_refs(load(f"<meta charset=utf-8>{page_html}").tree) == text


def test_a_sheet_that_cannot_be_read_still_gives_its_sign(stack, site, foreign):
    foreign.pages["/style.css"] = 200, {"Content-Type": "text/css"}, "b::before { content: '-' }"
    site.pages["/"] = f"<link rel=stylesheet href={foreign.url}/style.css><b>45</b>"
    tab = Tab(stack.browser, site.url, [site.url, foreign.url])
    tab.close()
    assert tab.tree == "-45"
