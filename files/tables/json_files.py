"""The rows of a JSON Lines file, or of a JSON list."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from common.i18n import msg
from files.questions.cases import MAX_COLUMNS, BadRow, Row, within_row_limit
from files.questions.conversations import are_messages
from files.questions.headers import field_of, standard_name

JsonObject = dict[str, Any]
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

_OPENS_WITH_KEY = re.compile(r'\s*+(\[\s*+)?\{\s*+"[^"\n]*"\s*:')  # {"key": or [{"key":
_OPENS_LIST = re.compile(r"\s*+\[\s*+[{\]]")  # [{ or []
# What is skipped to reach the next object, in a list and in JSON Lines.
_BETWEEN_ITEMS = re.compile(r"[\s,\[\]]*")
_BETWEEN_LINES = re.compile(r"[\s,\ufeff]*")


class _FloatWithText(float):
    """A number that remembers how it was written, so that 1.10 stays 1.10."""

    def __init__(self, text: str) -> None:
        self.text = text


def is_json(suffix: str, text: str) -> bool:
    """Returns whether a file is JSON, by its name or by how its text opens."""
    return suffix in JSON_SUFFIXES or bool(_OPENS_WITH_KEY.match(text))


def json_rows(text: str) -> list[Row]:
    """Returns a JSON text as a table, whose first row holds the keys."""
    return rows_of(_numbered_objects(text))


def rows_of(numbered_objects: Iterable[tuple[int, JsonObject]]) -> list[Row]:
    """Makes a row of each object, below a first row that holds the keys."""
    numbered = within_row_limit(numbered_objects)
    if not numbered:
        return []
    columns = _keys_by_column([values for _, values in numbered])
    rows = [Row(1, [keys[0] for keys in columns])]
    for number, values in numbered:
        cells = ["".join(_as_cell(values.get(key)) for key in keys) for keys in columns]
        rows.append(Row(number, cells))
    return rows


def _keys_by_column(objects: list[JsonObject]) -> list[list[str]]:
    """Returns the keys that make up each column. No object has more than one of a column's keys.

    "prompt" in one object and "question" in another are one column, unless an object has both.
    """
    all_keys = list(dict.fromkeys(key for values in objects for key in values))
    del all_keys[MAX_COLUMNS + 1 :]  # One past the limit is kept, as a sign that there are more.
    synonyms: dict[str, list[str]] = {}
    for key in all_keys:
        synonyms.setdefault(standard_name(key), []).append(key)
    for keys in synonyms.values():
        if len(keys) > 1 and any(len(values.keys() & keys) > 1 for values in objects):
            return [[key] for key in all_keys]
    return list(synonyms.values())


def _numbered_objects(text: str) -> Iterator[tuple[int, JsonObject]]:
    """Yields each question's object with its line, or with its number in a wrapped list."""
    decoder = json.JSONDecoder(parse_float=_FloatWithText, strict=False)
    between = _BETWEEN_ITEMS if _OPENS_LIST.match(text) else _BETWEEN_LINES
    whole_text = (len(text) - len(text.lstrip()), len(text.rstrip()))
    line, start, end = 1, 0, 0
    while True:
        gap = between.match(text, end)
        if not gap or gap.end() == len(text):
            return
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            detail = getattr(error, "msg", type(error).__name__)
            fault = msg("It is not valid JSON ({detail}). Correct it.", detail=detail)
            raise BadRow(line, fault) from error
        if isinstance(value, str):
            yield line, {"prompt": value}
            continue
        if not isinstance(value, dict):
            example = '{"prompt": "…", "expected": "…"}'
            raise BadRow(line, msg("Write each line like {example}.", example=example))
        questions = wrapped_list(value) if (start, end) == whole_text else None
        if questions:
            yield from enumerate(map(flattened, questions), 1)
        else:
            yield line, flattened(value)


def wrapped_list(root: JsonObject) -> list[JsonObject] | None:
    """Returns the one list of questions in a file such as {"name": "…", "examples": […]}."""
    lists = [value for value in root.values() if _is_list_of_questions(value)]
    return lists[0] if len(lists) == 1 else None


def _is_list_of_questions(value: object) -> bool:
    if not (isinstance(value, list) and value and all(isinstance(item, dict) for item in value)):
        return False
    return any(field_of(key) == "prompt" for key in value[0]) and not are_messages(value)


def flattened(values: JsonObject) -> JsonObject:
    """Lifts out the parts of a question that is itself an object, with a stem and its choices.

    So {"question": {"stem": "Why?", "choices": […]}} is {"question": "Why?", "choices": […]}.
    """
    for key, inner in values.items():
        if not isinstance(inner, dict) or field_of(key) != "prompt":
            continue
        stem_keys = [name for name in inner if field_of(name) == "prompt" or name == "text"]
        if stem_keys and ("choices" in inner or "options" in inner):
            stem = inner.pop(stem_keys[0])
            lifted = {name: value for name, value in inner.items() if name not in values}
            return {**values, key: stem, **lifted}
    return values


def _as_cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, _FloatWithText):
        return value.text
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)
