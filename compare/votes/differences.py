"""Telling apart answers that have one name, by the settings in which they differ."""

from collections.abc import Collection, Sequence

from catalog.fields import label_of, value_text
from common.i18n import tr
from compare.votes.rated import rated_variant, system_prompt_of
from files.attachments import split_system_prompt
from history.records import Record
from scoring.words import shortened

SHOWN = 60  # Characters of a value.


def differences(answer: Record, answers: Sequence[Record]) -> list[str]:
    """Describes the answer's value of each setting in which those of the same name differ.

    An answer that never reached its engine takes no part, as its settings were not settled.
    """
    namesakes = [
        other for other in answers if other.label == answer.label and other.submitted_at is not None
    ]
    if len(namesakes) < 2 or answer.submitted_at is None:
        return []
    own, settings = _settings(answer), [_settings(other) for other in namesakes]
    notes = []
    for name in dict.fromkeys(name for values in settings for name in values):
        texts = [values.get(name) for values in settings]
        if len(set(texts)) > 1:
            label = tr("Documents") if name == "documents" else label_of(name)
            value = _telling_part(own.get(name), texts)
            notes.append(tr("{setting}: {value}", setting=label, value=value))
    return notes


def _settings(record: Record) -> dict[str, str]:
    """Returns the settings that shaped an answer, as text. Those with no value are left out."""
    rated = rated_variant(record).settings
    values = {name: record.settings.get(name, rated[name]) for name in rated if name != "origin"}
    values |= {
        "max_new_tokens": rated.get("max_new_tokens"),  # As it was asked, not as it was cut.
        "system_prompt": split_system_prompt(system_prompt_of(record))[1],
        "documents": ", ".join(record.documents),
    }
    return {
        name: value if isinstance(value, str) else str(value_text(name, value))
        for name, value in values.items()
        if value not in (None, "", [])
    }


def _telling_part(text: str | None, texts: Sequence[str | None]) -> str:
    """Shortens a long text. A long beginning that all the texts share is what is left out."""
    if text is None:
        return tr("not set")
    distinct = {other for other in texts if other}
    shared = _length_of_shared_beginning(distinct)
    if len(distinct) < 2 or shared < SHOWN // 2:
        return shortened(text, SHOWN)
    start = shared - SHOWN // 4  # A few shared words lead up to the difference.
    return "…" + shortened(text[start:], SHOWN)


def _length_of_shared_beginning(texts: Collection[str]) -> int:
    for place, letters in enumerate(zip(*texts, strict=False)):
        if len(set(letters)) > 1:
            return place
    return min(map(len, texts))
