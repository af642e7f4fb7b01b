"""Calls the evaluator's API with typed requests and replies, so that no caller spells a route."""

from typing import Self, TypeVar
from urllib.parse import quote

from pydantic import BaseModel

from paraphe.contracts.agent import Models
from paraphe.contracts.doors import Claim, ClaimRequest, HandIn, MeteredCall
from paraphe.evaluator.perception import Perception, PerceptionRequest
from paraphe.evaluator.reports.formats import Format
from paraphe.evaluator.runs.proofs import Standing
from paraphe.evaluator.runs.records import Header, Progress, RegradeRequest, Resume, RunRequest
from paraphe.evaluator.runs.summary import Run
from paraphe.evaluator.trials.records import TrialDetail
from paraphe.service.client import Client
from paraphe.web.translation import Language

Reply = TypeVar("Reply", bound=BaseModel)


class EvaluatorClient:
    """Has one method for each route that the commands and the Python interface use."""

    def __init__(self, http: Client) -> None:
        self.http = http

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.http.__aexit__(*error)

    async def models(self) -> Models:
        return await self._fetch(Models, "GET", "/v1/models")

    async def start(self, request: RunRequest) -> Header:
        return await self._fetch(Header, "POST", "/v1/runs", request)

    async def resume(self, run_id: str, request: Resume) -> Header:
        return await self._fetch(Header, "POST", f"{_path(run_id)}/resume", request)

    async def regrade(self, run_id: str, request: RegradeRequest) -> Header:
        return await self._fetch(Header, "POST", f"{_path(run_id)}/regrade", request)

    async def run(self, run_id: str, wait: float = 0) -> Run:
        """Returns a run with its trials, after waiting at most `wait` seconds for it to end."""
        return await self._fetch(Run, "GET", _path(run_id), wait=wait)

    async def progress(self, run_id: str, after: int, wait: float) -> Progress:
        """Returns the trials that ended since revision `after`, waiting at most `wait` seconds for one."""
        return await self._fetch(Progress, "GET", f"{_path(run_id)}/progress", after=after, wait=wait)

    async def trial(self, run_id: str, number: int) -> TrialDetail:
        return await self._fetch(TrialDetail, "GET", f"{_path(run_id)}/trials/{number}")

    async def report(self, run_id: str, name: Format, lang: Language) -> bytes:
        return (await self.http.call("GET", f"{_path(run_id)}/{name}", lang=lang)).content

    async def cancel(self, run_id: str) -> None:
        """Stops a run, and returns once the trials that were under way have stored what they did."""
        await self.http.call("POST", f"{_path(run_id)}/cancel")

    async def delete(self, run_id: str) -> None:
        await self.http.call("DELETE", _path(run_id))

    async def prune(self, older_than_days: float) -> list[str]:
        """Erases the runs that ended longer ago than that, and returns their ids."""
        return list((await self.http.call("DELETE", "/v1/runs", older_than_days=older_than_days)).json())

    async def measure_perception(self, request: PerceptionRequest) -> Perception:
        return await self._fetch(Perception, "POST", "/v1/perception", request)

    async def is_attempt_open(self, attempt_id: str) -> bool:
        """Returns whether an attempt's rows are still only in its slot, which must then not be reset."""
        return bool((await self.http.call("GET", f"/v1/attempts/{attempt_id}")).json()["open"])

    async def proofs(self) -> dict[str, Standing]:
        """Returns, by an operation's digest, what the latest check with a mandate has shown of it."""
        return dict((await self.http.call("GET", "/v1/proofs")).json())

    async def serves_copies_of(self, slot_name: str) -> bool:
        return bool((await self.http.call("GET", "/v1/copies")).json().get(slot_name))

    async def claim(self, run_id: str, request: ClaimRequest) -> Claim | None:
        """Takes a trial that waits for an outside agent. Returns None if none came within `request.wait`."""
        found = (await self.http.call("POST", f"{_path(run_id)}/claims", request)).json()
        return Claim.model_validate(found) if found else None

    async def report_model_call(self, claim_id: str, call: MeteredCall) -> None:
        await self.http.call("POST", f"/v1/claims/{claim_id}/calls", call)

    async def hand_in(self, claim_id: str, answer: HandIn) -> None:
        await self.http.call("POST", f"/v1/claims/{claim_id}/answer", answer)

    async def _fetch(
        self, reply: type[Reply], method: str, path: str, body: BaseModel | None = None, **query: object
    ) -> Reply:
        return reply.model_validate_json((await self.http.call(method, path, body, **query)).content)


def _path(run_id: str) -> str:
    return f"/v1/runs/{quote(run_id, safe='')}"
