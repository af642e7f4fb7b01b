"""Tells the model what became of its writes. These sentences hold no text from the database."""

from paraphe.contracts.write_outcomes import Outcome, Write

STALE = (
    "Not sent: someone else changed or deleted this record after its form was loaded. "
    "The page has been loaded again: read it, and make your change again if it still applies."
)
_DO_NOT_REPEAT = "Do not send it again: check the record, and say so in your answer."
_NEWS: dict[Outcome, str] = {
    "absent": "The database shows that nothing was written.",
    "unchanged": "The record already held these values.",
    "partial": f"The database shows only part of this write. {_DO_NOT_REPEAT}",
    "different": f"The database could not confirm this write. {_DO_NOT_REPEAT}",
    "late": f"The database does not show this write yet. {_DO_NOT_REPEAT}",
    "logged_out": "The application answered with its login page, so nothing was written.",
}


def news_of(write: Write) -> str:
    """Returns what the model could not tell from the application's answer. It is empty if there is nothing."""
    if write.outcome == "confirmed" and write.reported_outcome != "accepted":
        return "The database shows that it was written."
    return _NEWS.get(write.outcome, "")
