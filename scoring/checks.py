"""Scoring a reply to a case, by the check that the case names or that suits its answer."""

from common.errors import UserError
from common.i18n import Message, msg
from scoring import cut_off, fields, formulas, numbers, options, scorers
from scoring.answer_lists import split_answers
from scoring.case import Case
from scoring.check_names import OPEN, standard_form
from scoring.scores import Score, Scorer
from scoring.words import tidied


def score(case: Case, reply: str, is_cut_off: bool = False) -> Score | None:
    """Scores a reply, given without its reasoning. Returns None for an open question.

    A reply that the length limit cut off passes only if it had given its answer by then.
    """
    if not case.check:
        return None
    scorer = _scorer_for(case)
    result = scorer.score(reply)
    # Whole JSON is no working, and JSON that is cut off has failed already.
    if not (is_cut_off and result.passed) or standard_form(case.check) in ("json", "fields"):
        return result
    answer = cut_off.answer_in(reply, scorer.is_calculated)
    if answer == tidied(reply).strip() or (answer and scorer.score(answer).passed):
        return result
    return Score(False, msg("The reply was cut off before it gave an answer."), flagged=True)


def passes(case: Case, reply: str) -> bool | None:
    """Returns whether a reply passes its check, or None for an open question."""
    result = score(case, reply)
    return None if result is None else result.passed


def describe(case: Case) -> Message:
    """Says what a reply must do to pass, and raises a `UserError` if the check cannot work."""
    return _scorer_for(case).description if case.check else msg("Open question, not scored")


def default_check(question: str, expected: str) -> str:
    """Returns the check that suits an expected answer, for a case that names none."""
    if options.names_options(expected, question) or options.quotes_an_option(expected, question):
        return "choice"
    if numbers.is_plain(expected):
        return "number"
    if fields.is_object(expected):
        return "json" if fields.is_schema(expected) else "fields"
    return "formula" if formulas.is_formula(expected) else "contains"


def _scorer_for(case: Case) -> Scorer:
    """Returns the scorer of a case that has a check."""
    check = standard_form(case.check or "")
    if check is None or check == OPEN:
        raise UserError(
            "“{check}” is not a check. Use contains, equals, number, number ±0.5, choice, "
            "any of, all of, label, fields, formula, regex, json or open.",
            check=(case.check or "")[:60],
        )
    name, _, tolerance = check.partition(" ±")
    question, expected = case.prompt, case.expected
    if name == "json":
        return scorers.json(expected)
    if not expected:
        raise UserError(
            "The check {check} needs an expected answer. Add one, or clear it.", check=name
        )
    match name:
        case "equals":
            return scorers.equals(expected)
        case "number":
            return scorers.number(question, expected, tolerance)
        case "choice":
            return scorers.choice(question, expected)
        case "formula":
            return scorers.formula(expected)
        case "regex":
            return scorers.regex(expected)
        case "label":
            return scorers.label(question, expected, case.labels or (expected,))
        case "fields":
            return scorers.object_fields(expected)
        case "all of":
            return scorers.all_of(question, split_answers(expected))
        case "any of":
            answers = split_answers(expected)
            cases = [Case(question, answer, default_check(question, answer)) for answer in answers]
            return scorers.any_of(answers, list(map(_scorer_for, cases)))
    # That leaves `contains`. Nearly any sentence contains "a", so an option's letter is a choice.
    if options.names_options(expected, question):
        return scorers.choice(question, expected)
    return scorers.contains(question, expected)
