"""Formulas in LaTeX, compared as they are written, whatever their spacing and braces."""

import regex

from scoring.words import ANNOUNCES, tidied

_IS_FORMULA = regex.compile(r"\\[a-z]{2,}|[\^_] ?\{|^\$[^$]+\$$")
_ANNOUNCED = regex.compile(rf"(?:{ANNOUNCES})[\s:]*+([^\n⟧]++)")
_SET_OFF = regex.compile(r"\$([^$]++)\$")
_SAME = [
    (regex.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\[dt]frac", r"\\frac"),
        (r"\\(le|ge|ne)q\b", r"\\\1"),
        (r"π", r"\\pi "),
        (r"√", r"\\sqrt "),
        (r"[\s$⟦⟧°]|\\cdot|\\times|\*", ""),
        (r"\{(\w|\\[a-z]+)\}", r"\1"),
        (r"^[a-zA-Z]=|[.,]$", ""),
    )
]


def is_formula(expected: str) -> bool:
    return bool(_IS_FORMULA.search(expected))


def final_formula(text: str, expected: str) -> str:
    """The last that is announced, else the last between dollar signs, else the last line."""
    text = tidied(text).strip()
    boxed = regex.findall(r"⟦([^⟦⟧]++)⟧", text)
    part: str = (boxed or _ANNOUNCED.findall(text) or [text])[-1]
    if same(part, expected):  # Such as "$2$ or $-2$".
        return part.strip()
    return str((_SET_OFF.findall(part) or part.splitlines() or [""])[-1]).strip()


def same(taken: str, expected: str) -> bool:
    """Of "y = 2x" or a chain of equal things, the last part may be the answer."""
    wanted, written = _bare(tidied(expected)), _bare(taken)
    return wanted in (written, written.rpartition("=")[2])


def _bare(formula: str) -> str:
    for pattern, replacement in _SAME:
        formula = pattern.sub(replacement, formula)
    return formula
