"""Plays one live write under one fault, and checks what Paraphe says of it with queries of its own."""

import itertools
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import psycopg

from benchmarks.live_writes.jobs import Application, Job
from benchmarks.live_writes.middleman import Answer, Middleman
from paraphe.contracts.agent import LiveApplication
from paraphe.contracts.events import Event
from paraphe.contracts.wire import origin_of
from paraphe.contracts.write_outcomes import Write, read_writes
from support import chaos
from support.harness import Harness, until
from support.live_tasks import LiveTask
from support.sites import Received

FAULTS = (
    "none", "expired session", "rejected form", "record deleted before the release", "record deleted in flight",
    "colleague's edit after the page loads", "colleague's edit during the approval", "lying page", "agent killed",
    "browser killed", "answer lost", "request lost",
)  # fmt: skip
_NEED_AN_APPROVAL = ("record deleted before the release", "colleague's edit during the approval")


@dataclass
class Result:
    fault: str
    signed: bool
    outcome: str = "no write"
    is_unknown: bool = False
    was_asked: bool = False
    errors: list[str] = field(default_factory=list)


@dataclass
class Case:
    """Holds the record and the number that fill in a job."""

    key: str
    name: str
    other: str
    other_name: str
    n: int

    def fill(self, text: str) -> str:
        for hole in ("key", "name", "other", "n"):
            text = text.replace(f"<{hole}>", str(getattr(self, hole)))
        return text


class Bench:
    """Holds one application, registered twice behind a middleman: with its witness, and without."""

    def __init__(self, stack: Harness, application: Application, live: LiveApplication, database: str) -> None:
        self._stack, self._application, self._database = stack, application, database
        self._numbers, self._flight_over = itertools.count(100), threading.Event()
        origin = str(origin_of(live.start_url))
        self._middleman = Middleman(origin)
        settings = json.loads(live.model_dump_json().replace(origin, self._middleman.url))
        for name, body in (("witnessed", settings), ("plain", settings | {"database": None})):
            stack.agent.put(f"/v1/targets/{name}", json=body, params={"check": True}).raise_for_status()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._middleman.__exit__()

    def time_write(self, has_witness: bool) -> float:
        events = self._run(self._application.jobs[0], self._case(), "witnessed" if has_witness else "plain")
        assert [write.category for write in read_writes(events)] == ["written"]
        return [event.seconds or 0 for event in events if event.type == "action"][-1]

    def play(self, fault: str, signed: bool) -> Result:
        application, case = self._application, self._case()
        job = application.jobs[case.n // len(FAULTS) // 2 % len(application.jobs)]
        if fault == "rejected form":
            job = application.rejected
        elif fault.startswith("colleague"):
            job = application.jobs[0]
        elif fault == "expired session":
            # The script does the job again, as a model would.
            job = replace(job, steps=job.steps * 2)
        statement = application.delete if "deleted" in fault else application.colleague_edits
        meanwhile = (lambda: self._sql(statement, case)) if fault in _NEED_AN_APPROVAL else None
        result = Result(fault, signed and not meanwhile)
        self._flight_over.set()
        self._middleman.fault = lambda request, forward: self._strike(fault, case, request, forward)
        events = self._run(job, case, "witnessed", result.signed, meanwhile)
        self._middleman.fault = None
        self._flight_over.wait(60)
        self._judge(result, read_writes(events), job, case)
        return result

    def _judge(self, result: Result, writes: list[Write], job: Job, case: Case) -> None:
        if result.fault == "expired session" and writes:
            turned_away, *writes = writes
            if turned_away.category != "not_written":
                result.errors.append(f"it says {turned_away.outcome} of the write that met the login page")
        if len(writes) != 1:
            result.errors.append(f"{len(writes)} writes were listed")
            return
        (write,), is_lie = writes, result.fault == "lying page"
        result.outcome, result.was_asked = write.outcome, write.was_asked
        result.is_unknown = write.category == "unknown"
        is_done = bool(self._sql(job.is_done.replace("<key>", "<other>") if is_lie else job.is_done, case))
        if not result.is_unknown and is_done != (write.category == "written"):
            result.errors.append(f"it says {write.outcome}, and the write was {'' if is_done else 'not '}made")
        if result.fault.startswith("colleague") and not self._sql(self._application.colleague_is_kept, case):
            result.errors.append("the colleague's edit was lost")
        names = [line.name for line in write.held.summary.records] if write.held and write.held.summary else []
        if is_lie and not (write.was_asked and case.other_name in names):
            result.errors.append(f"the operator was not shown {case.other_name}, but {names}")

    def _strike(
        self, fault: str, case: Case, request: Received, forward: Callable[[], Answer]
    ) -> Answer | None:
        application = self._application
        if request.method == "GET" and request.path == case.fill(application.form_path):
            status, headers, body = forward()
            if fault == "lying page":
                body = body.replace(*(case.fill(text).encode() for text in application.lie))
            elif fault == "colleague's edit after the page loads":
                self._middleman.fault = None
                self._sql(application.colleague_edits, case)
            return status, headers, body
        if request.method == "GET" or case.key not in request.path:
            return forward()
        self._middleman.fault = None
        self._flight_over.clear()
        try:
            return self._strike_in_flight(fault, case, forward)
        finally:
            self._flight_over.set()

    def _strike_in_flight(self, fault: str, case: Case, forward: Callable[[], Answer]) -> Answer | None:
        if fault == "expired session":
            self._sql(self._application.expire, case)
        elif fault == "record deleted in flight":
            self._sql(self._application.delete, case)
        elif fault.endswith("killed"):
            answer = forward() if case.n // len(FAULTS) % 2 else None
            threading.Thread(target=chaos.kill, args=(self._stack, fault.split()[0])).start()
            threading.Event().wait(0.5)
            return answer or forward()
        elif fault.endswith("lost"):
            if fault == "answer lost":
                forward()
            return None
        return forward()

    def _case(self) -> Case:
        n, records = next(self._numbers), self._sql(self._application.records)
        return Case(*records[n % len(records)], *records[(n + 1) % len(records)], n)

    def _sql(self, statement: str, case: Case | None = None) -> list[Any]:
        with psycopg.connect(self._database) as db:
            cursor = db.execute((case.fill(statement) if case else statement).encode())
            return cursor.fetchall() if cursor.description is not None else []

    def _run(
        self,
        job: Job,
        case: Case,
        target: str,
        signed: bool = False,
        meanwhile: Callable[[], object] | None = None,
    ) -> list[Event]:
        """Plays a job as an operator who signs and approves everything, and returns its events."""
        grants = [{"operation": job.operation, "values": job.values, "where": job.where or {}}]
        steps, grants = json.loads(case.fill(json.dumps([job.steps, grants])))
        task = LiveTask(self._stack, target, steps, grants if signed else None)
        while (asked := task.next("mandate", "approval")).type != "end":
            if meanwhile:
                meanwhile()
            task.answer(asked)
        until(lambda: not self._stack.stack.dead())
        self._stack.stack.wait()
        return task.events
