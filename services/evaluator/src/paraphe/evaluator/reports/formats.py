"""Writes a run as a report file. In every format, whatever a page or a model wrote stays plain text."""

import asyncio
import json
import re
from typing import Literal
from xml.etree import ElementTree

from paraphe.evaluator.reports import outline
from paraphe.evaluator.reports.faults import failures_first, faults
from paraphe.evaluator.reports.html import saved_page
from paraphe.evaluator.reports.ways import way_of
from paraphe.evaluator.reports.wording import title
from paraphe.evaluator.runs.service import Runs
from paraphe.evaluator.runs.summary import Run
from paraphe.service.text import visible
from paraphe.web.translation import Language, speaking

Format = Literal["report.json", "report.md", "report.html", "junit.xml"]
MEDIA_TYPES: dict[Format, str] = {
    "report.json": "application/json",
    "report.md": "text/markdown",
    "report.html": "text/html",
    "junit.xml": "application/xml",
}
_MOST_IN_MARKDOWN = 100  # GitHub takes at most 1 MiB for a job's summary.


async def build_report(runs: Runs, run_id: str, name: Format, lang: Language) -> str:
    """Returns a run's report in one format. Only the HTML page is translated, since programs read the others."""
    with speaking(lang if name == "report.html" else "en"):
        run = await runs.get(run_id)
        if name == "report.html":
            return await saved_page(runs, run)
        return await asyncio.to_thread(render, name, run)


def render(name: Literal["report.json", "report.md", "junit.xml"], run: Run) -> str:
    match name:
        case "report.json":
            return run.model_dump_json(indent=1)
        case "report.md":
            return _markdown(run)
        case "junit.xml":
            return _junit(run)


def _markdown_code(text: str) -> str:
    """Returns a text as a Markdown code span, in which not even a bare URL or an @name becomes a link."""
    text = visible(" ".join(text.split()))[:1000]
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"


def _markdown_text(text: str) -> str:
    """Escapes a text so that Markdown shows it as it is."""
    # A word joiner keeps a host from turning URLs, mentions and issue numbers into links.
    escaped = re.sub(r"[\\`*_[\]<>|~&$!]", r"\\\g<0>", visible(text))
    return re.sub(r"@|#|:(?=//)|(?<=www)\.", "\\g<0>\u2060", escaped)


def _markdown(run: Run) -> str:
    blocks = [f"**{run.notice}**"] if run.notice else []
    blocks += [f"# Paraphe: {run.verdict or run.status}", *map(_markdown_text, outline.closing(run))]
    for table in outline.tables(run):
        rows = [table.header, ["---"] * len(table.header), *table.rows]
        blocks += [
            f"## {table.title}",
            "\n".join(f"| {' | '.join(map(_markdown_text, row))} |" for row in rows),
        ]
    failed = [trial for trial in failures_first(run.trials) if faults(trial)]
    for trial in failed[:_MOST_IN_MARKDOWN]:
        lines = [f"- Way: {_markdown_text(way)}"] if (way := way_of(run, trial)) else []
        lines += [f"- Answer: {_markdown_code(trial.answer)}"] if trial.answer else []
        lines += (
            [f"- Values: {_markdown_code(json.dumps(trial.values, ensure_ascii=False))}"]
            if trial.values
            else []
        )
        lines += [f"- Gap: {_markdown_code(gap)}" for gap in faults(trial)[:8]]
        blocks += [f"### {_markdown_text(title(trial))}: {trial.verdict or 'not finished'}", "\n".join(lines)]
    if len(failed) > _MOST_IN_MARKDOWN:
        blocks.append(f"report.json has the other {len(failed) - _MOST_IN_MARKDOWN}.")
    blocks.append(f"Run {run.id}, suite hash {run.suite_hash}, Paraphe {run.version}.")
    return "\n\n".join(blocks) + "\n"


def _junit(run: Run) -> str:
    def text(lines: list[str]) -> str:
        # XML cannot hold those two characters.
        return re.sub("[\ufffe\uffff]", "\ufffd", visible("\n".join(lines), keep="\n"))

    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", name=text([run.suite]), timestamp=run.created_at.isoformat()
    )
    for trial in run.trials:
        case = ElementTree.SubElement(
            suite, "testcase", name=title(trial), classname=text([run.suite]), time=str(trial.seconds or 0)
        )
        if way := way_of(run, trial):
            properties = ElementTree.SubElement(case, "properties")
            ElementTree.SubElement(properties, "property", name="way", value=text([way]))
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
