"""Completing a taught model's answers with the fields for which a chat model is prompted."""

from collections.abc import Sequence
from typing import Any

from backends.registry import Registry
from backends.taught.answers import TaughtAnswer
from catalog.schema import Entry
from common.errors import UserError
from common.i18n import msg
from common.jobs import Job
from history.answers import Answer
from runs.asking import Asker, batch_size
from runs.prompts import Prompt
from scoring import fields
from scoring.values import as_json, key_of


def with_other_fields(
    registry: Registry, entry: Entry, texts: Sequence[str], taught: Sequence[TaughtAnswer], job: Job
) -> list[TaughtAnswer]:
    """Asks `entry` about each text, and adds its fields to the taught answer."""
    variant, replies = registry.load(entry, job).variant, dict[int, Answer]()
    at_once = batch_size(registry.preview(entry, job), len(texts)) if len(texts) > 1 else 1
    asker = Asker(registry, variant, 0, list(map(Prompt, texts)), replies.__setitem__)
    asker.ask_all(range(len(texts)), min(at_once, len(texts)), job)
    for reply in replies.values():
        if reply.record.error and not reply.is_final:  # Asking again may give a whole answer.
            raise UserError(reply.record.error)
    names = list(fields.object_in(entry.examples[0].answer) or ())
    return [
        _completed(answer, names, replies[index].record.text) for index, answer in enumerate(taught)
    ]


def _completed(answer: TaughtAnswer, names: Sequence[str], reply: str) -> TaughtAnswer:
    """Returns the answer with the reply's fields. If they cannot be read, it is marked."""
    found = fields.object_in(reply)
    given = {key_of(name): value for name, value in (found or {}).items()}
    values = {name: given.get(key_of(name)) for name in names}
    unread = msg("These fields could not be filled in: {fields}.", fields=", ".join(names))
    return answer._replace(
        text=_with_values(answer.text, values),
        check_this=answer.check_this or (unread if found is None else None),
        second_guess=answer.second_guess and _with_values(answer.second_guess, values),
    )


def _with_values(answer: str, values: dict[str, Any]) -> str:
    """Adds values to a JSON object. One named `outer.inner` goes into the object `outer`."""
    whole = fields.object_in(answer) or {}
    for name, value in values.items():
        parent = whole
        while "." in name and isinstance(parent.get(name.partition(".")[0]), dict):
            outer, _, name = name.partition(".")
            parent = parent[outer]
        parent[name] = value
    return as_json(whole)
