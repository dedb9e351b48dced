"""Settings changed for one request, by `--set` or on a page."""

from collections.abc import Iterable, Mapping
from typing import Any

from catalog.mistakes import SECTIONS, explained, keys_of, unknown_key, unmet
from catalog.schema import BackendRules, Entry
from common.errors import UserError
from common.i18n import joined

# Each setting's bare name, and its section if it has one.
SECTION_OF: dict[str, str | None] = {
    "system_prompt": None,
    "examples": None,
    "question_format": None,
    "backend": None,
    "chat_format": None,
    "timeout_s": None,
    **{key: name for name, section in SECTIONS.items() for key in keys_of(section)},
}


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` texts as overrides. `stop` may be given several times."""
    overrides: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UserError(
                "“{text}” has no value. Write KEY=VALUE, as in temperature=0.", text=assignment
            )
        section, _, bare = key.strip().rpartition(".")
        key = bare if SECTION_OF.get(bare) == section else key.strip()
        overrides[key] = [*overrides.get(key, []), value] if key == "stop" else value
    return overrides


def with_overrides(entry: Entry, overrides: Mapping[str, Any], backends: BackendRules) -> Entry:
    values: dict[str, Any] = {}
    for key, value in overrides.items():
        if key not in SECTION_OF:
            raise UserError(unknown_key(key, SECTION_OF))
        section = SECTION_OF[key]
        (values.setdefault(section, {}) if section else values)[key] = value
    with explained():
        changed = entry.with_values(values)
    if problems := [problem for _, problem in unmet(changed.given(), changed.backend, backends)]:
        raise UserError(joined(*problems))
    return changed
