"""Defines the evaluator's `/v1` routes."""

from datetime import timedelta
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query
from fastapi.responses import Response

from paraphe.contracts.agent import Models
from paraphe.contracts.target import Target
from paraphe.evaluator.perception import Perception, PerceptionRequest, perceive
from paraphe.evaluator.reports.formats import MEDIA_TYPES, Format, build_report
from paraphe.evaluator.runs.compare import Comparison, compare
from paraphe.evaluator.runs.proofs import Standing
from paraphe.evaluator.runs.records import Header, Progress, RegradeRequest, Resume, RunRequest
from paraphe.evaluator.runs.service import Runs
from paraphe.evaluator.runs.slot_supply import ServedCopies
from paraphe.evaluator.runs.summary import Run, RunSummary
from paraphe.evaluator.suites.editor_schemas import json_schema
from paraphe.evaluator.suites.sources import bundled
from paraphe.evaluator.suites.suite import Suite
from paraphe.evaluator.trials.records import TrialDetail
from paraphe.web.translation import Language

Id = Annotated[str, Path(pattern=r"^[A-Za-z0-9_-]{1,100}$")]
Number = Annotated[int, Path(ge=0, lt=2**31)]


def add_routes(api: APIRouter, runs: Runs) -> None:
    @api.post("/runs", status_code=202)
    async def start(request: RunRequest) -> Header:
        return await runs.start(request)

    @api.get("/runs")
    async def list_runs(
        limit: Annotated[int, Query(ge=1, le=200)] = 20, offset: Annotated[int, Query(ge=0, lt=2**31)] = 0
    ) -> list[RunSummary]:
        return await runs.recent(limit, offset)

    @api.delete("/runs")
    async def prune(older_than_days: Annotated[float, Query(ge=0, le=36_500)]) -> list[str]:
        """Erase the runs that ended before then, with their traces. Returns their ids."""
        old = await runs.store.older_than(timedelta(days=older_than_days))
        for run_id in old:
            await runs.delete(run_id)
        return old

    @api.get("/runs/{run_id}")
    async def get(
        run_id: Id, wait: Annotated[float, Query(ge=0, le=3600)] = 0, after: int | None = None
    ) -> Run:
        """Return a run with its trials.

        With `wait`, first wait up to that many seconds for the run to end, or for more than `after` trials to end.
        """
        await runs.wait(run_id, wait, after)
        return await runs.get(run_id)

    @api.delete("/runs/{run_id}", status_code=204)
    async def delete(run_id: Id) -> None:
        await runs.delete(run_id)

    @api.post("/runs/{run_id}/cancel")
    async def cancel(run_id: Id) -> Run:
        """Stop a run. Its finished trials are kept, and so is what the others have done and cost."""
        await runs.cancel(run_id)
        return await runs.get(run_id)

    @api.post("/runs/{run_id}/resume", status_code=202)
    async def resume(run_id: Id, request: Resume | None = None) -> Header:
        """Play the trials that have no verdict, and those that ended in an error."""
        await runs.resume(run_id, request or Resume())
        return await runs.store.header(run_id)

    @api.post("/runs/{run_id}/regrade", status_code=202)
    async def regrade(run_id: Id, request: RegradeRequest) -> Header:
        """Start a new run, which judges this one's evidence against a corrected suite. No model is called."""
        return await runs.regrade(run_id, request)

    @api.get("/runs/{run_id}/progress")
    async def progress(
        run_id: Id,
        after: Annotated[int, Query(ge=-1, lt=2**31)] = -1,
        wait: Annotated[float, Query(ge=0, le=3600)] = 0,
    ) -> Progress:
        """Return the trials that ended since revision `after`. With `wait`, wait up to that many seconds for one."""
        return await runs.progress(run_id, after, wait)

    @api.get("/runs/{run_id}/trials/{number}")
    async def trial(run_id: Id, number: Number) -> TrialDetail:
        trial, trace = await runs.store.trial(run_id, number)
        return TrialDetail(**dict(trial), **dict(trace))

    @api.get("/runs/{run_id}/compare/{other_id}")
    async def compare_runs(run_id: Id, other_id: Id) -> Comparison:
        return compare(await runs.get(run_id), await runs.get(other_id))

    @api.get("/runs/{run_id}/{name}", response_class=Response)
    async def report(run_id: Id, name: Format, lang: Language = "en") -> Response:
        return Response(await build_report(runs, run_id, name, lang), media_type=MEDIA_TYPES[name])

    @api.post("/perception")
    async def perception(request: PerceptionRequest) -> Perception:
        return await perceive(runs, await runs.choose_model(request.model))

    @api.get("/attempts/{attempt_id}")
    async def attempt(attempt_id: Id) -> dict[str, bool]:
        """Say whether an attempt is `open`, which means that its slot holds evidence and must not be reset."""
        return {"open": await runs.store.archive.find_open(attempt_id) is not None}

    @api.get("/proofs")
    async def proofs() -> dict[str, Standing]:
        """Say, by an operation's digest, what the latest check with a mandate has shown of it."""
        return await runs.store.standings()

    @api.get("/copies")
    async def copies() -> ServedCopies:
        """List the copies that the stack itself serves, by the address of the database that they were cloned from."""
        return runs.served_copies

    @api.get("/models")
    async def models() -> Models:
        return await runs.models()

    @api.get("/suites")
    async def suites() -> list[str]:
        return bundled("suites")

    @api.get("/schemas/{kind}")
    async def schema(kind: Literal["suite", "target"]) -> dict[str, Any]:
        return json_schema(Suite if kind == "suite" else Target)
