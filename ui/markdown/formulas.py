"""Telling formulas from prices, variables and regular expressions, which share their signs."""

import re

from ui.markdown.escaping import verbatim

# Text between \( \), \[ \], $$ $$ or $ $, as part of a verbose pattern.
# The lengths are bounded, so that an opening sign with no closing one costs little.
DELIMITED = r"""
      \\\( (?:(?!\\\().){1,1000}? \\\)
    | \\\[ (?:(?!\\\[).){1,2000}? \\\]
    | (?<![$\\]) \$\$ (?:\\.|[^$\\]){1,2000} \$\$ (?!\$)
    | (?<![$\\]) \$ (?:\\.|[^$\\]){1,1000} \$ (?!\$)
"""
# What may stand on each side of a formula in a sentence. Chinese has no spaces.
_BEFORE = re.compile(r"""(?:^|[\s(\["*|,:;=~-]|[^\x00-\x7f])\Z""")
_AFTER = re.compile(r"""\Z|[\s)\]"'*|.,:;!?=~-]|[^\x00-\x7f]|(?:th|st|nd|rd|s)\b|<[a-z/]""")
# What is a formula even inside a word, as in m$^2$, H$_2$O and 3$\times$4.
_AFFIX = re.compile(r"[_^](?:\d+|[+-]|\{[^{}]*\}|\\[a-z]+)|\\[A-Za-z]{2,}")

_COMMAND = re.compile(r"\\[A-Za-z]{2}")
# Clear signs of TeX: a command, an equation, a power or a subscript.
_TEX = re.compile(rf"{_COMMAND.pattern}|[=^]|_[{{\d]")
# Signs of a sentence: a whole word that is too long for a variable, a small word, or Chinese.
_PROSE = re.compile(
    r"(?<!\S)(?:[a-z]{3,}|[A-Za-z]{5,})(?![^\s,.:;])|\s(?:or|to|is|of|in|at|by|if)\s|[一-鿿]"
)
# Signs of a pattern or a path, such as \d, \., [^, .* or a backslash at the end.
_REGULAR_EXPRESSION = re.compile(r"\\[dwsbDW.+*?/\d](?![A-Za-z])|\[\^|\.[*+]|\][*+]$|\\$")
# What stands between two prices often ends in an operator, as in $5+$3 and $5*2=$<<5*2=10>>10.
_UNFINISHED = re.compile(r"(?<![_^\\])[-+*/=(\[,.:;]$|<<")


def tex_in(delimited: str) -> str:
    """Returns what stands between a formula's opening and closing signs."""
    width = 2 if delimited.startswith(("$$", "\\")) else 1
    return delimited[width:-width]


def is_tex(tex: str) -> bool:
    """Whether what stands between the signs of a formula reads as one."""
    tex = tex.replace("\\\\", " ").strip()  # Two backslashes end a row.
    if not tex or _REGULAR_EXPRESSION.search(tex):
        return False
    return bool(_TEX.search(tex)) or not _PROSE.search(tex)


def is_formula(line: str, start: int, end: int) -> bool:
    """Whether this part of a line, which matches `DELIMITED`, is clearly a formula."""
    delimited, before = line[start:end], line[max(0, start - 2) : start]
    tex = tex_in(delimited)
    if _AFFIX.fullmatch(tex):
        return is_tex(tex)
    if not (_BEFORE.search(before) and _AFTER.match(line, end) and is_tex(tex)):
        return False
    if delimited.startswith(("$$", "\\")):
        return True
    # Single dollar signs are left, which prices and shell variables have too.
    is_padded = tex[0].isspace()
    if is_padded != tex[-1].isspace():
        return False
    if _COMMAND.search(tex):
        return True
    if is_padded and re.fullmatch(r"\d ", before):  # As in 5 $ + 3 $.
        return False
    could_be_a_price = is_padded or tex[0].isdigit()
    return not _UNFINISHED.search(tex.strip()) and not (could_be_a_price and _PROSE.search(tex))


def on_one_line(tex: str) -> str:
    """Returns TeX with nothing that could end the formula early, or hide the rest of it."""
    safe = {"%": r"\%", "$": r"\char36 ", r"\$": r"\char36 "}
    line = verbatim(" ".join(tex.split()))
    return re.sub(r"\\.|[%$]", lambda sign: safe.get(sign[0], sign[0]), line)


def without_bars(tex: str) -> str:
    """Spells out the vertical bars, which would end a table's cell."""
    names = {"|": r"\vert ", r"\|": r"\Vert "}
    return re.sub(r"\\.|\|", lambda sign: names.get(sign[0], sign[0]), tex)
