"""promptfoo's `__expected` cells, as Abreast's checks."""

import re
from collections.abc import Sequence

import regex

from common.errors import UserError
from scoring.answer_lists import join_answers

HEADER = re.compile(r"\s*__expected\d*\s*")

_ASSERTION = re.compile(
    r"(?!https?:)(?P<type>[a-z][a-z-]+)(?:\([\d.]+\))?:(?P<value>.*)"
    r"|(?P<bare>(?:not-)?(?:is|contains)-[a-z-]+)",
    re.DOTALL,
)


def expectation(cells: Sequence[str]) -> tuple[str, str]:
    """The expected answer and the check, where every cell must hold."""
    return all_of([_one(cell) for cell in cells if cell])


def all_of(found: Sequence[tuple[str, str]]) -> tuple[str, str]:
    if len(found) < 2:
        return found[0] if found else ("", "")
    if any(check != "contains" for _, check in found):
        raise UserError("A question can have one check, or several of contains. Keep one.")
    return join_answers([expected for expected, _ in found]), "all of"


def _one(cell: str) -> tuple[str, str]:
    if not (found := _ASSERTION.fullmatch(cell)):
        return cell, "equals"
    kind = found["type"] or found["bare"]
    if check := as_check(kind, (found["value"] or "").strip()):
        return check
    raise UserError(
        "Abreast lacks promptfoo's check “{check}”. Use contains, equals, regex or is-json, "
        "or empty the cell for an open question.",
        check=kind[:60],
    )


def as_check(kind: str, value: str, parts: Sequence[str] = ()) -> tuple[str, str] | None:
    """The expected answer and the check. `parts` are those of a value that is a list."""
    literal = regex.escape(value, literal_spaces=True)
    match kind:
        case "equals" | "regex":
            return value, kind
        case "contains" | "icontains":
            return value, "contains"
        case "contains-any" | "icontains-any" | "contains-all" | "icontains-all":
            return join_answers(
                [part.strip() for part in parts or value.split(",")]
            ), f"{kind[-3:]} of"
        case "starts-with":
            return f"^{literal}", "regex"
        case "not-contains" | "not-icontains":
            return f"(?s)^(?!.*{literal})", "regex"
        case "is-json":
            return value, "json"
    return None
