"""The checks: how each is written in a cell, and whether an answer passes it."""

import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import regex

from common.errors import UserError
from common.i18n import Message, msg
from compare.questions import choices, numbers, patterns, words
from history.question_sets import Case

OPEN = "open"
_SPELLINGS = {
    "contains": "contain|contains|include|includes|包含|含有",
    "equals": "equal|equals|exact|exactly|exact match|等于|相等|相同|完全一致|完全匹配|精确匹配",
    "number": "number|numeric|numerical|数字|数值",
    "choice": "choice|multiple choice|mcq|mc|选择|选择题|选项|单选|单选题|多选|多选题",
    "regex": "regex|regexp|regular expression|pattern|正则|正则表达式",
    "json": "json|valid json|json schema|schema|json格式|有效json",
    OPEN: "open|none|judge|开放|开放题|开放式|无|不检查",
}
_KINDS = {
    spelling.replace(" ", ""): kind
    for kind, spellings in _SPELLINGS.items()
    for spelling in spellings.split("|")
}
_WRITTEN = regex.compile(
    r"(?P<name>\p{L}[\p{L}\s_-]*?(?<!-))"
    r"(?:(?:[\s:=(,~±]|\+/?-|within|tolerance|tol|误差|容差)*+"
    r"(?P<tolerance>(?:\d*[.,])?\d+(?:e-?\d\d?)? ?%?)\)?)?"
)


class _Check(NamedTuple):
    description: Message
    passes: Callable[[str], bool]


def passes(case: Case, text: str) -> bool | None:
    """None for an open question. `text` is the answer without its reasoning."""
    return _check(case).passes(text) if case.check else None


def describe(case: Case) -> Message:
    """Raises a `UserError` for a case whose check cannot work."""
    return _check(case).description if case.check else msg("Open question, not scored")


def standard_form(written: str) -> str | None:
    """`数字 误差0.5` is `number ±0.5`. None for what is no check."""
    found = _WRITTEN.fullmatch(
        unicodedata.normalize("NFKC", written[:100]).casefold().strip(" .。\n")
    )
    if not found or not (kind := _KINDS.get(regex.sub(r"[\s_-]", "", found["name"]))):
        return None
    if not found["tolerance"]:
        return kind
    tolerance = found["tolerance"].replace(" ", "")
    if kind != "number" or regex.match(r"[1-9]\d*,\d{3}", tolerance):  # A thousand, or one?
        return None
    return f"{kind} ±{tolerance.replace(',', '.')}"


def _check(case: Case) -> _Check:
    kind, _, tolerance = (standard_form(case.check or "") or OPEN).partition(" ±")
    if kind == OPEN:
        raise UserError(
            "“{check}” is not a check. Use contains, equals, number, number ±0.5, choice, "
            "regex, json or open.",
            check=(case.check or "")[:60],
        )
    if kind == "json":
        return _json(case.expected)
    if not (expected := case.expected):
        raise UserError(
            "The check {check} needs an expected answer. Add one, or clear it.", check=kind
        )
    if kind == "number":
        return _number(case.prompt, expected, tolerance)
    if kind == "regex":
        patterns.lenient(expected)
        return _Check(msg("Matches the pattern"), lambda text: patterns.matches(text, expected))
    if kind == "equals":
        return _Check(msg("Is exactly the answer"), lambda text: words.equals(text, expected))
    # Nearly any sentence contains "a", so an option's letter is always scored as a choice.
    letter = words.tidied(expected).strip("().").upper() if len(expected) <= 3 else ""
    if kind == "choice" or (len(letter) == 1 and letter in choices.options_in(case.prompt)):
        return _choice(case.prompt, expected)
    return _Check(msg("Contains the answer"), lambda text: words.contains(text, expected))


def _number(question: str, expected: str, tolerance: str) -> _Check:
    if len(wanted := numbers.numbers_in(expected)) != 1:
        raise UserError(
            "“{expected}” is not one number. Write it like 1400 or 3.14, or use another check.",
            expected=expected[:60],
        )
    allowed = numbers.numbers_in(tolerance or "0")[0]

    def is_right(text: str) -> bool:
        found = numbers.final_number(text, question)
        return found is not None and numbers.is_near(found, wanted[0], allowed)

    within = msg("Gives the number, within {tolerance}", tolerance=tolerance)
    return _Check(within if tolerance else msg("Gives the number"), is_right)


def _choice(question: str, expected: str) -> _Check:
    options = choices.options_in(question)
    if not (right := choices.right_letters(expected, options)):
        raise UserError(
            "“{expected}” is not one of the options. List them in the question as A. B. C., "
            "and expect a letter.",
            expected=expected[:60],
        )
    return _Check(
        msg("Picks {letters} and no other option", letters=", ".join(sorted(right))),
        lambda text: choices.picked_letters(text, options) == right,
    )


def _json(expected: str | None) -> _Check:
    from compare.questions import json_answers  # jsonschema is slow to import.

    schema = json_answers.schema_from(expected) if expected else None
    if schema is None:
        description = msg("Is valid JSON")
    else:
        description = (
            msg("Is this JSON") if schema.is_value else msg("Is JSON that fits the schema")
        )
    return _Check(description, lambda text: json_answers.is_valid(text, schema))
