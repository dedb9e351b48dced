"""Formulas in LaTeX, compared as they are written, whatever their spacing and braces."""

import regex

from scoring.words import ANSWER_ANNOUNCEMENT, tidied

# A command such as \frac, a power or index in braces, or a whole text between dollar signs.
_SIGN_OF_LATEX = regex.compile(r"\\[a-z]{2,}|[\^_] ?\{|^\$[^$]+\$$")
_BOXED = regex.compile(r"⟦([^⟦⟧]++)⟧")  # As `tidied` writes \boxed{}.
# The rest of the line after "The answer is" or the like.
_ANNOUNCED = regex.compile(rf"(?:{ANSWER_ANNOUNCEMENT})[\s:]*+([^\n⟧]++)")
_BETWEEN_DOLLAR_SIGNS = regex.compile(r"\$([^$]++)\$")
# Applied in this order, these give one spelling to the ways of typing a formula.
_REWRITES = [
    (regex.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\[dt]frac", r"\\frac"),
        (r"\\(le|ge|ne)q\b", r"\\\1"),  # \leq becomes \le.
        (r"π", r"\\pi "),
        (r"√", r"\\sqrt "),
        (r"[\s$⟦⟧°]|\\cdot|\\times|\*", ""),  # Spaces, wrappers, degrees and times signs go.
        (r"\{(\w|\\[a-z]+)\}", r"\1"),  # x^{2} becomes x^2.
        (r"^[a-zA-Z]=|[.,]$", ""),  # "y=2x." becomes "2x".
    )
]


def is_formula(expected: str) -> bool:
    """Returns whether an expected answer looks like LaTeX."""
    return bool(_SIGN_OF_LATEX.search(expected))


def final_formula(reply: str, expected: str) -> str:
    """Returns the formula that a reply gives as its answer.

    It is sought in the last box, else in the last announcement, else in the whole reply. There it
    is what stands between the last dollar signs, or else the last line.
    """
    text = tidied(reply).strip()
    passages: list[str] = _BOXED.findall(text) or _ANNOUNCED.findall(text) or [text]
    passage = passages[-1]
    if is_same(passage, expected):  # The answer may be several formulas, as in "$2$ or $-2$".
        return passage.strip()
    formulas: list[str] = _BETWEEN_DOLLAR_SIGNS.findall(passage) or passage.splitlines()
    return formulas[-1].strip() if formulas else ""


def is_same(taken: str, expected: str) -> bool:
    """Returns whether a formula, or what follows its last equals sign, is the expected one."""
    wanted = _standard_spelling(tidied(expected))
    written = _standard_spelling(taken)
    return wanted in (written, written.rpartition("=")[2])


def _standard_spelling(formula: str) -> str:
    for pattern, replacement in _REWRITES:
        formula = pattern.sub(replacement, formula)
    return formula
