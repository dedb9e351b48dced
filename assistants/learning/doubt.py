"""Deciding which answers need a look, from answers to rows that were not learned from."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from backends.taught.answers import Guesses
from backends.taught.learned import Marking, log_odds
from common.i18n import Message, msg
from scoring.promises import Promise, calibration, rows_needed, threshold_for

# So many of the rows themselves count as resembling no other. With fewer, off-topic texts pass.
UNFAMILIAR_SHARE = 0.05
NEARLY_THE_SAME = 0.98  # A text that resembles a known one this much is never unfamiliar.


class Decision(NamedTuple):
    marking: Marking
    promise: Promise | None
    no_promise: Message | None


def decide(guesses: Sequence[Guesses], right: Sequence[bool], sure: float) -> Decision:
    """Returns how to mark answers, so that the share `sure` of the unmarked ones is right.

    Where that cannot be promised, an answer is marked unless its own confidence reaches `sure`.
    """
    scores = [log_odds(guess.probability) for guess in guesses]
    slope, intercept = calibration(scores, right)
    resemblances = sorted(guess.resemblance for guess in guesses)
    least_resemblance = min(resemblances[int(UNFAMILIAR_SHARE * len(guesses))], NEARLY_THE_SAME)
    familiar = [
        (score, is_right)
        for guess, score, is_right in zip(guesses, scores, right, strict=True)
        if guess.resemblance >= least_resemblance
    ]
    threshold = threshold_for([pair[0] for pair in familiar], [pair[1] for pair in familiar], sure)
    if threshold is None:
        marking = Marking((log_odds(sure) - intercept) / slope, least_resemblance, slope, intercept)
        return Decision(marking, None, _why_no_promise(len(guesses), sure))
    unmarked = [is_right for score, is_right in familiar if score >= threshold]
    promise = Promise(len(guesses), len(unmarked), sum(unmarked))
    return Decision(Marking(threshold, least_resemblance, slope, intercept), promise, None)


def _why_no_promise(rows: int, sure: float) -> Message:
    rate = f"{100 * sure:g}%"
    if sure >= 1:
        return msg("No number of rows can promise that every unmarked row is right.")
    needed = math.ceil(rows_needed(sure) / (1 - UNFAMILIAR_SHARE)) if sure > 0 else 0
    if rows < needed:
        return msg(
            "It marks the rows that you should check, but {count} rows are too few to promise that "
            "the others are {rate} right. Label at least {more} more.",
            rate=rate,
            count=rows,
            more=needed - rows,
        )
    return msg(
        "It marks the rows that you should check, but is not good enough to promise that the "
        "others are {rate} right. Label more rows, correct wrong labels, or ask for less.",
        rate=rate,
    )
