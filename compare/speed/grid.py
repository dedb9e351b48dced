"""The lengths and numbers of users that a speed test covers."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import product
from typing import Annotated

from pydantic import Field

from common.errors import UserError
from common.i18n import Message, joined, msg
from history.speed_tests import Workload

MAX_CELLS = 100
MAX_REQUESTS = 5_000  # For one model. Each needs an opening word of its own.
MAX_TOKENS = 5_000_000  # For one model. Every prompt and answer is stored.


@dataclass(frozen=True)
class Axis:
    """One dimension of a grid, with the range of values that it may take."""

    name: Message
    least: int
    most: int

    def parse(self, text: str) -> tuple[int, ...]:
        """Reads a list of numbers as people type it: with commas or spaces, in either width."""
        parts = re.findall(r"[^\s,;、]+", unicodedata.normalize("NFKC", text))
        if not parts:
            raise self._refusal("")
        for part in parts:
            if not re.fullmatch(r"0|[1-9][0-9]{0,11}", part):
                raise self._refusal(part[:40])
        return self.checked(*map(int, parts))

    def checked(self, *values: int) -> tuple[int, ...]:
        """Returns the values sorted and without repeats. It refuses any that is out of range."""
        if not values:
            raise self._refusal("0")
        for value in values:
            if not self.least <= value <= self.most:
                raise self._refusal(str(value))
        return tuple(sorted(set(values)))

    def _refusal(self, value: str) -> UserError:
        return UserError(
            "{name}: “{value}” cannot be used. Write whole numbers from {least} to {most}, "
            "with no thousands separator.",
            name=self.name,
            value=value,
            least=self.least,
            most=self.most,
        )


AXES = {
    "input_tokens": Axis(msg("Prompt length"), 10, 131_072),
    "output_tokens": Axis(msg("Answer length"), 1, 8_192),
    "users": Axis(msg("Simultaneous users"), 1, 256),
}
ROUNDS = Axis(msg("Rounds"), 1, 100)


@dataclass(frozen=True)
class Grid:
    """Every combination of these lengths and users, each measured `rounds` times."""

    input_tokens: tuple[int, ...]
    output_tokens: tuple[int, ...]
    users: tuple[int, ...]
    rounds: int
    # Above 0, the requests are a sheet's rows, which all begin with that many tokens. Engines may
    # then reuse them.
    shared_tokens: Annotated[int, Field(exclude_if=lambda count: not count)] = 0

    def __post_init__(self) -> None:
        """Sorts each axis, and refuses a grid that is too large to run and store."""
        for name, axis in AXES.items():
            object.__setattr__(self, name, axis.checked(*getattr(self, name)))
        ROUNDS.checked(self.rounds)
        if not 0 <= self.shared_tokens < min(self.input_tokens):
            raise UserError(
                "A shared beginning of {count} tokens does not suit a prompt of {length}. "
                "Make it shorter than every prompt.",
                count=self.shared_tokens,
                length=min(self.input_tokens),
            )
        length_pairs = len(self.input_tokens) * len(self.output_tokens)
        _require_within(length_pairs * len(self.users), MAX_CELLS, msg("combinations"))
        _require_within(length_pairs * sum(self.users) * self.rounds, MAX_REQUESTS, msg("requests"))
        tokens = self.rounds * sum(
            (workload.input_tokens + workload.output_tokens) * workload.users
            for workload in self.workloads
        )
        _require_within(tokens, MAX_TOKENS, msg("tokens"))

    def describe(self) -> Message:
        lists = {name: " / ".join(map(str, getattr(self, name))) for name in AXES}
        axes = msg(
            "Questions of {input_tokens} tokens, and answers of {output_tokens}. "
            "People at once: {users}. Rounds: {rounds}.",
            rounds=self.rounds,
            **lists,
        )
        shared = msg(
            "The first {count} tokens of all questions are the same.", count=self.shared_tokens
        )
        return joined(axes, shared) if self.shared_tokens else axes

    @property
    def workloads(self) -> list[Workload]:
        combinations = product(self.input_tokens, self.output_tokens, self.users)
        return [Workload(*combination) for combination in combinations]

    @property
    def context_length(self) -> int:
        """The tokens that a model must hold for the longest prompt and answer."""
        # An engine refuses a prompt that leaves room for fewer than two tokens.
        return max(self.input_tokens) + max(2, *self.output_tokens)


def _require_within(size: int, limit: int, things: Message) -> None:
    if size > limit:
        raise UserError(
            "This test has {size:,} {things} for each model, and the limit is {limit:,}. "
            "Choose fewer lengths, users or rounds.",
            size=size,
            things=things,
            limit=limit,
        )


@dataclass(frozen=True)
class Preset:
    """A grid that is offered by name."""

    name: Message
    purpose: Message
    grid: Grid


PRESETS = {
    "quick": Preset(
        msg("Quick"),
        msg("A first look: short questions, from one person and from four."),
        Grid((64, 256), (32,), (1, 4), rounds=3),
    ),
    "chat": Preset(
        msg("Chat"),
        msg("One person, from the first question to a long conversation."),
        Grid((128, 512, 1200), (128,), (1,), rounds=5),
    ),
    "long-documents": Preset(
        msg("Long documents"),
        msg("The wait while a model reads about two, four and eight pages."),
        Grid((1000, 2000, 4000), (96,), (1,), rounds=3),
    ),
    "many-users": Preset(
        msg("Many users"),
        msg("How many colleagues can ask at the same moment."),
        Grid((128,), (128,), (1, 2, 4, 8, 16), rounds=3),
    ),
    "sheet": Preset(
        msg("A sheet of rows"),
        msg("Short questions and answers behind the same long instructions, eight at once."),
        Grid((480,), (5,), (8,), rounds=5, shared_tokens=400),
    ),
}
