"""Telling a person's own note under "Check this" from the reasons that a filling wrote there."""

from collections.abc import Iterator, Sequence

from assistants.filling.plan import is_confirmation
from common.i18n import LANGUAGES, translations

# A reason that is missing here is taken for a note, and so stays when it no longer applies.
REASONS = (
    "It is not answered yet.",
    "It failed: {error}",
    "The answer was cut off at the length limit.",
    "The answer is empty.",
    "The answer has none of the fields: “{reply}”",
    "{column} “{value}” is not in the message.",
    "{column} is not one of the labels.",
    "It has no text.",
    "It resembles none of the rows that were learned from.",
    "The model is not sure.",
    "The model is not sure of “{field}”.",
    "These fields could not be filled in: {fields}.",
)


def note_in(mark: str, headers: Sequence[str]) -> str:
    """Returns what stands before the first reason. `headers` are those of the answer columns."""
    if not mark or is_confirmation(mark):
        return ""
    starts = (mark.find(opening) for opening in _openings(headers) if opening in mark)
    return mark[: min(starts, default=len(mark))].strip()


def _openings(headers: Sequence[str]) -> Iterator[str]:
    """Yields each reason in each language, as far as its first value other than the column."""
    for code in LANGUAGES:
        for reason in REASONS:
            template = translations(code).get(reason, reason)
            for header in headers:
                yield template.replace("{column}", header).partition("{")[0]
