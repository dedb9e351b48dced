"""What is rated: a model with the settings that shape its answers, and its name in plain words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from backends.local.backend import LOWERED_TO_FIT
from catalog.answer_forms import FORMS
from catalog.fields import label_of, value_text
from catalog.schema import Entry
from catalog.settings import Generation
from common.digests import digest
from common.i18n import tr
from history.records import Record
from history.votes import RatedVariant

# Not the seed, which is drawn anew, nor threads and the like, which only change the speed.
SHAPING = {*Generation.model_fields, "context_length", "precision", "remote_model"} - {"seed"}
# Ratings are shared and a user's text is not, so these are kept only as digests.
DIGESTED = ("system_prompt", "stop", "origin")
PER_QUESTION = "per question"


def system_prompt_of(record: Record) -> str:
    return next((m["content"] for m in record.messages[:1] if m["role"] == "system"), "")


def rated_variant(record: Record, system_prompt_per_question: bool = False) -> RatedVariant:
    applied = SHAPING - (set(record.ignored) - set(LOWERED_TO_FIT))
    settings = {"backend": record.backend} | {
        key: value for key, value in record.settings.items() if key in applied
    }
    if record.asked_tokens:  # What a long conversation left room for is no setting.
        settings["max_new_tokens"] = record.asked_tokens
    settings |= {"system_prompt": system_prompt_of(record), "origin": record.origin}
    settings |= {key: digest(settings[key]) if settings.get(key) else None for key in DIGESTED}
    settings |= {key: digest(settings[key]) for key in FORMS if key in settings}
    if system_prompt_per_question:
        settings["system_prompt"] = PER_QUESTION
    return RatedVariant(record.model, record.label, settings)


def names_of(
    rated_variants: Mapping[str, RatedVariant], entries: Mapping[str, Entry]
) -> dict[str, str]:
    """By id. A model that takes part more than once has the settings that differ added."""
    versions, labels = defaultdict(list), {}
    for one in rated_variants.values():
        versions[one.model].append(one)
        labels[one.model] = entries[one.model].name if one.model in entries else one.label
    names = {}
    for key, one in rated_variants.items():
        notes = [one.model] if list(labels.values()).count(labels[one.model]) > 1 else []
        notes += _differences(one, versions[one.model], entries.get(one.model))
        names[key] = f"{labels[one.model]} ({' · '.join(notes)})" if notes else labels[one.model]
    return names


def _differences(
    one: RatedVariant, versions: Sequence[RatedVariant], entry: Entry | None
) -> list[str]:
    notes = []
    for key in dict.fromkeys(key for version in versions for key in version.settings):
        values, value = [version.settings.get(key) for version in versions], one.settings.get(key)
        if values.count(value) == len(values):
            continue
        shown = str(value_text(key, value))
        if key == "system_prompt" and value == PER_QUESTION:
            shown = tr("each question's own")
        elif key == "system_prompt" and entry and value == digest(entry.system_prompt):
            shown = tr("the catalogue's")
        elif key in (*DIGESTED, *FORMS) and value:
            shown = tr("no. {number}", number=list(dict.fromkeys(values)).index(value) + 1)
        name = tr("Weights or prompt format") if key == "origin" else label_of(key)
        notes.append(tr("{setting}: {value}", setting=name, value=shown))
    return notes
