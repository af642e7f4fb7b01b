"""Tells when the application did not accept what the author did, so that no task is written from it."""

from http import HTTPStatus

from paraphe.authoring.exchanges import Exchange
from paraphe.authoring.experiments.comparing import ComparedRow
from paraphe.authoring.experiments.plays import Experiments, Play
from paraphe.contracts.page_text import lines_of, readable, without_any_ref
from paraphe.rows.parsing.words import fold
from paraphe.service.errors import InputError
from paraphe.service.text import visible

_MOST_LINES = 3
_LONGEST_LINE = 200


def check_answers_of_application(demonstration: Play) -> None:
    """Raises InputError if a write of the author's got an error, and no later request of its kind succeeded.

    A script's request that failed counts only if it wrote a row or carried what the author entered.
    """
    exchanges = demonstration.exchanges
    for place, exchange in enumerate(exchanges):
        was_made_good = any(
            each.routes == exchange.routes and not _has_failed(each) for each in exchanges[place:]
        )
        is_the_authors = (
            not exchange.background or exchange.rows or demonstration.entered & {*exchange.sent_values}
        )
        if _has_failed(exchange) and is_the_authors and not was_made_good:
            raise InputError(f"No task was written, because {_answer_to(exchange)}.")


def check_something_was_saved(
    experiments: Experiments, rows: list[ComparedRow], has_other_outcome: bool
) -> None:
    """Raises InputError if the demonstration has no outcome, or if what the author sent last was not stored."""
    demonstration = experiments.demonstration
    required = [each for each in rows if each.role == "required"]
    requests = [each for each in demonstration.exchanges if each.operations and not each.is_upkeep]
    if has_other_outcome:
        return
    if not required:
        failed = [each for each in requests if _has_failed(each)] or [
            each for each in requests if not each.background
        ]
        cause = f": {_answer_to((failed or requests)[-1])}, and stored nothing" if requests else ""
        raise InputError(
            "No task was written, because no row changed that counts, no file was downloaded and no value was given"
            f"{cause}.{_what_the_page_said(experiments.replay)}"
        )
    forms = [each for each in requests if experiments.entered & {*each.sent_values}]
    if forms and _was_turned_down(forms[-1], experiments, required):
        raise InputError(
            f"No task was written, because the form seems to have been refused: {_answer_to(forms[-1])}, "
            f"and no row holds what you entered.{_what_the_page_said(experiments.replay)}"
        )


def _was_turned_down(form: Exchange, experiments: Experiments, required: list[ComparedRow]) -> bool:
    """Returns whether a form came back as a page, and left at most a new row that knows nothing of its values."""
    if form.background or form.status != HTTPStatus.OK:
        return False
    stored = [fold(value) for each in required for value in each.net.values.values() if value]
    sent = experiments.entered & {*form.sent_values}
    own = [each for each in required if form in each.net.requests]
    if any(each.row.before or cell.is_entered or cell.follows_value for each in own for cell in each.cells):
        return False
    is_deletion = any(each.row.after is None for each in own)
    return not is_deletion and not any(fold(text).strip() in value for text in sent for value in stored)


def _has_failed(exchange: Exchange) -> bool:
    return (exchange.status or 0) >= HTTPStatus.BAD_REQUEST


def _answer_to(exchange: Exchange) -> str:
    status = exchange.status or "nothing"
    return f"the application answered {status} to {visible(exchange.request_line)}"


def _what_the_page_said(replay: Play | None) -> str:
    """Quotes the first lines that the last step brought to the page, which usually say why a form was refused."""
    if replay is None or replay.stop or not replay.pages_before:
        return ""
    before, after = (
        lines_of(without_any_ref(tree)) for tree in (replay.pages_before[-1].tree, replay.pages[-1])
    )
    new = [text for line in after if line not in before and (text := readable(line))]
    quoted = "".join(f"\n  | {visible(line[:_LONGEST_LINE])}" for line in new[:_MOST_LINES])
    return f" The page then said:{quoted}" if quoted else ""
