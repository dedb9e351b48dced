"""What the user needs of a model, and the speed test that can tell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any, Literal

import numpy as np

from backends.kinds import BACKENDS
from catalog.schema import Entry
from common.errors import UserError
from compare.speed.grid import AXES, Grid
from scoring.case import Case

Need = Literal["pass_rate", "wait_s", "tokens_per_s", "memory_gb", "answer_s"]
AT_LEAST: tuple[Need, ...] = ("pass_rate", "tokens_per_s")

ANSWER_TOKENS = 64
SENTENCE_TOKENS = 16
ROUNDS = 5
TEMPLATE_TOKENS = 30
WORTH_REUSING = 64
# A few lengths only, so that a small edit of the questions needs no new speed test.
PROMPT_LENGTHS = sorted(base * 2**step for base in (64, 96) for step in range(11))


@dataclass(frozen=True)
class Needs:
    """None is no limit."""

    pass_rate: float = 0.8
    wait_s: float | None = None
    tokens_per_s: float | None = None
    memory_gb: float | None = None
    users: int = 1
    answer_s: float | None = None

    def __post_init__(self) -> None:
        AXES["users"].checked(self.users)
        limits = (self.wait_s, self.tokens_per_s, self.memory_gb, self.answer_s)
        if not all(limit is None or 0 < limit < math.inf for limit in limits):
            raise UserError(
                "The wait, the speed and the memory must be numbers above 0, or be left out."
            )

    @property
    def limits(self) -> dict[Need, float]:
        stated: dict[Any, float] = {k: v for k, v in vars(self).items() if v is not None}
        return {need: limit for need, limit in stated.items() if need != "users"}

    @property
    def timed(self) -> bool:
        """Whether they call for a speed test."""
        return len(self.limits) > 1 or self.users > 1

    def grid(self, input_tokens: int) -> Grid:
        return Grid((input_tokens,), (ANSWER_TOKENS,), (self.users,), ROUNDS)


def rough_tokens(*texts: str | None) -> int:
    """A token is about four bytes of English, or one Chinese character."""
    text = "".join(filter(None, texts))
    wide = (len(text.encode(errors="replace")) - len(text)) // 2
    return TEMPLATE_TOKENS + wide + (len(text) - wide) // 4


def usual_answer_tokens(cases: Sequence[Case]) -> int:
    """Before any model has answered: a sentence round the expected answer, or a paragraph."""
    lengths = (
        rough_tokens(case.expected) - TEMPLATE_TOKENS + SENTENCE_TOKENS
        if case.check
        else ANSWER_TOKENS
        for case in cases
    )
    return round(float(np.mean(list(lengths))))


def shared_length(cases: Sequence[Case], input_tokens: int) -> int:
    """How many of so many tokens an engine can reuse. 0 where prompts share too little."""
    first, last = (f"{c.system_prompt or ''}\n{c.transcript}" for c in _outermost(cases))
    shared = rough_tokens(commonprefix([first, last])) - TEMPLATE_TOKENS  # noqa: RUF071 (no paths)
    if shared < WORTH_REUSING or len(cases) < 2:
        return 0
    lengths = [rough_tokens(case.transcript, case.system_prompt) for case in cases]
    own = 2 ** math.ceil(math.log2(max(16, np.percentile(lengths, 95) - shared - TEMPLATE_TOKENS)))
    return max(0, input_tokens - TEMPLATE_TOKENS - own)


def _outermost(cases: Sequence[Case]) -> tuple[Case, Case]:
    """What these two share, all do."""

    def order(case: Case) -> tuple[str, str]:
        return case.system_prompt or "", case.transcript

    return min(cases, key=order), max(cases, key=order)


def prompt_length(cases: Sequence[Case], entries: Sequence[Entry]) -> int:
    """As long as 19 questions in 20, as far as every model's context allows."""
    usual = max((entry.system_prompt for entry in entries), key=len)
    lengths = [rough_tokens(case.transcript, case.system_prompt or usual) for case in cases]
    long = np.percentile(lengths, 95)
    wanted = next((length for length in PROMPT_LENGTHS if length >= long), PROMPT_LENGTHS[-1])
    limited = (e for e in entries if "context_length" in BACKENDS[e.backend].honours)
    room = [entry.engine.context_length - ANSWER_TOKENS for entry in limited]
    return max(AXES["input_tokens"].least, min([wanted, *room]))
