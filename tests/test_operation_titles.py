"""Checks that a learnt operation's title keeps a task's wording and none of its values."""

import pytest

from paraphe.authoring.operations.titles import title_from


@pytest.mark.parametrize(
    ("wording", "values", "title"),
    [
        ("Set the price of “Lamp” to 25.", ["Lamp", "25.00"], "Set the price of … to …"),
        ("Cancel SO-1, SO-12 and SO-3.", ["SO-1", "SO-12", "SO-3"], "Cancel …"),
        ("Put issue 3 on hold, not 33.", ["3", "on_hold", ""], "Put issue … …, not 33"),
        ("Move it from 2 May 2027 to 3 May 2027.", ["2027-05-03"], "Move it from 2 May 2027 to …"),
        ("Pay Ann the sum due on 5 March.", ["Ann"], "Pay … the sum due on 5 March"),
    ],
)
def test_a_title_has_a_gap_for_each_value(wording, values, title):
    assert title_from(wording, values) == title
