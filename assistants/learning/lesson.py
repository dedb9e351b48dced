"""What comes of teaching a model."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from backends.taught.answers import TaughtAnswer
from backends.taught.learned import hash_of
from common.i18n import Message
from scoring.promises import Promise


@dataclass(frozen=True)
class Findings:
    """What teaching found out about the rows. Pydantic reads and writes it."""

    rows: int  # Duplicates count once.
    sure: float
    promise: Promise | None
    no_promise: Message | None  # Why there is none.
    curve: tuple[tuple[int, float], ...]  # The rows learned from, and the share that was right.
    rare_labels: tuple[tuple[str, str, int], ...]  # The field or "", the label, and its rows.
    suspect_rows: tuple[tuple[int, str], ...]  # A case's index, and the answer that looks right.
    untaught_fields: tuple[str, ...]


FINDINGS_JSON = TypeAdapter(Findings)


@dataclass(frozen=True)
class Lesson:
    content: bytes  # What was learned from all the rows.
    answers: tuple[TaughtAnswer, ...]  # For each case, by a model that had not seen its text.
    findings: Findings

    @property
    def learned(self) -> str:
        """The hash under which the content is stored."""
        return hash_of(self.content)
