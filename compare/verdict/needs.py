"""What the user needs of a model, and the speed test that can tell."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Literal

import numpy as np

from assistants.tokens import TEMPLATE_TOKENS, prompt_tokens, rough_tokens, text_tokens
from backends.kinds import BACKENDS
from catalog.schema import Entry
from common.errors import UserError
from compare.speed.grid import AXES, Grid
from runs.prompts import Prompt

Need = Literal["pass_rate", "wait_s", "tokens_per_s", "memory_gb", "answer_s", "rows_an_hour"]
# The others are upper limits.
AT_LEAST: tuple[Need, ...] = ("pass_rate", "tokens_per_s", "rows_an_hour")
# The scored answers tell these. The others call for a speed test.
TOLD_BY_ANSWERS: tuple[Need, ...] = ("pass_rate", "rows_an_hour")

ANSWER_TOKENS = 64  # In a speed test.
ROUNDS = 5
WORTH_REUSING = 64  # A shorter shared start of the prompts is ignored.
# A speed test takes one of a few lengths, so that a small edit of the questions needs no new one.
PROMPT_LENGTHS = sorted(base * 2**power for base in (64, 96) for power in range(11))


@dataclass(frozen=True)
class Needs:
    """The user's limits. None means that there is no limit."""

    pass_rate: float = 0.8
    wait_s: float | None = None
    tokens_per_s: float | None = None
    memory_gb: float | None = None
    users: int = 1
    answer_s: float | None = None
    rows_an_hour: float | None = None

    def __post_init__(self) -> None:
        AXES["users"].checked(self.users)
        limits = (self.wait_s, self.tokens_per_s, self.memory_gb, self.answer_s, self.rows_an_hour)
        if not all(limit is None or 0 < limit < math.inf for limit in limits):
            raise UserError(
                "The wait, the speed and the memory must be numbers above 0, or be left out."
            )

    @property
    def limits(self) -> dict[Need, float]:
        """The limits that are set."""
        limits: dict[Need, float | None] = {
            "pass_rate": self.pass_rate,
            "wait_s": self.wait_s,
            "tokens_per_s": self.tokens_per_s,
            "memory_gb": self.memory_gb,
            "answer_s": self.answer_s,
            "rows_an_hour": self.rows_an_hour,
        }
        return {need: limit for need, limit in limits.items() if limit is not None}

    @property
    def timed(self) -> bool:
        """Whether they call for a speed test."""
        return self.users > 1 or any(need not in TOLD_BY_ANSWERS for need in self.limits)

    @property
    def limit_speed_or_memory(self) -> bool:
        """Whether other settings could help a model to meet them."""
        return self.timed or self.rows_an_hour is not None

    def grid(self, input_tokens: int) -> Grid:
        """Returns the grid of that speed test, which has one workload."""
        return Grid((input_tokens,), (ANSWER_TOKENS,), (self.users,), ROUNDS)


def prompt_length(prompts: Sequence[Prompt], entries: Sequence[Entry]) -> int:
    """Returns a speed test's prompt length.

    It covers 19 of these prompts in 20, as far as every model's context allows.
    """
    model_system_prompt = max((entry.system_prompt for entry in entries), key=len)
    lengths = [
        rough_tokens(prompt.transcript, prompt.system_prompt or model_system_prompt)
        + prompt.passage_tokens
        for prompt in prompts
    ]
    to_cover = np.percentile(lengths, 95)
    wanted = next((length for length in PROMPT_LENGTHS if length >= to_cover), PROMPT_LENGTHS[-1])
    for entry in entries:
        if "context_length" in BACKENDS[entry.backend].honours:
            wanted = min(wanted, entry.engine.context_length - ANSWER_TOKENS)
    return max(AXES["input_tokens"].least, wanted)


def shared_length(prompts: Sequence[Prompt], input_tokens: int) -> int:
    """Returns how many of a speed test's `input_tokens` stand for what all prompts begin with.

    It is 0 where they share too little for an engine to gain by reusing it.
    """
    shared = text_tokens(common_start(prompts))
    if shared < WORTH_REUSING or len(prompts) < 2:
        return 0
    to_cover = np.percentile([prompt_tokens(prompt) for prompt in prompts], 95)
    unshared = max(16, to_cover - shared - TEMPLATE_TOKENS)
    rounded_up: int = 2 ** math.ceil(math.log2(unshared))
    return max(0, input_tokens - TEMPLATE_TOKENS - rounded_up)


def common_start(prompts: Iterable[Prompt]) -> str:
    """Returns what all begin with, which is what the first and the last in sorted order share."""
    all_parts = ((prompt.system_prompt or "", prompt.transcript) for prompt in prompts)
    first = last = next(all_parts)
    for parts in all_parts:
        first, last = min(first, parts), max(last, parts)
    return commonprefix(["\n".join(first), "\n".join(last)])  # noqa: RUF071 (these are no paths)
