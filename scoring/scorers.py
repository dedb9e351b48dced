"""How each check scores a reply.

Each public function is named after a check and returns its `Scorer`. It raises a `UserError` if
the expected answer does not suit the check, so that this shows before any model runs.
"""

from collections.abc import Sequence
from functools import partial

from common.errors import UserError
from common.i18n import joined, msg
from scoring import (
    choices,
    fields,
    formulas,
    labels,
    numbers,
    options,
    patterns,
    phrases,
    ratings,
    words,
)
from scoring.final_numbers import final_number
from scoring.scores import Score, Scorer, comparison_reason, search_reason
from scoring.structures import parsed
from scoring.words import shortened


def contains(question: str, expected: str) -> Scorer:
    """Passes a reply that has the expected words anywhere. One that denies them is flagged."""

    def score(reply: str) -> Score:
        if phrases.gives(reply, expected, question):
            return Score(True, search_reason(expected, found=True))
        if words.contains(reply, expected):
            reason = msg(
                "The reply has “{expected}”, but does not give it as the answer.",
                expected=shortened(expected),
            )
            return Score(False, reason, flagged=True)
        # Some sets write the number 25 as 025.
        flagged = expected.isdecimal() and words.contains(reply, expected.lstrip("0") or "0")
        return Score(False, search_reason(expected, found=False), flagged)

    return Scorer(msg("Contains the answer"), score)


def equals(expected: str) -> Scorer:
    """Passes a reply that is the expected words and no more. One that says more is flagged."""

    def score(reply: str) -> Score:
        passed = words.equals(reply, expected)
        flagged = not passed and words.contains(reply, expected)
        return Score(passed, comparison_reason(reply.strip(), expected), flagged)

    return Scorer(msg("Is exactly the answer"), score)


def regex(pattern: str) -> Scorer:
    """Passes a reply in which the pattern is found."""
    patterns.compiled_leniently(pattern)  # To refuse a bad pattern now.

    def score(reply: str) -> Score:
        passed = patterns.matches(reply, pattern)
        return Score(passed, search_reason(pattern, passed))

    return Scorer(msg("Matches the pattern"), score)


def formula(expected: str) -> Scorer:
    """Passes a reply whose final formula is written as the expected one is."""

    def score(reply: str) -> Score:
        taken = formulas.final_formula(reply, expected)
        passed = formulas.is_same(taken, expected)
        flagged = not passed and bool(taken)  # Any other formula may be the same one, rearranged.
        return Score(passed, comparison_reason(taken, expected), flagged)

    return Scorer(msg("Gives the formula, as it is written here"), score, is_calculated=True)


def number(question: str, expected: str, tolerance: str) -> Scorer:
    """Passes a reply whose final number is right. One that has it elsewhere is flagged."""
    expected_numbers = numbers.numbers_in(expected)
    if len(expected_numbers) != 1:
        raise UserError(
            "“{expected}” is not one number. Write it like 1400 or 3.14, or use another check.",
            expected=expected[:60],
        )
    [wanted] = expected_numbers
    allowed = numbers.numbers_in(tolerance or "0")[0]
    shown = f"{expected} ±{tolerance}" if tolerance else expected

    def is_right(found: numbers.Number | None) -> bool:
        return found is not None and numbers.is_near(found, wanted, allowed, question)

    def score(reply: str) -> Score:
        # Brackets are an aside, except round money where a loss is expected.
        if wanted.value < 0 and ("(" in expected or numbers.currency_in(reply)):
            reply = numbers.with_minus_for_brackets(words.folded(reply))
        if "/" in expected:
            reply = ratings.as_fractions(reply)
        final = final_number(reply, question)
        if final and numbers.currencies_differ(final.amount, expected):
            return Score(
                False, comparison_reason(final.amount, shown), flagged=is_right(final.number)
            )
        passed = final is not None and (is_right(final.number) or is_right(final.rating))
        flagged = not passed and any(map(is_right, numbers.numbers_in(reply, in_words_too=True)))
        return Score(passed, comparison_reason(final.written if final else None, shown), flagged)

    if tolerance:
        return Scorer(
            msg("Gives the number, within {tolerance}", tolerance=tolerance),
            score,
            is_calculated=True,
        )
    return Scorer(msg("Gives the number"), score, is_calculated=True)


def choice(question: str, expected: str) -> Scorer:
    """Passes a reply that picks just the right options. One that only mentions them is flagged."""
    right = options.right_letters(expected, options.options_in(question))
    if not right:
        raise UserError(
            "“{expected}” is not one of the options. List them in the question as A. B. C., "
            "and expect a letter.",
            expected=expected[:60],
        )
    shown = ", ".join(sorted(right))

    def score(reply: str) -> Score:
        picked = choices.picked_letters(reply, question)
        passed = picked == right
        flagged = not passed and choices.mentions(reply, question, right)
        return Score(passed, comparison_reason(", ".join(sorted(picked)), shown), flagged)

    return Scorer(msg("Picks {letters} and no other option", letters=shown), score)


def any_of(answers: Sequence[str], scorers: Sequence[Scorer]) -> Scorer:
    """Passes a reply that passes for any of the answers, each of which has its own scorer."""

    def score(reply: str) -> Score:
        scores = [scorer.score(reply) for scorer in scorers]
        for answer_score in scores:
            if answer_score.passed:
                return answer_score
        reason = msg(
            "Found none of the answers “{expected}” in the reply.",
            expected=shortened("; ".join(answers)),
        )
        return Score(False, reason, flagged=any(answer_score.flagged for answer_score in scores))

    is_calculated = all(scorer.is_calculated for scorer in scorers)
    return Scorer(msg("Gives any one of the answers"), score, is_calculated)


def all_of(question: str, answers: Sequence[str]) -> Scorer:
    """Passes a reply that contains every one of the answers."""

    def score(reply: str) -> Score:
        missing = [answer for answer in answers if not phrases.gives(reply, answer, question)]
        if missing:
            return Score(False, search_reason("; ".join(missing), found=False))
        return Score(True, search_reason("; ".join(answers), found=True))

    return Scorer(msg("Contains all of the answers"), score)


def label(question: str, expected: str, all_labels: tuple[str, ...]) -> Scorer:
    """Passes a reply that names just the expected labels. One that names others too is flagged."""
    known = labels.label_set(all_labels)
    wanted = known.expected_in(expected)

    def score(reply: str) -> Score:
        named = known.named_in(reply, question)
        if named != wanted and len(named) > len(wanted):
            reason = msg(
                "The reply names several labels ({named}), and only “{expected}” was expected.",
                named=shortened(", ".join(named)),
                expected=shortened(expected),
            )
            return Score(False, reason, flagged=set(wanted) <= set(named), named=named)
        return Score(named == wanted, comparison_reason(", ".join(named), expected), named=named)

    if len(wanted) > 1:
        return Scorer(msg("Names these labels and no other"), score)
    return Scorer(msg("Names this label and no other"), score)


def object_fields(expected: str) -> Scorer:
    """Passes a reply that has each field of the expected object. This is the check `fields`."""
    if not fields.is_object(expected) or len(fields.flat(parsed(expected))) > fields.MAX_FIELDS:
        raise UserError(
            "The check fields needs a JSON object of up to {most} fields, such as {example}.",
            most=fields.MAX_FIELDS,
            example='{"order": "48213"}',
        )
    return Scorer(msg("Has these fields"), partial(_score_by_field, expected))


def json(expected: str | None) -> Scorer:
    """Passes a reply that is JSON, and that fits the expected schema or value if there is one."""
    from scoring import json_answers  # Imported late, as jsonschema is slow to import.

    schema = json_answers.schema_from(expected) if expected else None

    def score(reply: str) -> Score:
        taken = json_answers.json_part(reply)
        fault = json_answers.fault_in(taken, schema)
        if expected and schema and schema.is_exact_value:
            return _score_exact_json(expected, reply, taken, is_equal=fault is None)
        if fault:
            return Score(False, fault)
        reason = msg("Took “{taken}” as the answer. It is such JSON.", taken=shortened(taken))
        return Score(True, reason)

    if schema is None:
        return Scorer(msg("Is valid JSON"), score)
    if schema.is_exact_value:
        return Scorer(msg("Equals this JSON"), score)
    return Scorer(msg("Is JSON that fits the schema"), score)


def _score_exact_json(expected: str, reply: str, taken: str, is_equal: bool) -> Score:
    """Scores a reply that must be one JSON value. For an object, it says which fields are wrong."""
    field_marks: tuple[tuple[str, bool], ...] = ()
    if fields.is_object(expected):
        by_field = _score_by_field(expected, reply)
        if not by_field.passed:
            return by_field
        field_marks = by_field.fields
    flagged = not is_equal and words.contains(reply, expected)
    return Score(is_equal, comparison_reason(taken, expected), flagged, fields=field_marks)


def _score_by_field(expected: str, reply: str) -> Score:
    """Scores each field of a reply. Broken JSON fails even if every field in it is right."""
    faults_by_field = fields.faults_by_field(expected, reply)
    field_marks = tuple((name, fault is None) for name, fault in faults_by_field.items())
    faults = [fault for fault in faults_by_field.values() if fault]
    if fields.has_broken_json(reply):
        faults.append(msg("The JSON is not valid."))
    if faults:
        return Score(False, joined(*faults), fields=field_marks)
    return Score(True, msg("Every field is right."), fields=field_marks)
