"""The options that a multiple-choice question offers, and which of them are expected.

A *marker* is an option's letter with its punctuation, such as "A." or "(b)". A *run* is markers
that go A, B, C and so on.
"""

from functools import lru_cache
from itertools import product

import regex

from scoring import words

LETTERS = "ABCDEFGHIJ"
# Before a letter, this rules out the ones in "USA", "4A", "°C", "U.S.A" and "type-A".
NOT_INSIDE_A_WORD = r"(?<![A-Za-z\d'°]|[A-Za-z][-.])"

Marker = regex.Match[str]  # Its group 1 is the letter.
_MARKER = regex.compile(
    # A page number may be glued to a marker in text that was copied from a PDF: 12B.北京
    rf"(?=[(\[A-Ja-j])(?:{NOT_INSIDE_A_WORD}|(?<=\d)(?=[B-J]\.\p{{Han}}))"
    # "A.", "(a)", "[A]", "A:", "A," and "A - ", or a capital and a space that begin a line.
    r"[(\[]?([A-Ja-j])(?:[)\].:,]| -(?= )|(?<=^[A-J]) )",
    regex.M,
)
# The start of a line, after any indentation or bullet.
_LINE_START = regex.compile(r"(?<=^[ \t*-]{0,8})", regex.M)
# Such as "B)", "AC", "A AND C" or "A和C".
_ONLY_LETTERS = regex.compile(r"(?:[\W_和与及]|AND\b|[A-J])++")
_TOO_LONG_FOR_LETTERS = 40  # Characters.


@lru_cache(maxsize=64)
def options_in(question: str) -> dict[str, str]:
    """Returns the text of each option by its capital letter. Most questions have none."""
    text = words.tidied(question)
    markers = markers_in(text)
    ends = [marker.start() for marker in markers[1:]] + [len(text)]
    return {
        marker[1].upper(): text[marker.end() : end].strip().partition("\n")[0]
        for marker, end in zip(markers, ends, strict=False)
    }


def markers_in(text: str) -> list[Marker]:
    """Returns the run of markers that most likely lists the options of a tidied question.

    They are all written in one style, so the (a) and (b) inside an option are none of them.
    """
    markers = list(_MARKER.finditer(text))
    runs = []
    for style in product((True, False), repeat=2):
        alike = [marker for marker in markers if _style_of(marker) == style]
        starting_lines = [marker for marker in alike if _starts_a_line(marker)]
        run = max(_longest_run(starting_lines), _longest_run(alike), key=len)
        if run:
            runs.append(run)
    return max(runs, key=_likelihood, default=[])


def _style_of(marker: Marker) -> tuple[bool, bool]:
    """Returns whether a marker is a capital, and whether it opens with a bracket."""
    return marker[1].isupper(), marker[0][0] in "(["


def _starts_a_line(marker: Marker) -> bool:
    return bool(_LINE_START.match(marker.string, marker.start()))


def _likelihood(run: list[Marker]) -> tuple[bool, bool, int, int]:
    """Ranks a run: on lines of its own is best, then in capitals, then longer, then later."""
    has_own_lines = len([marker for marker in run if _starts_a_line(marker)]) > 1
    return has_own_lines, run[0][1].isupper(), len(run), run[0].start()


def _longest_run(markers: list[Marker]) -> list[Marker]:
    """Returns the longest run of two or more among the markers. Of several as long, the last."""
    run: list[Marker] = []
    longest: list[Marker] = []
    for marker in markers:
        letter = marker[1].upper()
        if letter == "A":
            run = [marker]
        elif run and LETTERS.index(letter) == len(run):
            run = [*run, marker]
            # "Answer with A, B or C" has no text after its A, and is not the list of options.
            first_option = marker.string[run[0].end() : run[1].start()].strip()
            if first_option and len(run) >= len(longest):
                longest = run
    return longest


def only_letters(expected: str) -> frozenset[str]:
    """Returns the letters of an answer such as `B`, `b)`, `AC` or `A, C`, and else none."""
    text = words.tidied(expected).upper()
    letters = regex.findall("[A-J]", text.replace("AND", ""))
    if _ONLY_LETTERS.fullmatch(text) and len(letters) == len(set(letters)):
        return frozenset(letters)
    return frozenset()


def right_letters(expected: str, options: dict[str, str]) -> frozenset[str]:
    """Returns the letters that an expected answer stands for, or none if it is no option.

    It may be written as letters, as `B. Paris` or as an option's own text.
    """
    text = words.tidied(expected).strip()
    offered = set(options or LETTERS)
    letters = only_letters(text)
    quoted = [letter for letter, option in options.items() if words.equals(option, text)]
    # Where "cab" is an option's text, it does not mean C, A and B.
    is_a_word = bool(quoted) and len(letters) > 1 and not text.isupper()
    if letters and letters <= offered and not is_a_word:
        return letters
    if quoted:
        return frozenset(quoted[:1])
    marker = _MARKER.match(text)
    if marker and not marker[0].endswith(" "):  # "A city" is not option A.
        return frozenset({marker[1].upper()} & offered)
    return frozenset()


def names_options(expected: str, question: str) -> bool:
    """Returns whether the expected answer is the letters of some of the question's options."""
    if len(expected) >= _TOO_LONG_FOR_LETTERS:
        return False
    letters = only_letters(expected)
    is_a_word = regex.search("[a-z]{2}", expected.replace("and", ""))  # Such as "bad".
    if not letters or is_a_word:
        return False
    return letters <= options_in(question).keys()


def quotes_an_option(expected: str, question: str) -> bool:
    """Returns whether the expected answer is an option's text, with or without its letter."""
    return any(
        words.equals(expected, text) or words.equals(expected, f"{letter}. {text}")
        for letter, text in options_in(question).items()
    )
