"""`paraphe perception`."""

import asyncio
from pathlib import Path

from paraphe.evaluator.perception import Perception, PerceptionRequest
from paraphe.evaluator.reports.wording import number
from paraphe.service.settings import Settings
from paraphe.workflows import connection
from paraphe.workflows.terminal import quote, say, table


def run(model: str | None, url: str | None, out: Path) -> None:
    PerceptionRequest(model=model)
    out.mkdir(parents=True, exist_ok=True)
    with connection.running_stack(url) as settings:
        asyncio.run(measure(settings, model, out))


async def measure(settings: Settings, model: str | None, out: Path) -> None:
    async with connection.client(settings, "evaluator") as evaluator:
        request = PerceptionRequest(model=await connection.choose_model(evaluator, model))
        result = Perception.model_validate_json(
            (await evaluator.call("POST", "/v1/perception", request)).content
        )
    (out / "perception.json").write_text(result.model_dump_json(indent=1), encoding="utf-8")
    rows = [
        [
            each.name,
            "{}×{} px".format(*each.pixels) if each.pixels else f"{each.characters} characters",
            f"{each.facts_present}/{each.facts_total}",
            number(each.input_tokens),
            number(each.seconds),
            each.verdict or "–",
        ]
        for each in result.representations
    ]
    table("Tree against screenshot", ["View", "Size", "Facts in it", "Input tokens", "Seconds", "Answer"], rows)
    for each in result.representations:
        for line in [f"does not show {', '.join(each.facts_missing)}"] * bool(each.facts_missing) + each.gaps:
            quote(each.name, line)
    say(
        f"One question per view, to {result.model}."
        if result.model
        else "No model was asked: sizes and facts only."
    )
