"""What a check makes of one reply, and the reasons that several checks give."""

from collections.abc import Callable
from typing import NamedTuple

from common.i18n import Message, msg
from scoring.words import shortened


class Score(NamedTuple):
    """Whether a reply passed its check, and why."""

    passed: bool
    reason: Message  # What was taken as the answer, and what was expected.
    flagged: bool = False  # It failed, but may be right: someone should look.
    named: tuple[str, ...] = ()  # The labels in the reply.
    fields: tuple[tuple[str, bool], ...] = ()  # Each expected field, and whether it is right.


class Scorer(NamedTuple):
    """A check that has been given its expected answer, and is ready to score replies."""

    description: Message  # What a reply must do to pass.
    score: Callable[[str], Score]
    is_calculated: bool = False  # It looks for a number or a formula, which working is full of.


def comparison_reason(taken: str | None, expected: str) -> Message:
    """Says what a check took from a reply as its answer, and what it expected."""
    if not taken:
        return msg(
            "Found no answer in the reply, and expected “{expected}”.", expected=shortened(expected)
        )
    return msg(
        "Took “{taken}” as the answer, and expected “{expected}”.",
        taken=shortened(taken),
        expected=shortened(expected),
    )


def search_reason(expected: str, found: bool) -> Message:
    """Says whether a check found what it looked for in a reply."""
    if found:
        return msg("Found “{expected}” in the reply.", expected=shortened(expected))
    return msg("Did not find “{expected}” in the reply.", expected=shortened(expected))
