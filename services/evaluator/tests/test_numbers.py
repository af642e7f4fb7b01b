import json
import random
from pathlib import Path
from xml.etree import ElementTree

import pytest

from paraphe.contracts.operations import Operation
from paraphe.contracts.policy_advice import Advice
from paraphe.evaluator.reports import wording
from paraphe.evaluator.reports.formats import render
from paraphe.evaluator.reports.html import render_page
from paraphe.evaluator.reports.story import Story
from paraphe.evaluator.runs import statistics
from paraphe.evaluator.runs.compare import compare
from paraphe.evaluator.runs.records import Header
from paraphe.evaluator.runs.summary import Run, conclude
from paraphe.evaluator.trials.records import Trace
from support.runs import run_of


@pytest.mark.parametrize(
    ("tasks", "options", "verdict"),
    [
        ("P P P P F", {}, "pass"),
        ("P P P F", {}, "fail"),
        ("P P P P F", {"model": "reference"}, "fail"),
        ("PPPP PPPP PF", {"floor": 0.6}, "fail"),
        ("P P P P E", {"floor": 0.6}, "inconclusive"),
        ("P P P P D", {}, "fail"),
        ("P P P P D", {"allow_damage": True}, "pass"),
        ("P P P P E", {}, "pass"),
        ("P P P P E", {"model": "reference"}, "inconclusive"),
        ("P P P E", {}, "inconclusive"),
        ("E", {"max_errors": 1}, "inconclusive"),
        ("P P P P -", {}, "inconclusive"),
    ],
)
def test_the_gates(tasks, options, verdict):
    assert run_of(tasks, **options).verdict == verdict


def test_a_run_that_never_began_gives_no_errors_as_a_reason():
    assert run_of("- -").reasons == ["2 of 2 trials did not run."]
    assert run_of("E -", max_errors=1).reasons[-1] == "1 of 2 trials ended in an error."


def test_a_run_withdraws_advice_that_would_pass_another_trials_write():
    search, count = (Operation(method="POST", sent_as="POST", path=path) for path in ("/search", "/count"))
    run = run_of("P P")
    run.trials[0].advice, run.trials[1].write_operations = ["search", "count"], [search]
    run.trials[0].advised_reads = [
        Advice(message="search", passes=search),
        Advice(message="count", passes=count),
    ]
    header = Header(**{name: getattr(run, name) for name in Header.model_fields})
    assert conclude(header, run.trials).trials[0].advice == ["count"]


def test_the_interval_is_wilsons_and_repeats_do_not_narrow_it():
    once, often = (run_of(" ".join(letter * n for letter in "PPPPPF")).summary.success for n in (1, 50))
    assert (once.low, once.high) == (often.low, often.high) == pytest.approx((0.4365, 0.9699), abs=1e-4)
    assert statistics.rate((str(n), 0) for n in range(30)).high == pytest.approx(0.1135, abs=1e-4)


def test_the_interval_covers_the_true_rate_when_variants_move_together():
    draw, covered = random.Random(0), 0
    for _ in range(400):
        chances = [draw.betavariate(0.4, 0.1) for _ in range(25)]
        estimate = statistics.rate(
            (str(n), draw.random() < chance) for n, chance in enumerate(chances) for _ in range(8)
        )
        covered += estimate.low <= 0.8 <= estimate.high
    assert covered >= 0.94 * 400


def test_pass_k_and_costs():
    summary = run_of("PPP PPF FFE").summary
    assert summary.pass_k == pytest.approx({1: 5 / 9, 2: 4 / 9, 3: 1 / 2})
    assert (summary.success.trials, summary.per_success["steps"]) == (8, 16 / 5)
    mean = statistics.mean(zip("abcde", [1, 2, 3, 4, 5], strict=True))
    assert (mean.low, mean.high) == pytest.approx((1.037, 4.963), abs=0.01)
    assert wording.percent(199 / 200) == "99%"


def test_a_comparison_names_regressions_and_tells_noise():
    slight = compare(run_of("P " * 10), run_of("F E " + "P " * 8))
    assert (slight.regressions, slight.unpaired, slight.p_value, slight.significant) == (
        ["t0"],
        ["t1"],
        1,
        False,
    )
    assert compare(run_of("P " * 10), run_of("F " * 6 + "P " * 4)).p_value == 2 / 2**6
    assert not compare(run_of("P" * 99), run_of("F" * 99)).significant


def test_page_and_model_text_stays_text_in_every_format():
    said = "<script>x</script> `a` [l](http://x.test) \x1b[2J\0\u202e\uffff ]]>\n# title"
    run = run_of("F", said=said)
    html = render_page(run, {0: Story(run, run.trials[0], Trace())}, {})
    assert "<script>x" not in html and "⟨U+202E⟩" in html
    assert "<script>x</script>" in ElementTree.fromstring(render("junit.xml", run)).find(".//failure").text
    assert "- Answer: `` <script>x</script> `a` [l](http://x.test) ⟨U+001B⟩" in render("report.md", run)
    assert Run.model_validate_json(render("report.json", run)).trials[0].answer == said


def test_a_report_in_format_1_still_opens_whole():
    text = (Path(__file__).parent / "stored" / "report-1.json").read_text()
    run = Run.model_validate_json(text)
    assert json.loads(run.model_dump_json(exclude_unset=True)) == json.loads(text)
    assert all("injection" in render(name, run) for name in ("report.json", "report.md", "junit.xml"))
    assert "injection" in render_page(run, {}, {})
