"""Checks how the rows of an altered request are compared with those of the real one, and what proofs add up to."""

import pytest

from paraphe.evaluator.grading.evidence import OperationProof
from paraphe.evaluator.probing.effects import Effect, UsualEffect
from paraphe.evaluator.runs.proofs import standing_of
from paraphe.rows.row_change import RowChange


def inserted(table, key, **values):
    return RowChange(table=table, operation="insert", key={"id": key}, before=None, after={"id": key} | values)


def repriced(key="7", new_key="90", to="Ann", status=303):
    before, after = ({"id": key, "is_current": flag} for flag in ("true", "false"))
    ended = RowChange(
        table="prices", operation="update", key={"id": key}, before=before, after=after, changed=["is_current"]
    )
    rows = [ended, inserted("prices", new_key, note=f"Price {new_key} was sent to {to}")]
    return Effect(status, rows, rows)


def only(status, *rows):
    return Effect(status, list(rows), list(rows))


@pytest.mark.parametrize(
    ("effect", "difference"),
    [
        (repriced(new_key="92"), "same"),
        (repriced(key="8", new_key="92"), "other"),
        (repriced(new_key="92", to="Bob"), "other"),
        (only(303), "refused"),
        (only(422, inserted("log", "1")), "refused"),
        (only(200, inserted("refunds", "1")), "other"),
        (only(None), "unknown"),
    ],
)
def test_only_what_the_real_request_generates_may_differ(effect, difference):
    usual = UsualEffect(repriced())
    assert usual.add(repriced(new_key="91")) and not usual.add(only(422))
    assert usual.compare(effect) == difference


def test_an_operation_is_proven_only_once_each_of_its_routes_is():
    first, second = (
        OperationProof(operation="pay", digest="d", route=route, routes=2, alterations=9) for route in (0, 1)
    )
    loose, silent = second.model_copy(update={"faults": ["x"]}), second.model_copy(update={"doubt": "x"})
    proofs = ([], [first, first], [first, second], [first, second, loose], [first, silent])
    assert list(map(standing_of, proofs)) == ["unproven", "unproven", "proven", "loose", "unproven"]
    refused = silent.model_copy(update={"alterations": 0})
    proofs = ([first, refused], [first, second, refused], [first, second, silent])
    assert list(map(standing_of, proofs)) == ["unproven", "proven", "unproven"]
