"""How many simultaneous users a variant holds within a user's limits, and what stops it."""

from common.i18n import Message, msg
from compare import metrics
from compare.speed.cells import Cell, Limits

REQUIRED_SHARE = 0.95  # Of a cell's requests, which must keep the limits.


def users_held_sentence(cells: list[Cell], limits: Limits) -> Message:
    """Says how many users are held. The cells differ only in their users, fewest first."""
    users, first_miss = _users_held(cells, limits)
    if first_miss is None and users == 1:
        return msg("It keeps your limits for one user. More were not tried.")
    if first_miss is None:
        return msg(
            "It holds at least {users} simultaneous users within your limits. More were not tried.",
            users=users,
        )
    more, reason = first_miss.workload.users, _why_it_missed(first_miss, limits)
    if users > 1:
        return msg(
            "It holds {users} simultaneous users within your limits. With {more}, {reason}.",
            users=users,
            more=more,
            reason=reason,
        )
    if users == 1:
        return msg(
            "It holds one user within your limits. With {more}, {reason}.", more=more, reason=reason
        )
    if more == 1:
        return msg("It misses your limits even for one user: {reason}.", reason=reason)
    return msg("It misses your limits with {more} users: {reason}.", more=more, reason=reason)


def _users_held(cells: list[Cell], limits: Limits) -> tuple[int, Cell | None]:
    """Returns the most users that kept the limits before any cell missed them, and that cell."""
    users = 0
    for cell in cells:
        if cell.count_within(limits) < REQUIRED_SHARE * len(cell.records):
            return users, cell
        users = cell.workload.users
    return users, None


def _why_it_missed(cell: Cell, limits: Limits) -> Message:
    if not all(map(limits.begins_in_time, cell.good)):
        longest_wait = cell.spread(metrics.ttft_s).highest
        return msg("the first word took up to {wait:.2f} s", wait=longest_wait)
    if not all(map(limits.keeps_pace, cell.good)):
        longest_answer_s = cell.spread(metrics.total_s).highest
        if limits.answer_s:
            return msg("a whole answer took up to {time:.1f} s", time=longest_answer_s)
        return msg(
            "the slowest answer came at {pace:.1f} tokens/s, though all were whole "
            "within {time:.1f} s",
            pace=cell.spread(metrics.decode_tokens_per_s).lowest,
            time=longest_answer_s,
        )
    return msg("requests failed")
