"""The rows of a JSON Lines file, or of a JSON list."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from common.i18n import msg
from files.questions.cases import MAX_COLUMNS, BadRow, Row, limited
from files.questions.conversations import are_messages
from files.questions.headers import meaning_of, standard_name

_LIST = re.compile(r"\s*+\[\s*+[{\]]")
_BETWEEN_ITEMS = re.compile(r"[\s,\[\]]*")
_BETWEEN_LINES = re.compile(r"[\s,\ufeff]*")


def is_json(suffix: str, text: str) -> bool:
    opens_so = re.match(r'\s*+(\[\s*+)?\{\s*+"[^"\n]*"\s*:', text)
    return suffix in (".jsonl", ".ndjson", ".json") or bool(opens_so)


def json_rows(text: str) -> list[Row]:
    return rows_of(_objects(text))


def rows_of(numbered: Iterable[tuple[int, dict[str, Any]]]) -> list[Row]:
    """The first row holds the keys."""
    objects = limited(numbered)
    keys = list(dict.fromkeys(key for _, found in objects for key in found))[:MAX_COLUMNS]
    spellings: dict[str, list[str]] = {}
    for key in keys:
        spellings.setdefault(standard_name(key), []).append(key)
    # "prompt" on one line and "question" on another are one column, unless a line has both.
    columns = list(spellings.values())
    if any(len(found.keys() & same) > 1 for same in columns if same[1:] for _, found in objects):
        columns = [[key] for key in keys]
    rows = [
        Row(number, ["".join(_cell(found.get(key)) for key in same) for same in columns])
        for number, found in objects
    ]
    return [Row(1, [same[0] for same in columns]), *rows] if rows else []


class _AsWritten(float):
    """So that 1.10 stays 1.10."""

    def __init__(self, text: str) -> None:
        self.text = text


def _objects(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    decoder = json.JSONDecoder(parse_float=_AsWritten, strict=False)
    line, start, end = 1, 0, 0
    whole = len(text) - len(text.lstrip()), len(text.rstrip())
    between = _BETWEEN_ITEMS if _LIST.match(text) else _BETWEEN_LINES
    while (gap := between.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            found, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            detail = getattr(error, "msg", type(error).__name__)
            fault = msg("It is not valid JSON ({detail}). Correct it.", detail=detail)
            raise BadRow(line, fault) from error
        if not isinstance(found, dict | str):
            example = '{"prompt": "…", "expected": "…"}'
            raise BadRow(line, msg("Write each line like {example}.", example=example))
        if isinstance(found, str):
            yield line, {"prompt": found}
        elif (start, end) == whole and (inner := wrapped_list(found)):
            yield from enumerate(map(flattened, inner), 1)
        else:
            yield line, flattened(found)


def wrapped_list(whole: dict[str, Any]) -> list[dict[str, Any]] | None:
    """The list in a file such as {"name": "Capitals", "examples": [...]}."""
    lists = [
        value
        for value in whole.values()
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value)
    ]
    found = [one for one in lists if any(map(_is_prompt, one[0])) and not are_messages(one)]
    return found[0] if len(found) == 1 else None


def _is_prompt(key: str) -> bool:
    return (meaning_of(key) or ("",))[0] == "prompt"


def flattened(found: dict[str, Any]) -> dict[str, Any]:
    """A question may be an object, with its `stem` and its `choices`."""
    for key, value in found.items():
        if isinstance(value, dict) and _is_prompt(key) and {"choices", "options"} & value.keys():
            stem = next((name for name in value if _is_prompt(name) or name == "text"), None)
            if stem:
                return {**found, key: value.pop(stem)} | {
                    k: v for k, v in value.items() if k not in found
                }
    return found


def _cell(value: object) -> str:
    if isinstance(value, _AsWritten):
        return value.text
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
