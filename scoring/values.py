"""Whether a field has the right value, however that is written."""

import json
from typing import Any

import regex

from scoring import dates, numbers, words
from scoring.answer_lists import listed_in
from scoring.structures import WrittenNumber, parsed

MAX_DEPTH = 32  # Lists and objects that lie deeper are never the same.

_EMPTY_TEXTS = {"", "null", "none", "n / a", "无"}  # As `words.standard_spelling` gives them.


def text_of(value: object) -> str:
    """Returns a value as a cell would hold it: a text as it is, None as empty, and else JSON."""
    if value is None:
        return ""
    if isinstance(value, str):
        return str(value)
    try:
        return as_json(value)
    except RecursionError:
        return "…"


def key_of(name: object) -> str:
    """Returns the form in which names are compared, so that `Order ID` is `order_id`."""
    return regex.sub(r"[\s_-]", "", words.folded(str(name)))


def is_empty(value: Any, depth: int = 0) -> bool:
    """Returns whether a value is one of the ways of saying "nothing"."""
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return depth < MAX_DEPTH and all(is_empty(item, depth + 1) for item in inner)
    return words.standard_spelling(text_of(value)) in _EMPTY_TEXTS


def is_same(wanted: Any, given: Any, depth: int = 0) -> bool:
    """Returns whether a reader would take the given value for the wanted one."""
    if is_empty(wanted) or is_empty(given):
        return is_empty(wanted) and is_empty(given)
    if depth > MAX_DEPTH:
        return False
    wanted, given = _structure_in(wanted), _structure_in(given)
    if isinstance(wanted, dict) and isinstance(given, dict):
        by_key = {key_of(name): value for name, value in given.items()}
        return all(
            is_same(value, by_key.get(key_of(name)), depth + 1) for name, value in wanted.items()
        )
    if _is_plain(wanted) and _is_plain(given) and _is_same_text(text_of(wanted), text_of(given)):
        return True
    wanted_items, given_items = _items_of(wanted), _items_of(given)
    if len(wanted_items) != len(given_items):
        return False
    if all(map(_is_plain, wanted_items + given_items)):
        return _is_same_in_any_order(wanted_items, given_items)
    if not (isinstance(wanted, list) and isinstance(given, list)):
        return False
    return all(is_same(*pair, depth + 1) for pair in zip(wanted, given, strict=True))


def as_json(value: object) -> str:
    """Writes a value as JSON, with each number as it was written."""
    if isinstance(value, WrittenNumber):
        return str(value)
    if isinstance(value, list):
        return f"[{', '.join(map(as_json, value))}]"
    if isinstance(value, dict):
        pairs = (f"{as_json(str(name))}: {as_json(inner)}" for name, inner in value.items())
        return f"{{{', '.join(pairs)}}}"
    return json.dumps(value, ensure_ascii=False, default=str)


def _structure_in(value: Any) -> Any:
    """Returns the list or object that a text holds, as a spreadsheet's cell may, or the value."""
    return (parsed(value) or value) if isinstance(value, str) else value


def _is_plain(value: Any) -> bool:
    return not isinstance(value, dict | list)


def _items_of(value: Any) -> list[Any]:
    """Returns the items of a list, or of a text such as "red, blue"."""
    if isinstance(value, list):
        return value
    return listed_in(value) if isinstance(value, str) else [value]


def _is_same_in_any_order(wanted: list[Any], given: list[Any]) -> bool:
    """Returns whether each wanted plain value has a given one of its own that is the same."""
    # Sorting puts nearly every partner first in line. It misses those like "50%" and 0.5.
    unpaired = sorted(map(text_of, given), key=_meaning)
    for text in sorted(map(text_of, wanted), key=_meaning):
        partner = next((other for other in unpaired if _is_same_text(text, other)), None)
        if partner is None:
            return False
        unpaired.remove(partner)
    return True


def _is_same_text(wanted: str, given: str) -> bool:
    wanted_number, given_number = numbers.only_number(wanted), numbers.only_number(given)
    if wanted_number and given_number:
        is_near = numbers.is_near(given_number, wanted_number)
        return is_near and not numbers.currencies_differ(wanted, given)
    if given_number in numbers.without_unit(wanted):
        return True
    return words.standard_spelling(wanted) == words.standard_spelling(given) or (
        _meaning(wanted) == _meaning(given)
    )


def _meaning(text: str) -> str:
    """Returns one text for all the ways of writing a number, a date or some words."""
    number = numbers.only_number(text)
    if number:
        return str(number.value)
    return str(dates.only_date(text) or words.standard_spelling(text))
