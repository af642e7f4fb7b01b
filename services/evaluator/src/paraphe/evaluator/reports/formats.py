"""A run as a file. Whatever a page or a model wrote stays text in each."""

import asyncio
import json
import re
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from paraphe.evaluator.reports import outline, wording
from paraphe.evaluator.reports.outline import title
from paraphe.evaluator.runs import caveats
from paraphe.evaluator.runs.service import Runs
from paraphe.evaluator.runs.summary import MEASURES, Run
from paraphe.evaluator.trials.records import Trace, Trial
from paraphe.service.text import visible
from paraphe.web.pages import Pages
from paraphe.web.translation import Language

Format = Literal["report.json", "report.md", "report.html", "junit.xml"]
MEDIA_TYPES: dict[Format, str] = {
    "report.json": "application/json",
    "report.md": "text/markdown",
    "report.html": "text/html",
    "junit.xml": "application/xml",
}
MOST_TRACES = 300
_MOST_IN_MARKDOWN = 100  # GitHub takes 1 MiB for a job's summary


def faults(trial: Trial) -> list[str]:
    """What is wrong with a trial. In a check, a wrong agent's failure is as it should be."""
    if trial.agent and trial.verdict != "error":
        return [trial.misjudged] if trial.misjudged else []
    return trial.gaps


def failures_first(trials: list[Trial]) -> list[Trial]:
    return sorted(trials, key=lambda trial: (not faults(trial), not trial.damage, trial.verdict is None))


PAGES = Pages(
    Path(__file__).with_name("templates"),
    words=wording,
    caveats=caveats,
    MEASURES=MEASURES,
    faults=faults,
    title=title,
    outline=outline,
    worst_first=lambda tasks: sorted(tasks, key=lambda task: (task.passed / (task.graded or 1), -task.errors)),
    failures_first=failures_first,
)


async def build_report(runs: Runs, run_id: str, name: Format, lang: Language) -> str:
    run, traces = await runs.get(run_id), {}
    if name == "report.html":
        chosen = [trial.number for trial in failures_first(run.trials) if trial.verdict or trial.gaps][
            :MOST_TRACES
        ]
        traces = {number: (await runs.store.trial(run.id, number))[1] for number in chosen}
    return await asyncio.to_thread(render, name, run, traces, lang)


def render(name: Format, run: Run, traces: dict[int, Trace], lang: Language) -> str:
    match name:
        case "report.json":
            return run.model_dump_json(indent=1)
        case "report.md":
            return _markdown(run)
        case "junit.xml":
            return _junit(run)
        case "report.html":
            return PAGES.render("run.html", lang, run=run, traces=traces, standalone=True)


def _code(text: str) -> str:
    """In a code span, not even a bare URL or an @name means anything."""
    text = visible(" ".join(text.split()))[:1000]
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"


def _prose(text: str) -> str:
    # A word joiner keeps a host from turning URLs, mentions and issue numbers into links.
    escaped = re.sub(r"[\\`*_[\]<>|~&$!]", r"\\\g<0>", visible(text))
    return re.sub(r"@|#|:(?=//)|(?<=www)\.", "\\g<0>\u2060", escaped)


def _markdown(run: Run) -> str:
    blocks = [f"**{run.notice}**"] if run.notice else []
    blocks += [f"# Paraphe: {run.verdict or run.status}", *map(_prose, outline.closing(run))]
    for table in outline.tables(run):
        rows = [table.header, ["---"] * len(table.header), *table.rows]
        blocks += [f"## {table.title}", "\n".join(f"| {' | '.join(map(_prose, row))} |" for row in rows)]
    failed = [trial for trial in failures_first(run.trials) if faults(trial)]
    for trial in failed[:_MOST_IN_MARKDOWN]:
        lines = [f"- Answer: {_code(trial.answer)}"] if trial.answer else []
        lines += [f"- Values: {_code(json.dumps(trial.values, ensure_ascii=False))}"] if trial.values else []
        lines += [f"- Gap: {_code(gap)}" for gap in faults(trial)[:8]]
        blocks += [f"### {_prose(title(trial))}: {trial.verdict or 'not finished'}", "\n".join(lines)]
    if len(failed) > _MOST_IN_MARKDOWN:
        blocks.append(f"report.json has the other {len(failed) - _MOST_IN_MARKDOWN}.")
    blocks.append(f"Run {run.id}, suite hash {run.suite_hash}, Paraphe {run.version}.")
    return "\n\n".join(blocks) + "\n"


def _junit(run: Run) -> str:
    def text(lines: list[str]) -> str:
        return re.sub("[\ufffe\uffff]", "\ufffd", visible("\n".join(lines), keep="\n"))  # XML cannot hold them

    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", name=text([run.suite]), timestamp=run.created_at.isoformat()
    )
    for trial in run.trials:
        case = ElementTree.SubElement(
            suite, "testcase", name=title(trial), classname=text([run.suite]), time=str(trial.seconds or 0)
        )
        if trial.verdict is None and not faults(trial):
            ElementTree.SubElement(case, "skipped", message=text([run.stopped or "Not run yet."]))
        elif gaps := faults(trial):
            kind = "error" if trial.verdict == "error" else "failure"
            ElementTree.SubElement(case, kind, message=text(gaps[:1])).text = text(gaps)
        ElementTree.SubElement(case, "system-out").text = text([trial.answer or "", *trial.guardrails])
    ElementTree.SubElement(suite, "system-out").text = text(
        [*filter(None, [run.notice]), *outline.closing(run)]
    )
    for attribute, path in {
        "tests": ".",
        "failures": "failure",
        "errors": "error",
        "skipped": "skipped",
    }.items():
        suite.set(attribute, str(len(suite.findall(f"testcase/{path}"))))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True)
