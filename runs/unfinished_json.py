"""Whether a text can be the beginning of JSON that fits a schema.

The text is completed with as little as makes it JSON, and checked. Of the errors, only those count
that no further text could mend.
"""

import json
import re
from collections import defaultdict
from typing import Any, NoReturn

from jsonschema import ValidationError

from common.i18n import Message
from scoring import json_answers, patterns
from scoring.json_answers import Schema

_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?', re.S)  # The last one may be left open.
# An escape that is cut short, or lacks the second half of its pair. Whole ones are stepped over.
_ESCAPE = re.compile(
    r"(?P<cut>(?:\\ud[89ab][\da-f]{2})?(?:\\(?:u[\da-f]{0,3})?)?\Z)|\\.", re.I | re.S
)
_CLOSING_BRACKETS = {"{": "}", "[": "]"}
_ENDS_OF_WORDS = ("rue", "ue", "e", "alse", "lse", "se", "ull", "ll", "l")  # true, false, null.
_END_OF_TEXT, _END_OF_NAME, _NEW_VALUE, _NEW_FIELD = '"', '":0', "0", '"":0'
# What is tried, in this order, between the text and the brackets that close it.
_ENDINGS = ("", _END_OF_TEXT, _NEW_VALUE, ":0", _END_OF_NAME, _NEW_FIELD, *_ENDS_OF_WORDS)

_UNWRITTEN = object()  # Stands for a value of which nothing is written yet.
# The keywords whose errors no further text mends. What is already too long or of the wrong type
# stays so. None stands for the schema `false`, which nothing fits.
_NEVER_MENDED = {None, "type", "maxLength", "maxItems", "maxProperties"}


class _BegunText(str):
    """A text that may go on.

    Unfinished values are known by their `id`, which equal plain texts or numbers may share.
    """


class _BegunInteger(int):
    """An integer that may get more digits."""


class _BegunFloat(float):
    """A number with a fraction or an exponent that may get more digits."""


_BEGUN: dict[type, Any] = {str: _BegunText, int: _BegunInteger, float: _BegunFloat}


def fault_in(text: str, schema: Schema) -> Message | None:
    """Returns why no JSON that begins with the text fits the schema, or None if some may."""
    try:
        value, unfinished = _read(text)
    except (ValueError, RecursionError):
        return json_answers.not_json(text)
    if '"if":' in json.dumps(schema.content):  # A later field may change which rules apply.
        return None
    unfinished_ids = set(map(id, unfinished))
    for error in json_answers.errors_in(value, schema):
        if _is_final(error, unfinished_ids):
            return json_answers.misfit(text, error)
    return None


def _read(text: str) -> tuple[Any, list[Any]]:
    """Returns the value so far, and those parts of it that further text may still change."""
    closing = _closing_brackets(text)
    value, ending = _completed(text, closing)
    outermost = [value]
    holder: Any = outermost
    unfinished = []
    for _ in closing:
        holder = holder[_last_place(holder)]
        unfinished.append(holder)
    ends_in_a_number = re.search(r"[\d.+-][eE]?\Z", text[-2:]) and ending in ("", _NEW_VALUE)
    if ending in (_END_OF_NAME, _NEW_FIELD):
        del holder[_last_place(holder)]
    elif ending == _END_OF_TEXT or ends_in_a_number:
        place = _last_place(holder)
        holder[place] = _BEGUN[type(holder[place])](holder[place])
        unfinished.append(holder[place])
    elif ending.endswith(_NEW_VALUE):
        holder[_last_place(holder)] = _UNWRITTEN
    return outermost[0], unfinished


def _last_place(holder: list[Any] | dict[str, Any]) -> Any:
    return -1 if isinstance(holder, list) else next(reversed(holder))


def _closing_brackets(text: str) -> str:
    """Returns the brackets that would close what the text leaves open."""
    needed = []
    for bracket in re.findall(r"[][{}]", _STRING.sub("", text)):
        if bracket in _CLOSING_BRACKETS:
            needed.append(_CLOSING_BRACKETS[bracket])
        elif needed:
            needed.pop()
    return "".join(reversed(needed))


def _completed(text: str, closing: str) -> tuple[Any, str]:
    """Returns the value, and the ending that made the text JSON. Raises if there is none."""

    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    def in_written_order(fields: list[tuple[str, Any]]) -> dict[str, Any]:
        """Keeps the last field last, even if its name so far is that of an earlier one."""
        read = dict(fields)
        if fields:
            read[fields[-1][0]] = read.pop(fields[-1][0])
        return read

    whole_escapes = _ESCAPE.sub(lambda escape: "" if escape["cut"] else escape[0], text)
    decoder = json.JSONDecoder(parse_constant=refuse, object_pairs_hook=in_written_order)
    for ending in _ENDINGS:
        begun = whole_escapes if ending in (_END_OF_TEXT, _END_OF_NAME) else text
        try:
            return decoder.decode(begun + ending + closing), ending
        except ValueError:
            continue
    raise ValueError(text)


def _is_final(error: ValidationError, unfinished_ids: set[int]) -> bool:
    """Whether the error would stay, however the text went on."""
    keyword: Any = error.validator
    instance, expected = error.instance, error.validator_value
    if instance is _UNWRITTEN:
        return keyword is None
    if id(instance) not in unfinished_ids:
        return True
    if error.context:  # It fits none of several schemas.
        by_schema = defaultdict(list)
        for inner in error.context:
            number = next(iter(inner.relative_schema_path), None)
            by_schema[number].append(_is_final(inner, unfinished_ids))
        return all(map(any, by_schema.values()))
    if keyword in ("enum", "const"):
        allowed: Any = expected if keyword == "enum" else [expected]
        return not any(_may_become(instance, value) for value in allowed)
    if keyword == "pattern":
        return not _may_come_to_match(str(instance), str(expected))
    return keyword in _NEVER_MENDED


def _may_become(begun: object, value: object) -> bool:
    if isinstance(begun, str):
        return isinstance(value, str) and value.startswith(begun)
    if isinstance(begun, int | float):
        return isinstance(value, int | float)
    return isinstance(value, type(begun))


def _may_come_to_match(text: str, pattern: str) -> bool:
    try:
        found = patterns.compiled(pattern).search(text, partial=True, timeout=patterns.TIME_LIMIT_S)
    except (TimeoutError, MemoryError) as error:
        raise patterns.TooSlow from error
    return found is not None
