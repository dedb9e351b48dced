"""Setting keys in the objects of a JSON Lines text, or of a JSON list."""

import json
import re
from collections.abc import Iterator, Mapping

from files.editing.splicing import Edit, spliced
from files.editing.values import Value, json_of
from files.tables.json_files import wrapped_list

_DECODER = json.JSONDecoder(strict=False)
_BETWEEN_QUESTIONS = re.compile(r"[\s,\[\]\ufeff]*")
_BETWEEN_MEMBERS = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"\{(\r?\n[ \t]*)")  # Of an object that has a line for each key.


def with_keys(text: str, members: Mapping[int, Mapping[str, Value]]) -> str:
    """Returns the text with these values in its questions, which go by their indexes.

    A key that a question lacks is added, and a question that is a bare text becomes an object.
    """
    edits = []
    for index, (question, start, end) in enumerate(_questions(text)):
        if index not in members:
            continue
        new = dict(members[index])
        if isinstance(question, dict) and not question.keys().isdisjoint(new):
            parts = list(_values(text, start + 1, end - 1, _BETWEEN_MEMBERS))
            for (key, _, _), (_, *span) in zip(parts[::2], parts[1::2], strict=True):
                if key in members[index]:
                    edits.append(Edit(span[0], span[1], json_of(members[index][key])))
                    new.pop(key, None)
        indent = _INDENT.match(text, start)
        added = "".join(
            f",{indent[1] if indent else ' '}{json_of(key)}: {json_of(value)}"
            for key, value in new.items()
        )
        if isinstance(question, str):
            edits.append(Edit(start, end, f'{{"prompt": {text[start:end]}{added}}}'))
        else:
            after_last = start + len(text[start : end - 1].rstrip())
            edits.append(Edit(after_last, after_last, added))
    return spliced(text, edits)


def _questions(text: str) -> list[tuple[Value, int, int]]:
    """Returns each question that `json_rows` makes a row of, with its start and its end."""
    questions = list(_values(text, 0, len(text), _BETWEEN_QUESTIONS))
    root, start, end = questions[0]
    is_whole_text = not (text[:start] + text[end:]).replace("\ufeff", "").strip()
    wrapped = wrapped_list(root) if is_whole_text and isinstance(root, dict) else None
    if not wrapped:
        return questions
    keys_and_values = _values(text, start + 1, end - 1, _BETWEEN_MEMBERS)
    start, end = next((start, end) for value, start, end in keys_and_values if value == wrapped)
    return list(_values(text, start, end, _BETWEEN_QUESTIONS))


def _values(
    text: str, start: int, end: int, between: re.Pattern[str]
) -> Iterator[tuple[Value, int, int]]:
    while (gap := between.match(text, start, end)) and gap.end() < end:
        value, start = _DECODER.raw_decode(text, gap.end())
        yield value, gap.end(), start
