"""The ways in which each chosen model takes part in an evaluation that teaches."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from assistants.other_fields import entry_for_fields
from backends.preview import Preview
from backends.taught.entries import cannot_be_taught, taught_entry
from catalog.schema import Entry
from common.i18n import Message, joined, msg
from scoring.case import Case
from weights.encoders import names_a_shipped_encoder

PreviewOf = Callable[[Entry], Preview | None]  # It gives None while a preview is being found.


class Candidates(NamedTuple):
    entries: tuple[Entry, ...]  # Those that are prompted, and then those to be taught.
    notes: list[Message]  # Why a model is only prompted.

    @property
    def any_is_taught(self) -> bool:
        return any(entry.learned == "" for entry in self.entries)


def is_encoder(entry: Entry, preview_of: PreviewOf) -> bool:
    if names_a_shipped_encoder(entry):
        return True
    preview = preview_of(entry)
    return preview is not None and preview.is_encoder


def prompted_among(chosen: Sequence[Entry], preview_of: PreviewOf) -> list[Entry]:
    return [one for one in chosen if one.learned is None and not is_encoder(one, preview_of)]


def candidates_for(
    chosen: Sequence[Entry],
    preview_of: PreviewOf,
    rows: Sequence[Case],
    untaught_fields: Sequence[str],
) -> Candidates:
    """Has a chat model both prompted and taught, where it can be, and an encoder only taught.

    `rows` are those to learn from. For fields that cannot be taught, a chat model is prompted: the
    taught one itself or, for an encoder, the first that was chosen.
    """
    prompted = prompted_among(chosen, preview_of)

    def to_teach(entry: Entry) -> Entry:
        taught = taught_entry(entry)
        writer = entry if entry in prompted else next(iter(prompted), entry.other_fields_entry)
        if not (untaught_fields and writer):
            return taught
        other = entry_for_fields(writer, untaught_fields, rows)
        return taught.with_values({"for_other_fields": other.to_json()})

    taught, notes = [], []
    for entry in chosen:
        if entry in prompted and (obstacle := cannot_be_taught(entry)):
            notes.append(obstacle)
        elif entry in prompted and (obstacle := _lack_of_room(taught_entry(entry), preview_of)):
            remark = joined(msg("It is only prompted."), obstacle)
            notes.append(msg("{model}: {remark}", model=entry.name, remark=remark))
        else:
            taught.append(to_teach(entry))
    return Candidates((*prompted, *taught), notes)


def _lack_of_room(entry: Entry, preview_of: PreviewOf) -> Message | None:
    """A model is taught on its whole weights, which take more room than its converted copy."""
    preview = preview_of(entry)
    return preview.shortage() if preview and preview.inspected else None
