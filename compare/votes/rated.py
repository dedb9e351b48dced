"""What is rated: a model with the settings that shape its answers, and its name in plain words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from backends.local.backend import LOWERED_TO_FIT
from catalog.answer_forms import FORMS
from catalog.fields import label_of, value_text
from catalog.schema import Entry
from catalog.settings import Generation
from common.digests import digest
from common.i18n import tr
from history.records import Record
from history.votes import RatedVariant

# The settings that shape an answer. Not the seed, which is drawn anew, nor threads and the like,
# which only change the speed.
SHAPING = {*Generation.model_fields, "context_length", "precision", "remote_model"} - {"seed"}
# Everyone sees the ratings, so these settings and any forced form are kept only as digests.
DIGESTED = ("system_prompt", "stop", "origin")
PER_QUESTION = "per question"  # In place of a system prompt that came with each question.


def system_prompt_of(record: Record) -> str:
    """Returns the system prompt that the request was sent with, which may be empty."""
    if record.messages and record.messages[0]["role"] == "system":
        return str(record.messages[0]["content"])
    return ""


def rated_variant(record: Record, system_prompt_per_question: bool = False) -> RatedVariant:
    """Returns the variant that a vote on this answer counts for."""
    without_effect = set(record.ignored) - set(LOWERED_TO_FIT)
    settings: dict[str, Any] = {"backend": record.backend}
    for name, value in record.settings.items():
        if name in SHAPING and name not in without_effect:
            settings[name] = value
    if record.asked_tokens:  # What a long conversation left room for is no setting.
        settings["max_new_tokens"] = record.asked_tokens
    settings["system_prompt"] = system_prompt_of(record)
    settings["origin"] = record.origin
    for name in DIGESTED:
        settings[name] = digest(settings[name]) if settings.get(name) else None
    for name in FORMS:
        if name in settings:
            settings[name] = digest(settings[name])
    if system_prompt_per_question:
        settings["system_prompt"] = PER_QUESTION
    return RatedVariant(record.model, record.label, settings)


def names_of(
    rated_variants: Mapping[str, RatedVariant], entries: Mapping[str, Entry]
) -> dict[str, str]:
    """Names each rated variant, by its id.

    A model that takes part more than once has the settings that differ added. One that shares its
    name with another model has its id added.
    """
    model_names = {
        variant.model: entries[variant.model].name if variant.model in entries else variant.label
        for variant in rated_variants.values()
    }
    name_counts = Counter(model_names.values())
    names = {}
    for variant_id, variant in rated_variants.items():
        name = model_names[variant.model]
        siblings = [other for other in rated_variants.values() if other.model == variant.model]
        notes = _differing_settings(variant, siblings, entries.get(variant.model))
        if name_counts[name] > 1:
            notes.insert(0, variant.model)
        names[variant_id] = f"{name} ({' · '.join(notes)})" if notes else name
    return names


def _differing_settings(
    variant: RatedVariant, siblings: Sequence[RatedVariant], entry: Entry | None
) -> list[str]:
    """Describes the variant's value of each setting in which its model's variants differ."""
    notes = []
    for setting in dict.fromkeys(name for sibling in siblings for name in sibling.settings):
        value = variant.settings.get(setting)
        all_values = [sibling.settings.get(setting) for sibling in siblings]
        if any(other != value for other in all_values):
            name = tr("Weights or prompt format") if setting == "origin" else label_of(setting)
            text = _value_text(setting, value, all_values, entry)
            notes.append(tr("{setting}: {value}", setting=name, value=text))
    return notes


def _value_text(setting: str, value: Any, all_values: list[Any], entry: Entry | None) -> str:
    """Describes a value. A digest tells a reader nothing, so it is numbered among `all_values`."""
    if setting == "system_prompt" and value == PER_QUESTION:
        return tr("each question's own")
    if setting == "system_prompt" and entry and value == digest(entry.system_prompt):
        return tr("the catalogue's")
    if setting in (*DIGESTED, *FORMS) and value:
        distinct_values = list(dict.fromkeys(all_values))
        return tr("no. {number}", number=distinct_values.index(value) + 1)
    return str(value_text(setting, value))
