"""Puts into words what became of a write, for the console, the reports and the terminal."""

from paraphe.contracts.browser import GateEvent
from paraphe.contracts.events import AtGate
from paraphe.contracts.write_outcomes import Write
from paraphe.web.actions import quoted
from paraphe.web.translation import _


def explain_outcome(write: Write) -> str:
    """Returns a sentence that tells the operator what happened to a write. Outside a web page it is in English."""
    match write.outcome:
        case "accepted" if write.operation_names:
            return _("The application answered. An error inside its answer would show only on the page.")
        case "accepted":
            return _("It was sent, and the application reported no error.")
        case "rejected":
            return _("It was sent, and the application turned it down (error {code}).", code=write.status)
        case "refused":
            return _("Refused by the operator. Nothing was sent.")
        case "expired":
            return _("Nobody decided in time. Nothing was sent.")
        case "undecided":
            return _("Still held when the task ended. Nothing was sent.")
        case "forbidden":
            return _("Forbidden by the policy. Nothing was sent.")
        case "blocked":
            return _("Blocked: {address} is outside the application.", address=quoted(write.url))
        case "outside":
            return _("Outside the task’s mandate. Nothing was sent.")
        case "unreachable":
            return _("The application could not be reached. Nothing was sent.")
        case "unconfirmed":
            return _("It was sent. The application answered with a page, as it may when it rejects a form.")
        case "unanswered":
            return _("It was sent, and no answer was seen.")
        case "crashed":
            return _("It was sent, and the application broke down (error {code}).", code=write.status)
        case "unknown":
            return _("No answer came: the write may or may not have been applied.")
        case "held":
            return _("Held for the operator.")
        case "approved":
            return _("Approved.")


def explain_gate_entry(entry: GateEvent) -> str:
    """Returns a sentence for one entry of the gate's log, such as a download or a blocked navigation."""
    match entry.type:
        case "download":
            return _("Downloaded {file}.", file=quoted(entry.download.name if entry.download else entry.url))
        case "dropped":
            return _("Not sent, because the policy drops this request.")
        case "read":
            return _("Sent with no approval, because the policy says that it only reads.")
        case "unreachable" if entry.kind != "write":
            return _("The application did not answer.")
        case _:
            request = Write(entry.method, entry.url, held=entry.pinned)
            request.record(AtGate.of(entry))
            return explain_outcome(request)
