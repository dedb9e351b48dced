"""Which fields of a forced JSON answer may take only the values that the rows have.

A *closed* field has an `enum` in the schema, and an *open* one takes any text. Closing a free field
does harm that no evaluation shows: "bistro" comes out as "restaurant" only in rows yet to come.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from common.i18n import Message, msg
from scoring import fields, labels, words
from scoring.case import Case
from scoring.structures import parsed

MIN_USES = 3  # A value that is rarer than this suggests others, which the rows happen to lack.
COPIED_SHARE = 0.9  # With so many of its values in their own questions, a field is pulled out.

Path = tuple[str | None, ...]  # The names that lead to a field. None stands for a list's items.


@dataclass(frozen=True)
class RepeatingField:
    """A field whose expected values are texts that come again, so that it could be closed."""

    path: Path
    values: tuple[str, ...]
    doubt: Message | None  # Why the rows do not show that those are all its values.

    @property
    def name(self) -> str:
        return ".".join(name for name in self.path if name is not None)

    def allowed_by(self, schema: str) -> list[Any] | None:
        """Returns the values to which a schema closes this field, or None if it leaves it open."""
        allowed = (_part_at(self.path, _loaded(schema)) or {}).get("enum")
        if not isinstance(allowed, list):
            return None
        return [value for value in allowed if value is not None]

    def is_in(self, schema: str) -> bool:
        """Returns whether a schema, which the user may have edited, has this field."""
        return _part_at(self.path, _loaded(schema)) is not None

    def changed_in(self, schema: str, is_closed: bool) -> str:
        """Returns the schema with this field closed or opened, and all else as it was."""
        whole = _loaded(schema)
        part = _part_at(self.path, whole)
        if part is None:
            return schema
        allowed, types = part.pop("enum", None), part.pop("type", None)
        may_be_null = (isinstance(allowed, list) and None in allowed) or (
            isinstance(types, list) and "null" in types
        )
        if is_closed:
            part["enum"] = [*self.values, None] if may_be_null else list(self.values)
        else:
            part["type"] = ["string", "null"] if may_be_null else "string"
        return json.dumps(whole, ensure_ascii=False)

    def described(self, schema: str) -> Message:
        """Says whether the schema closes this field, and what the rows show."""
        allowed = self.allowed_by(schema)
        if allowed is None:
            choice = msg("“{field}” can be any text.", field=self.name)
        else:
            listed = words.shortened(", ".join(map(str, allowed)), 200)
            choice = msg("“{field}” can only be one of: {values}.", field=self.name, values=listed)
        evidence = self.doubt or msg(
            "Each of its {count} values is in {least} rows or more, so they look complete.",
            count=len(self.values),
            least=MIN_USES,
        )
        return msg("{first} {second}", first=choice, second=evidence)


def repeating_fields(cases: Sequence[Case]) -> list[RepeatingField]:
    """Returns the fields that could be closed, each with any doubt that they should be."""
    uses_by_path = defaultdict[Path, list[tuple[Any, str]]](list)
    for case in cases:
        if fields.fields_of(case):
            for path, value in _plain_values(parsed(case.expected or ""), ()):
                uses_by_path[path].append((value, case.prompt))
    found = []
    for path, uses in uses_by_path.items():
        values = [value for value, _ in uses]
        if all(type(value) is str for value in values) and labels.are_labels(values):
            different = labels.distinct(values)
            if len(different) <= labels.MAX_LABELS:
                found.append(RepeatingField(path, different, _doubt(uses, different)))
    return found


def _doubt(uses: Sequence[tuple[str, str]], different: Sequence[str]) -> Message | None:
    """Says why there may be more values than these, which come each with its question."""
    if _are_copied(uses, different):
        return msg("Its values are taken from the questions, so new questions may bring others.")
    counts = Counter(words.standard_spelling(value) for value, _ in uses)
    rarest = min(different, key=lambda value: counts[words.standard_spelling(value)])
    if counts[words.standard_spelling(rarest)] < MIN_USES:
        return msg(
            "“{value}” is in fewer than {least} rows, so the rows may lack other values.",
            value=words.shortened(rarest),
            least=MIN_USES,
        )
    values = [value for value, _ in uses]
    if not labels.labels_of_field(values):
        return msg("Its values have digits, so they may be numbers or codes that happen to repeat.")
    if labels.labels_in(values) != tuple(different):
        return msg("Some rows list several values, so new questions may combine them otherwise.")
    return None


def _are_copied(uses: Sequence[tuple[str, str]], different: Sequence[str]) -> bool:
    """Returns whether nearly every value is in its question, and not as one of a list of all."""
    spellings = [value.casefold() for value in different]
    copied = 0
    for value, question in uses:
        text = question.casefold()
        if value.casefold() in text and not all(spelling in text for spelling in spellings):
            copied += 1
    return copied >= COPIED_SHARE * len(uses)


def _plain_values(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """Yields each value that is no list, object or null, with the way to it."""
    if len(path) > fields.MAX_DEPTH or value is None:
        return
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _plain_values(inner, (*path, str(name)))
    elif isinstance(value, list):
        for item in value:
            yield from _plain_values(item, (*path, None))
    else:
        yield path, value


def _loaded(schema: str) -> Any:
    try:
        return json.loads(schema)
    except (ValueError, RecursionError):  # It is being typed.
        return None


def _part_at(path: Path, schema: Any) -> dict[str, Any] | None:
    """Returns the part of a schema that describes one field, or None if it has none."""
    for name in path:
        for key in ("items",) if name is None else ("properties", name):
            schema = schema.get(key) if isinstance(schema, dict) else None
    return schema if isinstance(schema, dict) else None
