"""Conditions in SQL that find a word in a text, in any case and any alphabet."""

import re
import unicodedata
from typing import NamedTuple


class WordCondition(NamedTuple):
    sql: str  # To follow a column's name.
    pattern: str  # The value for its parameter.


def containing(word: str, parameter_number: int) -> WordCondition:
    """Returns the condition that a text holds the word, even within a longer one."""
    word = unicodedata.normalize("NFC", word)
    # LIKE knows the cases of English letters only. GLOB is slower, but can be told the others.
    if all(letter.isascii() or letter.lower() == letter.upper() for letter in word):
        escaped = re.sub(r"[%_\\]", r"\\\g<0>", word)
        return WordCondition(rf"LIKE ?{parameter_number} ESCAPE '\'", f"%{escaped}%")
    in_any_case = "".join(map(_glob_for, word))
    return WordCondition(f"GLOB ?{parameter_number}", f"*{in_any_case}*")


def _glob_for(letter: str) -> str:
    """Returns a pattern for the letter in either case. Brackets also make a wildcard literal."""
    if letter == "^":  # In brackets it would mean "not".
        return letter
    cases = {case for case in (letter, letter.lower(), letter.upper()) if len(case) == 1}
    return f"[{''.join(cases)}]"
