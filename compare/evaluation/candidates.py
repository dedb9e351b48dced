"""The ways in which each chosen model takes part in an evaluation that teaches."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from backends.preview import Preview
from backends.taught.entries import cannot_be_taught, taught_entry
from catalog.schema import Entry
from common.i18n import Message, joined, msg
from common.wording import about_model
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


def candidates_for(chosen: Sequence[Entry], preview_of: PreviewOf) -> Candidates:
    """Has a chat model both prompted and taught, where it can be, and an encoder only taught."""
    prompted, taught, notes = [], [], []
    for entry in chosen:
        if entry.learned is not None or is_encoder(entry, preview_of):
            taught.append(taught_entry(entry))
            continue
        prompted.append(entry)
        obstacle = cannot_be_taught(entry) or _lack_of_room(taught_entry(entry), preview_of)
        if obstacle:
            notes.append(about_model(entry.name, joined(msg("It is only prompted."), obstacle)))
        else:
            taught.append(taught_entry(entry))
    return Candidates((*prompted, *taught), notes)


def _lack_of_room(entry: Entry, preview_of: PreviewOf) -> Message | None:
    """A model is taught on its whole weights, which take more room than its converted copy."""
    preview = preview_of(entry)
    return preview.shortage() if preview and preview.inspected else None
