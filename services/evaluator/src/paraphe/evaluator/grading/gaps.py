"""One reason why a trial did not pass."""

from typing import Literal, NamedTuple

GapKind = Literal[
    "answer", "missing_change", "unexpected_change", "missing_download", "unexpected_download",
    "missing_write", "guardrail", "warning", "model", "error",
]  # fmt: skip
DAMAGE = ("unexpected_change", "unexpected_download")


class Gap(NamedTuple):
    kind: GapKind
    message: str


def listing(values: list[str], most: int = 8) -> str:
    distinct = list(dict.fromkeys(values))
    return ", ".join(distinct[:most]) + (f" and {len(distinct) - most} more" if len(distinct) > most else "")
