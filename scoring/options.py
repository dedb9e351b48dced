"""The options that a multiple-choice question offers, and which of them are expected."""

from functools import lru_cache
from itertools import product

import regex

from scoring import words

LETTERS = "ABCDEFGHIJ"
APART = r"(?<![A-Za-z\d'°]|[A-Za-z][-.])"

Label = regex.Match[str]
# A page number may be glued to a label in text that was copied from a PDF.
LABEL = regex.compile(
    rf"(?=[(\[A-Ja-j])(?:{APART}|(?<=\d)(?=[B-J]\.\p{{Han}}))"
    r"[(\[]?([A-Ja-j])(?:[)\].:,]| -(?= )|(?<=^[A-J]) )",
    regex.M,
)
_LINE_START = regex.compile(r"(?<=^[ \t*-]{0,8})", regex.M)
_ONLY_LETTERS = regex.compile(r"(?:[\W_和与及]|AND\b|[A-J])++")


@lru_cache(maxsize=64)
def options_in(question: str) -> dict[str, str]:
    """By letter."""
    text = words.tidied(question)
    run = labels_in(text)
    ends = [*(label.start() for label in run[1:]), len(text)]
    return {
        label[1].upper(): text[label.end() : end].strip().partition("\n")[0]
        for label, end in zip(run, ends, strict=False)
    }


def labels_in(text: str) -> list[Label]:
    """They are all written alike, so the (a) and (b) inside an option are none of them."""
    labels = list(LABEL.finditer(text))
    runs = []
    for style in product((True, False), repeat=2):
        alike = [one for one in labels if (one[1].isupper(), one[0][0] in "([") == style]
        leading = _longest_run([one for one in alike if _leads_a_line(one)])
        runs.append(max(leading, _longest_run(alike), key=len))
    return max(filter(None, runs), key=_likelihood, default=[])


def _leads_a_line(label: Label) -> bool:
    return bool(_LINE_START.match(label.string, label.start()))


def _likelihood(run: list[Label]) -> tuple[int, ...]:
    return sum(map(_leads_a_line, run)) > 1, run[0][1].isupper(), len(run), run[0].start()


def _longest_run(labels: list[Label]) -> list[Label]:
    """From A on. Of several as long, the last."""
    run: list[Label] = []
    best = run
    for label in labels:
        if label[1].upper() == "A":
            run = [label]
        elif run and LETTERS.index(label[1].upper()) == len(run):
            run.append(label)
            # "Answer with A, B or C" names the options, and is not their list.
            if len(run) >= len(best) and label.string[run[0].end() : run[1].start()].strip():
                best = run
    return best


def only_letters(expected: str) -> frozenset[str]:
    """Of `B`, `b)`, `AC` or `A, C`. Empty for any other text."""
    text = words.tidied(expected).upper()
    letters = regex.findall("[A-J]", text.replace("AND", ""))
    sound = _ONLY_LETTERS.fullmatch(text) and len(letters) == len(set(letters))
    return frozenset(letters if sound else ())


def right_letters(expected: str, options: dict[str, str]) -> frozenset[str]:
    """From letters, from `B. Paris` or from an option's own text. Empty if it is none of them."""
    text = words.tidied(expected).strip()
    offered, letters = set(options or LETTERS), only_letters(text)
    same = [letter for letter, option in options.items() if words.equals(option, text)]
    if letters and letters <= offered and (len(letters) == 1 or text.isupper() or not same):
        return letters
    if same:
        return frozenset(same[:1])
    label = LABEL.match(text)
    return frozenset({label[1].upper()} & offered if label and label[0][-1] != " " else ())


def names_options(expected: str, question: str) -> bool:
    """Whether it is the letters of the question's options. "bad" is a word."""
    letters = only_letters(expected) if len(expected) < 40 else frozenset[str]()
    if not letters or (regex.search("[a-z]{2}", expected.replace("and", ""))):
        return False
    return letters <= options_in(question).keys()


def quotes_an_option(expected: str, question: str) -> bool:
    """Whether it is an option's text, with or without its letter."""
    options = options_in(question)
    return any(
        words.equals(expected, text) or words.equals(expected, f"{letter}. {text}")
        for letter, text in options.items()
    )
