"""Each engine's last failure to load, and the pause before one that keeps crashing starts again."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from backends.contract import Unavailable
from backends.local.process import Died
from common import clock
from common.errors import UserError
from common.i18n import joined, msg

FREE_TRIES = 3
FIRST_PAUSE_S, LONGEST_PAUSE_S = 5, 120


@dataclass(frozen=True)
class _Failure:
    error: Exception
    at: float
    crashes: int  # In a row.

    def pause_left_s(self) -> float:
        if self.crashes < FREE_TRIES:
            return 0
        pause_s: int = min(FIRST_PAUSE_S * 2 ** (self.crashes - FREE_TRIES), LONGEST_PAUSE_S)
        return self.at + pause_s - clock.now()


class LoadFailures:
    def __init__(self) -> None:
        self._last: dict[str, _Failure] = {}

    def last(self, key: str) -> Exception | None:
        return failure.error if (failure := self._last.get(key)) else None

    def forget(self, key: str) -> None:
        self._last.pop(key, None)

    @contextmanager
    def attempt(self, key: str) -> Iterator[None]:
        """Around a load. During a pause, it fails at once with the last crash's words."""
        before = self._last.get(key)
        if before and isinstance(before.error, Died) and (left_s := before.pause_left_s()) > 0:
            resting = msg(
                "That has happened {count} times in a row, so it is not started again for "
                "{seconds} s. `abreast doctor` may find the cause.",
                count=before.crashes,
                seconds=math.ceil(left_s),
            )
            raise UserError(joined(before.error.cause, resting))
        self.forget(key)
        try:
            yield
        except Unavailable:  # Its fallback takes over.
            raise
        except Exception as error:
            crashes = (before.crashes if before else 0) + 1 if isinstance(error, Died) else 0
            self._last[key] = _Failure(error, clock.now(), crashes)
            raise
