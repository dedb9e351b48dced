"""Any setting by its bare name: its definition, its place in the file, and its value."""

from collections.abc import Mapping
from typing import Any

from pydantic.fields import FieldInfo

from catalog.document import KeyPath, value_at
from catalog.mistakes import SECTIONS, explained
from catalog.schema import Defaults, Entry, Scope
from common.i18n import Message, msg

_PATHS: dict[str, KeyPath] = {
    **{key: (name, key) for name, section in SECTIONS.items() for key in section.model_fields},
    **{key: (key,) for key, field in Entry.model_fields.items() if field.title},
}
FIELDS: dict[str, FieldInfo] = {
    key: (SECTIONS[path[0]] if path[1:] else Entry).model_fields[key]
    for key, path in _PATHS.items()
}


def label_of(key: str) -> Message:
    return msg(FIELDS[key].title or key)


def technical_name(key: str) -> str:
    return ".".join(_PATHS[key])


def names_in(scope: Scope) -> list[str]:
    return [key for key in FIELDS if scope or _PATHS[key][0] in Defaults.model_fields]


def path_of(scope: Scope, key: str) -> KeyPath:
    return ("models", scope, *_PATHS[key]) if scope else ("defaults", *_PATHS[key])


def value_in(values: Mapping[str, Any], key: str) -> Any:
    """None where the entry's or the defaults' values do not give it."""
    return value_at(values, _PATHS[key])


def differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """The settings that two entries' values give differently. The order of hubs counts."""
    return [key for key in FIELDS if repr(value_in(old, key)) != repr(value_in(new, key))]


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """Values by bare name, as an entry holds them."""
    entry: dict[str, Any] = {}
    for key, value in values.items():
        section = _PATHS[key][:-1]
        (entry.setdefault(section[0], {}) if section else entry)[key] = value
    return entry


def checked(key: str, typed: Any, called: str | Message | None = None) -> Any:
    """An error has the name that the caller used, where that is another."""
    with explained(called):
        return value_in(Entry.model_validate({"backend": "", **nested({key: typed})}).given(), key)


def cpu_ranges(cpus: tuple[int, ...]) -> str:
    present = set(cpus)
    firsts = [cpu for cpu in cpus if cpu - 1 not in present]
    lasts = [cpu for cpu in cpus if cpu + 1 not in present]
    return ",".join(f"{a}-{b}" if a < b else f"{a}" for a, b in zip(firsts, lasts, strict=True))


def value_text(key: str, value: Any) -> Message:
    if value is None:
        return msg("not set")
    if isinstance(value, bool):
        return msg("on") if value else msg("off")
    if isinstance(value, dict):
        return msg("{text}", text=", ".join(f"{place}: {name}" for place, name in value.items()))
    if key == "examples":
        value = " | ".join(f"{one['question']} → {one['answer']}" for one in value)
    if isinstance(value, list | tuple):
        value = cpu_ranges(tuple(value)) if key == "cpus" else ", ".join(map(repr, value))
    text = f"{value:g}" if isinstance(value, float) else str(value)
    short = text if len(text) <= 80 else f"{text[:79]}…"
    return msg("{text}", text=short) if text else msg("empty")
