"""How each check scores an answer."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import regex

from common.errors import UserError
from common.i18n import Message, joined, msg
from scoring import choices, fields, formulas, labels, numbers, options, patterns, words
from scoring.case import Case
from scoring.check_names import OPEN, standard_form
from scoring.structures import parsed, texts
from scoring.words import shortened

MAX_ANSWERS = 500
_BETWEEN_ANSWERS = regex.compile("[;；\n]")


class Score(NamedTuple):
    passed: bool
    reason: Message  # What was taken as the answer, and what was expected.
    flagged: bool = False  # It failed, but may be right: someone should look.
    named: tuple[str, ...] = ()  # The labels in the reply.
    fields: tuple[tuple[str, bool], ...] = ()  # Whether each is right.


class _Check(NamedTuple):
    description: Message
    score: Callable[[str], Score]


def score(case: Case, text: str) -> Score | None:
    """None for an open question. `text` is the answer without its reasoning."""
    return _check(case).score(text) if case.check else None


def passes(case: Case, text: str) -> bool | None:
    return scored.passed if (scored := score(case, text)) else None


def default_check(question: str, expected: str) -> str:
    if options.names_options(expected, question) or options.quotes_an_option(expected, question):
        return "choice"
    if numbers.is_plain(expected):
        return "number"
    if fields.is_object(expected):
        return "json" if fields.is_schema(expected) else "fields"
    return "formula" if formulas.is_formula(expected) else "contains"


def answers_text(answers: Sequence[str]) -> str:
    """As `any of` and `all of` expect them."""
    is_plain = not any(_BETWEEN_ANSWERS.search(one) or one.startswith("[") for one in answers)
    return "; ".join(answers) if is_plain else json.dumps(answers, ensure_ascii=False)


def describe(case: Case) -> Message:
    """Raises a `UserError` for a case whose check cannot work."""
    return _check(case).description if case.check else msg("Open question, not scored")


def _check(case: Case) -> _Check:
    kind, _, tolerance = (standard_form(case.check or "") or OPEN).partition(" ±")
    if kind == OPEN:
        raise UserError(
            "“{check}” is not a check. Use contains, equals, number, number ±0.5, choice, "
            "any of, all of, label, fields, formula, regex, json or open.",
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
    # Nearly any sentence contains "a", so an option's letter is always scored as a choice.
    if kind == "choice" or (kind == "contains" and options.names_options(expected, case.prompt)):
        return _choice(case.prompt, expected)
    if kind == "label":
        return _label(expected, case.labels or (expected,))
    if kind == "fields":
        return _fields(expected)
    if kind == "any of":
        return _any_of(case.prompt, expected)
    simple = {"regex": _regex, "equals": _equals, "formula": _formula, "all of": _all_of}
    return simple.get(kind, _contains)(expected)


def _took(taken: str | None, expected: str, passed: bool, nearly: Callable[[], bool]) -> Score:
    if taken:
        reason = msg(
            "Took “{taken}” as the answer, and expected “{expected}”.",
            taken=shortened(taken),
            expected=shortened(expected),
        )
    else:
        reason = msg(
            "Found no answer in the reply, and expected “{expected}”.", expected=shortened(expected)
        )
    return Score(passed, reason, not passed and nearly())


def _sought(expected: str, found: bool) -> Score:
    if found:
        return Score(True, msg("Found “{expected}” in the reply.", expected=shortened(expected)))
    return Score(
        False, msg("Did not find “{expected}” in the reply.", expected=shortened(expected))
    )


def _contains(expected: str) -> _Check:
    def scored(text: str) -> Score:
        found = words.contains(text, expected)
        # Some sets write the number 25 as 025.
        nearly = not found and expected.isdecimal() and words.contains(text, expected.lstrip("0"))
        return _sought(expected, found)._replace(flagged=nearly)

    return _Check(msg("Contains the answer"), scored)


def _regex(pattern: str) -> _Check:
    patterns.lenient(pattern)
    description = msg("Matches the pattern")
    return _Check(description, lambda text: _sought(pattern, patterns.matches(text, pattern)))


def _equals(expected: str) -> _Check:
    def scored(text: str) -> Score:
        passed = words.equals(text, expected)
        return _took(text.strip(), expected, passed, lambda: words.contains(text, expected))

    return _Check(msg("Is exactly the answer"), scored)


def _formula(expected: str) -> _Check:
    def scored(text: str) -> Score:
        taken = formulas.final_formula(text, expected)
        # Any other formula may be the same one, rearranged.
        return _took(taken, expected, formulas.same(taken, expected), lambda: bool(taken))

    return _Check(msg("Gives the formula, as it is written here"), scored)


def _number(question: str, expected: str, tolerance: str) -> _Check:
    if len(wanted := numbers.numbers_in(expected)) != 1:
        raise UserError(
            "“{expected}” is not one number. Write it like 1400 or 3.14, or use another check.",
            expected=expected[:60],
        )
    allowed = numbers.numbers_in(tolerance or "0")[0]

    def is_right(number: numbers.Number | None) -> bool:
        return number is not None and numbers.is_near(number, wanted[0], allowed)

    def scored(text: str) -> Score:
        written, number = numbers.final_number(text, question) or (None, None)
        return _took(
            written,
            f"{expected} ±{tolerance}" if tolerance else expected,
            is_right(number),
            lambda: any(map(is_right, numbers.numbers_in(text, in_words_too=True))),
        )

    within = msg("Gives the number, within {tolerance}", tolerance=tolerance)
    return _Check(within if tolerance else msg("Gives the number"), scored)


def _choice(question: str, expected: str) -> _Check:
    if not (right := options.right_letters(expected, options.options_in(question))):
        raise UserError(
            "“{expected}” is not one of the options. List them in the question as A. B. C., "
            "and expect a letter.",
            expected=expected[:60],
        )
    letters = ", ".join(sorted(right))

    def scored(text: str) -> Score:
        picked = choices.picked_letters(text, question)
        taken = ", ".join(sorted(picked))
        return _took(
            taken, letters, picked == right, lambda: choices.mentions(text, question, right)
        )

    return _Check(msg("Picks {letters} and no other option", letters=letters), scored)


def _answers(expected: str) -> list[str]:
    parts = texts(parsed(expected)) or _BETWEEN_ANSWERS.split(expected)
    if not 0 < len(answers := [part.strip() for part in parts if part.strip()]) <= MAX_ANSWERS:
        raise UserError(
            "List from 1 to {most} answers, with semicolons between them.", most=MAX_ANSWERS
        )
    return answers


def _any_of(question: str, expected: str) -> _Check:
    answers = _answers(expected)
    each = [_check(Case(question, one, default_check(question, one))) for one in answers]

    def scored(text: str) -> Score:
        scores = [check.score(text) for check in each]
        reason = msg(
            "Found none of the answers “{expected}” in the reply.",
            expected=shortened("; ".join(answers)),
        )
        failed = Score(False, reason, any(one.flagged for one in scores))
        return next((one for one in scores if one.passed), failed)

    return _Check(msg("Gives any one of the answers"), scored)


def _all_of(expected: str) -> _Check:
    answers = _answers(expected)

    def scored(text: str) -> Score:
        missing = [one for one in answers if not words.contains(text, one)]
        return _sought("; ".join(missing or answers), not missing)

    return _Check(msg("Contains all of the answers"), scored)


def _label(expected: str, known: Sequence[str]) -> _Check:
    def scored(text: str) -> Score:
        named = labels.named(text, known)
        has_it = words.spelt(expected) in map(words.spelt, named)
        if named[1:]:
            reason = msg(
                "The reply names several labels ({named}), and only “{expected}” was expected.",
                named=shortened(", ".join(named)),
                expected=shortened(expected),
            )
            return Score(False, reason, has_it, tuple(named))
        return _took("".join(named), expected, has_it, bool)._replace(named=tuple(named))

    return _Check(msg("Names this label and no other"), scored)


def _fields(expected: str) -> _Check:
    if not fields.is_object(expected) or len(fields.flat(parsed(expected))) > fields.MAX_FIELDS:
        raise UserError(
            "The check fields needs a JSON object of up to {most} fields, such as {example}.",
            most=fields.MAX_FIELDS,
            example='{"order": "48213"}',
        )
    return _Check(msg("Has these fields"), partial(_by_field, expected))


def _by_field(expected: str, text: str) -> Score:
    found = list(fields.faults(expected, text))
    faults = [fault for _, fault in found if fault]
    faults += [msg("The JSON is not valid.")] * fields.is_broken(text)
    reason = joined(*faults) if faults else msg("Every field is right.")
    return Score(not faults, reason, fields=tuple((name, not fault) for name, fault in found))


def _json(expected: str | None) -> _Check:
    from scoring import json_answers  # jsonschema is slow to import.

    schema = json_answers.schema_from(expected) if expected else None
    if schema is None:
        description = msg("Is valid JSON")
    else:
        description = (
            msg("Equals this JSON") if schema.is_value else msg("Is JSON that fits the schema")
        )

    def scored(text: str) -> Score:
        taken = json_answers.json_part(text)
        fault = json_answers.fault_in(taken, schema)
        if schema and schema.is_value and expected:
            whole = _took(taken, expected, not fault, lambda: words.contains(text, expected))
            if not fields.is_object(expected):
                return whole
            each = _by_field(expected, text)
            return whole._replace(fields=each.fields) if each.passed else each
        valid = msg("Took “{taken}” as the answer. It is such JSON.", taken=shortened(taken))
        return Score(not fault, fault or valid)

    return _Check(description, scored)
