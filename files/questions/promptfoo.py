"""promptfoo's assertions, such as the cells of an `__expected` column, as Abreast's checks."""

import re
from collections.abc import Sequence

import regex

from common.errors import UserError
from files.questions.answer_cells import Expectation
from scoring.answer_lists import join_answers

_HEADER = re.compile(r"\s*__expected\d*\s*")
_ASSERTION = re.compile(
    # "contains: Oslo" or "similar(0.8): Hello", but not a web address.
    r"(?!https?:)(?P<type>[a-z][a-z-]+)(?:\([\d.]+\))?:(?P<value>.*)"
    # One that takes no value, such as "is-json".
    r"|(?P<bare_type>(?:not-)?(?:is|contains)-[a-z-]+)",
    re.DOTALL,
)


def is_header(name: str) -> bool:
    """Returns whether a column is headed `__expected`, `__expected1` or the like."""
    return bool(_HEADER.fullmatch(name))


def expectation(cells: Sequence[str]) -> Expectation:
    """Returns what a row's `__expected` cells expect, all of which must hold."""
    return all_of([_expectation_in(cell) for cell in cells if cell])


def all_of(expectations: Sequence[tuple[str, str]]) -> Expectation:
    """Joins a question's expectations into one. Of several, each must be `contains`."""
    if not expectations:
        return Expectation("")
    if len(expectations) == 1:
        return Expectation(*expectations[0])
    if any(check != "contains" for _, check in expectations):
        raise UserError("A question can have one check, or several of contains. Keep one.")
    return Expectation(join_answers([expected for expected, _ in expectations]), "all of")


def as_check(kind: str, value: str, items: Sequence[str] = ()) -> tuple[str, str] | None:
    """Returns the expected answer and the check for an assertion, or None if Abreast lacks it.

    `items` are those of a value that was written as a list.
    """
    literal = regex.escape(value, literal_spaces=True)
    answers = [answer.strip() for answer in items or value.split(",")]
    match kind:
        case "equals" | "regex":
            return value, kind
        case "contains" | "icontains":
            return value, "contains"
        case "contains-any" | "icontains-any":
            return join_answers(answers), "any of"
        case "contains-all" | "icontains-all":
            return join_answers(answers), "all of"
        case "starts-with":
            return f"^{literal}", "regex"
        case "not-contains" | "not-icontains":
            return f"(?s)^(?!.*{literal})", "regex"  # Matches where no line has the value.
        case "is-json":
            return value, "json"
    return None


def _expectation_in(cell: str) -> tuple[str, str]:
    """Reads one cell. A text that is no assertion must be equalled."""
    assertion = _ASSERTION.fullmatch(cell)
    if not assertion:
        return cell, "equals"
    kind = assertion["type"] or assertion["bare_type"]
    converted = as_check(kind, (assertion["value"] or "").strip())
    if converted is None:
        raise UserError(
            "Abreast lacks promptfoo's check “{check}”. Use contains, equals, regex or is-json, "
            "or empty the cell for an open question.",
            check=kind[:60],
        )
    return converted
