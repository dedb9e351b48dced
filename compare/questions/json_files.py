"""The rows of a JSON Lines file, or of a JSON list."""

import json
import re
from collections.abc import Iterator
from typing import Any

from common.i18n import msg
from compare.questions.cases import MAX_COLUMNS, BadRow, Row, limited
from compare.questions.headers import standard_name

_LIST = re.compile(r"\s*+\[\s*+[{\]]")
_BETWEEN_ITEMS = re.compile(r"[\s,\[\]]*")
_BETWEEN_LINES = re.compile(r"[\s,\ufeff]*")


def is_json(suffix: str, text: str) -> bool:
    opens_so = re.match(r'\s*+(\[\s*+)?\{\s*+"[^"\n]*"\s*:', text)
    return suffix in (".jsonl", ".ndjson", ".json") or bool(opens_so)


def json_rows(text: str) -> list[Row]:
    """The first row holds the keys."""
    objects = limited(_objects(text))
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
        yield line, found if isinstance(found, dict) else {"prompt": found}


def _cell(value: object) -> str:
    if isinstance(value, _AsWritten):
        return value.text
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
