"""The difference between two catalogues, in plain words."""

from collections.abc import Callable, Iterator
from typing import Any

from backends.preview import Preview
from catalog.fields import FIELDS, label_of, names_in, value_in, value_text
from catalog.schema import Catalog, Entry, Scope
from catalog.settings import effects
from common.i18n import Message, joined, msg
from manage.settings.values import Values

OFF_IS_WIDEST = ("top_k",)  # Its 0 acts like the highest value.


def scope_name(catalog: Catalog, scope: Scope) -> Message:
    return msg("{text}", text=catalog.names()[scope]) if scope else msg("All models")


def changes(
    old: Catalog, new: Catalog, preview_of: Callable[[Entry], Preview | None] = lambda _: None
) -> list[Message]:
    """With a model's preview, the value that it inherits is named too."""
    gone = (name for model, name in old.names().items() if model not in new.models)
    found = [msg("Removed {model}.", model=name) for name in gone]
    for scope in new.own:
        if scope in old.own:
            preview = preview_of(new.models[scope]) if scope else None
            found += _within(Values(old, scope, preview), Values(new, scope, preview))
        else:
            found.append(msg("Added {model}.", model=scope_name(new, scope)))
    if not found and old.content != new.content:
        return [msg("Only comments or layout changed.")]
    return found


def spread_by_aliases(old: Catalog, new: Catalog, scope: Scope) -> list[Message]:
    if any(new.own[other] != old.own[other] for other in new.own if other != scope):
        return [msg("The others change too, as the catalogue shares those lines by an alias.")]
    return []


def _within(old: Values, new: Values) -> Iterator[Message]:
    for key in names_in(new.scope):
        if value_in(old.catalog.own[new.scope], key) == value_in(new.catalog.own[new.scope], key):
            continue
        before, after = _known(old, key), _known(new, key)
        words = {"who": scope_name(new.catalog, new.scope), "setting": label_of(key)}
        words |= {"old": value_text(key, before), "new": value_text(key, after)}
        if before != after:
            change = msg("{who}: {setting} goes from {old} to {new}.", **words)
            yield joined(change, *_effect(key, before, after))
        elif new.is_own(key):
            yield msg("{who}: {setting} stays {new}, and is now set here.", **words)
        else:
            yield msg("{who}: {setting} stays {new}, and is now inherited.", **words)


def _known(values: Values, key: str) -> Any:
    return None if values.may_come_from_checkpoint(key) else values[key]


def _effect(key: str, before: Any, after: Any) -> list[Message]:
    if not all(isinstance(value, int | float) for value in (before, after)):
        return []
    if key in OFF_IS_WIDEST:
        before, after = (value or float("inf") for value in (before, after))
    effect = effects(FIELDS[key]).get("higher" if after > before else "lower")
    return [effect] if effect else []
