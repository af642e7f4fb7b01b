"""Plays a routine on each row of a spreadsheet: shows what would change, takes one signature, and follows the rows."""

import asyncio
import base64
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from paraphe.contracts.agent import ModelOptions
from paraphe.contracts.agent_client import AgentClient, AgentTask
from paraphe.contracts.batches import GOOD_FATES, MAX_FILE, BatchRequest, BatchRow, BatchState
from paraphe.contracts.events import gate_log
from paraphe.contracts.routine_client import BatchClient
from paraphe.contracts.witness import record_in_words
from paraphe.service.client import Client
from paraphe.service.errors import InputError
from paraphe.service.files import replace_file
from paraphe.service.settings import Settings
from paraphe.service.text import visible, well_formed
from paraphe.web.fates import counts_of, fate_name, problem_sentence
from paraphe.workflows import connection, registering
from paraphe.workflows.dialogue import Dialogue
from paraphe.workflows.live import save_download
from paraphe.workflows.outages import through_outage

_SECONDS_BETWEEN_LOOKS = 0.2
_ROWS_AT_A_LOOK = 30


@dataclass
class Spreadsheet:
    """Holds what the caller asks of `paraphe run --routine`."""

    path: Path
    target: str
    routine: str
    model: str | None
    model_options: ModelOptions
    again: str
    out: Path
    """The file of fates and the downloads go in this folder."""


def run_batch(sheet: Spreadsheet, dialogue: Dialogue) -> BatchState:
    """Runs the batch with the caller as its signer, and returns its final state."""
    registering.check_name(sheet.routine, "routine")
    if sheet.path.stat().st_size > MAX_FILE:
        raise InputError(f"{sheet.path} is over {MAX_FILE // 2**20} MiB. Split it.")
    content = sheet.path.read_bytes()
    sheet.out.mkdir(parents=True, exist_ok=True)  # If this fails, it does so before any write.
    with connection.running_stack(dialogue) as settings:
        return asyncio.run(_run(settings, sheet, content, dialogue))


async def _run(settings: Settings, sheet: Spreadsheet, content: bytes, dialogue: Dialogue) -> BatchState:
    async with connection.client(settings, "agent") as agent:
        request = BatchRequest(
            target=await registering.registered_name(sheet.target, AgentClient(agent), dialogue),
            routine=sheet.routine,
            file_name=well_formed(sheet.path.name),
            content=base64.b64encode(content),
            model=sheet.model,
            model_options=sheet.model_options,
            again=sheet.again,
        )
        batch = BatchClient(agent, f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}")
        state = await batch.check(request)
        if state.status == "invalid":
            raise InputError(_problems_in_words(state))
        if state.status == "running":
            dialogue.say(f"This file is already being played, as batch {state.id}.", "hint")
        else:
            await _show_rows(batch, state, dialogue)
        is_signed = state.status == "unsigned" and await _ask_for_signature(state, dialogue)
        if state.status == "unsigned" and not is_signed:
            dialogue.say("It was not signed, so nothing was written.", "warning")
            return await batch.sign(False)
        if state.status != "finished":
            follower = _Follower(batch, agent, sheet.out, dialogue)
            state = await follower.follow(needs_signing=is_signed)
        await _conclude(batch, state, sheet.out, dialogue)
        return state


def _problems_in_words(state: BatchState) -> str:
    lines = [f"  {visible(problem_sentence(problem))}" for problem in state.problems]
    if more := state.problem_count - len(state.problems):
        lines.append(f"  and {more} more")
    return "\n".join([f"Nothing was written. Problems in {state.file_name}: {state.problem_count}", *lines])


async def _show_rows(batch: BatchClient, state: BatchState, dialogue: Dialogue) -> None:
    """Shows each record with its values before and after, and then all that the signer should know."""
    source = ", according to the database" if state.has_witness else ""
    dialogue.say(
        "\n" + visible(f"{state.title}, on {state.target}. The rows of {state.file_name}{source}:"), "heading"
    )
    async for row in batch.rows():
        asked = " + ".join(map(record_in_words, row.records)) or _values_of(row)
        skipped = "" if row.fate == "waiting" else f"  [skipped: {_fate_of(row)}]"
        dialogue.say(f"  row {row.number}: {asked}{skipped}", "plain" if row.fate == "waiting" else "hint")
    for remark in state.remarks:
        dialogue.say(visible(remark), "warning")


async def _ask_for_signature(state: BatchState, dialogue: Dialogue) -> bool:
    if state.model:
        dialogue.say(f"If a row's steps no longer fit, {state.model} takes it over, under the same mandate.")
    count = f"Rows to do: {state.left} of {state.total}."
    return await dialogue.confirm(f"{count} Each can write what is shown above, and nothing else. Sign?")


class _Follower:
    """Says what becomes of each row of a running batch, and saves the files that its rows bring."""

    def __init__(self, batch: BatchClient, agent: Client, folder: Path, dialogue: Dialogue) -> None:
        self._batch, self._agent, self._folder, self._dialogue = batch, agent, folder, dialogue
        self._last_told = self._count_told = 0

    async def follow(self, needs_signing: bool) -> BatchState:
        """Returns the batch's last state. Ctrl-C stops the batch, once the row under way has its fate."""
        try:
            if needs_signing:
                await self._batch.sign(True)
            return await self._until_the_end()
        except asyncio.CancelledError:
            await self._batch.stop()
            self._dialogue.say("Stopping, once the row under way has its fate.", "hint")
            return await self._until_the_end()

    async def _until_the_end(self) -> BatchState:
        """Follows the batch to its end. An agent that restarts settles the batch, so it is waited for."""
        while True:
            state = await through_outage(self._look, pause=_SECONDS_BETWEEN_LOOKS)
            if state.status != "running":
                return state
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)

    async def _look(self) -> BatchState:
        """Tells of the rows that have been settled since the last look, and returns the batch's state."""
        state = await self._batch.state()
        await self._tell_settled_rows(state)
        return state

    async def _tell_settled_rows(self, state: BatchState) -> None:
        while page := await self._batch.page(self._last_told, _ROWS_AT_A_LOOK):
            for row in page:
                if row.fate in ("waiting", "running"):
                    return
                if row.task and state.downloads:
                    await self._save_files(row.number, AgentTask(self._agent, row.task))
                self._last_told, self._count_told = row.number, self._count_told + 1
                self._dialogue.say(
                    f"  {self._count_told}/{state.total}  row {row.number}: {_fate_of(row)}",
                    "plain" if row.fate in GOOD_FATES else "warning",
                )

    async def _save_files(self, number: int, task: AgentTask) -> None:
        events = [event async for _, event in task.follow()]
        for file in filter(None, (entry.download for entry in gate_log(events))):
            named = file.model_copy(update={"name": f"row-{number}-{file.name}"})
            self._dialogue.say(f"  saved {save_download(self._folder, named, await task.file(file.id))}")


async def _conclude(batch: BatchClient, state: BatchState, folder: Path, dialogue: Dialogue) -> None:
    counts = "; ".join(f"{count} {fate_name(fate)}" for fate, count in counts_of(state))
    if state.status == "stopped":
        dialogue.say(visible(f"The batch ended before its last row. {state.message}"), "warning")
    dialogue.say(f"\nBatch {state.id}: {counts}.", "success" if state.went_well else "warning")
    if state.fates.keys() & {"unknown", "earlier", "duplicate", "already"}:
        dialogue.say("To write a row although it was, or may have been, written before: --again ROWS", "hint")
    path = folder / f"fates-{state.id}.csv"
    replace_file(path, await batch.fates_file())
    dialogue.say(f"Each row's fate is in {path}.")


def _fate_of(row: BatchRow) -> str:
    name = fate_name(row.fate) + " (the model took over)" * row.by_model
    return visible(f"{name}. {row.message}" if row.message else name)


def _values_of(row: BatchRow) -> str:
    return visible(", ".join(f"{name} = {text!r}" for name, text in row.values.items()))
