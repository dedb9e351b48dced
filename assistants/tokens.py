"""Rough counts of tokens, for when no tokenizer is at hand."""

import math
import re
from collections.abc import Sequence
from statistics import fmean

from runs.prompts import Prompt
from scoring.case import Case

TEMPLATE_TOKENS = 30  # What a chat template adds to a prompt.
SENTENCE_TOKENS = 16
PARAGRAPH_TOKENS = 64

_DENSE = re.compile(r"[0-9|]")
_PLAIN_LETTER = re.compile(r"[a-z ]")


def text_tokens(text: str) -> int:
    """Counts a token for four bytes of English, or for one Chinese character."""
    if text.isascii():
        return len(text) // 4
    wide_characters = (len(text.encode(errors="replace")) - len(text)) // 2
    return wide_characters + (len(text) - wide_characters) // 4


def dense_tokens(text: str) -> int:
    """Also counts a token for each digit and border, which make a table take far more room."""
    return text_tokens(text) + len(_DENSE.findall(text)) * 3 // 4


def cautious_tokens(text: str) -> int:
    """Estimates on the high side: a token for three small letters, and for each other byte."""
    others = _PLAIN_LETTER.sub("", text)
    return math.ceil((len(text) - len(others)) / 3) + len(others.encode(errors="replace"))


def rough_tokens(*texts: str | None) -> int:
    """Returns about how long a prompt of these texts is, with its template."""
    return TEMPLATE_TOKENS + text_tokens("".join(text for text in texts if text))


def prompt_tokens(prompt: Prompt) -> int:
    return rough_tokens(prompt.transcript, prompt.system_prompt) + prompt.passage_tokens


def usual_answer_tokens(cases: Sequence[Case]) -> int:
    """Guesses an answer's mean length: a sentence round the expected answer, or a paragraph."""
    lengths = [
        text_tokens(case.expected or "") + SENTENCE_TOKENS if case.check else PARAGRAPH_TOKENS
        for case in cases
    ]
    return round(fmean(lengths))
