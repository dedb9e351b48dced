"""Which of a server's tokens were written between the arrivals of its first and last text."""

from collections.abc import Callable, Sequence

from backends.events import Usage
from backends.remote.pieces import Piece
from common.i18n import Message, msg

# Texts that were held back arrive as fast as they can be read, and beside a much longer pause.
BURST_S, BURST_S_EACH, PAUSE_TIMES = 0.01, 0.001, 4
FEW_TOKENS = 8  # End tokens and tags have no text, and so short an answer may well come at once.

AT_ONCE = msg(
    "The answer arrived all at once, so there is no speed, and the wait includes the writing. "
    "Turn off buffering in the server, or in any proxy in front of it."
)
UNSENT = msg(
    "The server counted many more tokens than it sent, so there is no speed. "
    "It may be keeping its reasoning to itself."
)

Arrivals = Sequence[tuple[float, Piece]]


def untimed_tokens(
    usage: Usage, arrivals: Arrivals, asked_at: float, most: Callable[[str], float]
) -> tuple[int | None, Message | None]:
    """Those that came first or never came. With a reason, it is all of them, and there is no rate.

    `most` tells how many tokens a text can have.
    """
    if not (total := usage.output_tokens) or not arrivals:
        return None, None
    texts = [piece.written for _, piece in arrivals]
    reasoning = "".join(piece.reasoning for _, piece in arrivals)
    thought = usage.reasoning_tokens or 0
    hidden = 0 if reasoning or "</think>" in "".join(texts) else min(thought, total)
    sent = total - hidden
    only_a_summary = reasoning and thought > max(most(reasoning), len(texts)) + FEW_TOKENS
    counted_as_it_came = all(piece.usage and piece.usage.output_tokens for _, piece in arrivals)
    explained = max(most("".join(texts)), len(texts)) + FEW_TOKENS
    if only_a_summary or (sent > explained and not counted_as_it_came):
        return total, UNSENT
    size = _first_burst([at for at, _ in arrivals], asked_at)
    if size == len(arrivals):
        return total, AT_ONCE if sent > FEW_TOKENS else None
    if counted_as_it_came and (so_far := arrivals[size - 1][1].usage):
        return so_far.output_tokens, None
    share = len("".join(texts[:size]).encode()) / len("".join(texts).encode())
    at_most = sent - (len(arrivals) - size)  # Each later piece holds a token.
    first = round(sent * share)
    return hidden + max(1, min(first, at_most) if at_most >= size else first), None


def _first_burst(times: list[float], asked_at: float) -> int:
    """How many pieces came together with the first."""
    for size in range(len(times), 1, -1):
        took = times[size - 1] - times[0]
        pause = times[size] - times[size - 1] if size < len(times) else times[0] - asked_at
        if took <= BURST_S + BURST_S_EACH * size and pause >= PAUSE_TIMES * took:
            return size
    return 1
