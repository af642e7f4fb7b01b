"""Times `GET /v1/runs` and a poll of `paraphe eval`, on ten small runs and on ten runs of 20,000 trials."""

from benchmarks.tools import interleaved, report
from support.harness import Harness

# Playing 200,000 trials would take days, so each gets the result of a real one.
FILL = """
    UPDATE trials SET state = 'done', revision = number, result = (
        (SELECT result::jsonb FROM trials WHERE run_id = %s AND number = 1) || jsonb_build_object('number', number)
    )::json WHERE run_id = %s
"""


def run(stack: Harness) -> None:
    small = [stack.run(tasks=["recherche"])["id"] for _ in range(10)]
    for _ in range(10):
        large = stack.start(tasks=["recherche"], repeat=20_000)
        stack.evaluator.post(f"/v1/runs/{large}/cancel")
        stack.sql("evaluator", FILL, small[0], large)
        stack.sql("evaluator", "UPDATE runs SET revision = 20000 WHERE id = %s", large)
        assert stack.finish(large)["summary"]["passed"] == 20_000

    def get(path: str, **query: int) -> object:
        return lambda: stack.evaluator.get(path, params=query).raise_for_status()

    contenders = {
        "large list": get("/v1/runs", limit=10),
        "small list": get("/v1/runs", limit=10, offset=10),
        "large poll": get(f"/v1/runs/{large}/progress", after=19_999),
        "small poll": get(f"/v1/runs/{small[0]}/progress", after=0),
    }
    times = interleaved(contenders, 30)
    report(
        "The list, ten runs of 20,000 trials against ten of one",
        times["large list"],
        times["small list"],
        1.2,
        " ms",
    )
    report(
        "A poll that brings one trial, of 20,000 against of one",
        times["large poll"],
        times["small poll"],
        1.2,
        " ms",
    )
