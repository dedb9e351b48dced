"""The ways in which each chosen model takes part in an evaluation that teaches."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from assistants.learning import estimate as learning
from assistants.other_fields import entry_for_fields
from backends.preview import Preview
from backends.taught.entries import cannot_be_taught, taught_entry
from catalog.schema import Entry
from common.durations import duration_text
from common.i18n import Message, joined, msg
from scoring.case import Case
from weights.encoders import names_a_shipped_encoder

SHARE_FOR_TEACHING = 0.5  # Of an evaluation's minutes. An encoder is taught whatever it takes.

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
    minutes: float | None = None,
) -> Candidates:
    """Has a chat model both prompted and taught, where it can be, and an encoder only taught.

    `rows` are those to learn from. For fields that cannot be taught, a chat model is prompted: the
    taught one itself or, for an encoder, the first that was chosen. With `minutes` for the whole
    evaluation, a chat model is taught only if that leaves time to prompt them all.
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
    if minutes:
        slow = _too_slow_to_teach(taught, prompted, preview_of, rows, minutes)
        taught = [entry for entry in taught if entry.id not in slow]
        notes += slow.values()
    return Candidates((*prompted, *taught), notes)


def _too_slow_to_teach(
    taught: Sequence[Entry],
    prompted: Sequence[Entry],
    preview_of: PreviewOf,
    rows: Sequence[Case],
    minutes: float,
) -> dict[str, Message]:
    """Returns a note for each chat model that there is no time to teach, by its id."""
    chat_models = {entry.id: entry.name for entry in prompted}
    seconds = {
        entry.id: learning.estimate(preview, rows).seconds
        for entry in taught
        if (preview := preview_of(entry)) and preview.inspected
    }
    left_s = 60 * minutes * SHARE_FOR_TEACHING
    notes = {}
    for model in sorted(seconds, key=lambda model: (model in chat_models, seconds[model])):
        left_s -= seconds[model]
        if left_s < 0 and model in chat_models:
            notes[model] = msg(
                "{model} is not taught, as that would take about {time} more.",
                model=chat_models[model],
                time=duration_text(seconds[model]),
            )
    return notes


def _lack_of_room(entry: Entry, preview_of: PreviewOf) -> Message | None:
    """A model is taught on its whole weights, which take more room than its converted copy."""
    preview = preview_of(entry)
    return preview.shortage() if preview and preview.inspected else None
