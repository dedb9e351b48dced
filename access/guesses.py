"""Slowing down whoever guesses a password or a key.

A guess waits before it is looked at, and so does a right one. Were only the refusal late, a
guesser would send many at once and watch for the quick answer.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import IPv6Address, IPv6Network
from typing import TypeVar

from access.passwords import fingerprint, matches
from common import clock
from common.errors import UserError
from common.i18n import msg

T = TypeVar("T")

log = logging.getLogger(__name__)

FIRST_PAUSE_S = 0.25
LONGEST_WAIT_S = 10
FORGOTTEN_AFTER_S = 15 * 60
MAX_ADDRESSES = 2_000


class TooManyGuesses(UserError):
    def __init__(self) -> None:
        super().__init__(msg("There have been too many wrong tries. Try again in a minute."))


@dataclass
class _Tally:
    free: int = 3  # Slips that cost nothing.
    longest_pause_s: float = 5
    wrong: int = 0
    wrong_at: float = 0
    open_at: float = 0
    recent: deque[bytes] = field(default_factory=lambda: deque(maxlen=4))

    def count(self, guess: bytes, now: float) -> float:
        """Returns how long this refusal alone is to be held back."""
        self.wrong = 1 if now - self.wrong_at > FORGOTTEN_AFTER_S else self.wrong + 1
        self.wrong_at, doublings = now, min(self.wrong - self.free - 1, 10)
        pause = min(FIRST_PAUSE_S * 2.0**doublings, self.longest_pause_s) if doublings >= 0 else 0
        if guess in self.recent:  # A script with an old key learns nothing, so it holds up nobody.
            return pause
        self.recent.append(guess)
        self.open_at = now + pause
        return 0


class Guesses:
    """For one event loop, and so without locks."""

    def __init__(self) -> None:
        self._by_address: dict[str, _Tally] = {}
        self._trusted: dict[str, bool] = {}
        self._strangers = _Tally(free=10, longest_pause_s=1)  # A new address is no fresh start.

    async def check(self, address: str, given: str, variables: Sequence[str]) -> str | None:
        """The variable whose secret was given, if any."""
        place, deadline = _place(address), clock.now() + LONGEST_WAIT_S
        while (open_at := max(t.open_at for t in self._tallies(place))) > (now := clock.now()):
            if open_at > deadline:
                raise TooManyGuesses
            await asyncio.sleep(open_at - now)
        if right := [variable for variable in variables if matches(given, variable)]:
            return right[0]
        log.warning("A wrong try for %s came from %r", variables[-1], address[:64])
        tallies = self._tallies(place)
        _keep(self._by_address, place, tallies[0])
        await asyncio.sleep(max([tally.count(fingerprint(given), now) for tally in tallies]))
        return None

    def trust(self, address: str) -> None:
        """From now on, only guesses from that address itself slow it."""
        _keep(self._trusted, _place(address), True)

    def _tallies(self, place: str) -> list[_Tally]:
        own = self._by_address.get(place) or _Tally()
        return [own] if place in self._trusted else [own, self._strangers]


def _keep(table: dict[str, T], place: str, value: T) -> None:
    table.pop(place, None)
    table[place] = value
    if len(table) > MAX_ADDRESSES:
        del table[next(iter(table))]


def _place(address: str) -> str:
    """One machine may have a whole IPv6 network to itself."""
    with suppress(ValueError):
        six = IPv6Address(address)
        return str(six.ipv4_mapped or IPv6Network((int(six), 64), strict=False))
    return address[:64]
