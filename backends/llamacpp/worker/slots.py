"""Which of the server's slots a request gets, and room for its tokens in the pool they share."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, Protocol, TypeVar

from backends.worker.tokens import in_common
from common.jobs import POLL_S, Job


class Closes(Protocol):
    def close(self) -> None: ...


S = TypeVar("S", bound=Closes)

WORTH_ANOTHERS_PLACE = 128  # Tokens in common, for which another conversation's slot is taken.


class Slots(Generic[S]):
    """A full pool would fail every running request. So one that has no room waits until the
    others have ended, and the server then starts again with a larger pool."""

    def __init__(self, start: Callable[[int], S], count: int, pool: int, most: int) -> None:
        self._start, self._pool, self._most = start, pool, most
        self._server: S | None = start(pool)
        self._changed = threading.Condition()
        # What each free slot last read, the least recently used first.
        self._free: dict[int, list[int]] = {slot: [] for slot in range(count)}
        self._running: dict[int, int] = {}  # The tokens that each may come to hold.
        self._asked = self._wanted = 0  # By running and waiting requests, now and at the most.

    @contextmanager
    def server(self) -> Iterator[S]:
        """For a short call, during which it does not start again."""
        with self._changed:
            yield self._started()

    def reserve(self, tokens: int) -> None:
        with self._changed:
            self._wanted = max(self._wanted, min(tokens, self._most))
            self._changed.wait_for(self._has_room)

    def empty_free_ones(self, erase: Callable[[S, int], None]) -> None:
        """The server's attention passes over the whole pool, so what they hold slows all others."""
        with self._changed:
            for slot in [slot for slot, prompt in self._free.items() if prompt]:
                erase(self._started(), slot)
                self._free[slot] = []

    @contextmanager
    def take(self, prompt: list[int], limit: int, job: Job) -> Iterator[tuple[S, int]]:
        tokens, slot = len(prompt) + limit, None
        try:
            with self._changed:
                self._asked += tokens
                self._wanted = max(self._wanted, min(self._asked, self._most))
                while not (self._free and self._has_room()):
                    self._changed.wait(POLL_S)
                    job.check()
                server, slot = self._started(), self._best_for(prompt)
                del self._free[slot]
                self._running[slot] = tokens
            yield server, slot
        finally:
            with self._changed:
                self._asked -= tokens
                if slot is not None:
                    del self._running[slot]
                    self._free[slot] = prompt
                self._changed.notify_all()

    def _has_room(self) -> bool:
        """It grows the pool, where that is wanted and nothing is running."""
        if self._wanted > self._pool and not self._running:
            self._pool = min(max(self._wanted, self._pool * 3 // 2), self._most)
            self._free = {slot: [] for slot in self._free}
            if self._server:  # First, so that memory need not hold both.
                self._server.close()
            self._server = None
        return self._wanted <= self._pool and bool(self._running or self._started())

    def _started(self) -> S:
        self._server = self._server or self._start(self._pool)
        return self._server

    def _best_for(self, prompt: list[int]) -> int:
        """The server's own choice gives up a long conversation for a shared system prompt."""

        def gain(slot: int) -> int:
            common = in_common(self._free[slot], prompt)
            worth_it = common >= min(len(self._free[slot]) / 2, WORTH_ANOTHERS_PLACE)
            return common if worth_it else 0

        return max(self._free, key=gain)
