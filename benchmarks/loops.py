"""How checks and exports grow with a reply that loops: python -m benchmarks.loops"""

import gc
import sys
from collections.abc import Callable
from time import process_time

from tests.loops import FRAGMENTS, OPENINGS, READERS

SHORT, LONG = 2_000, 16_000  # Characters.
MOST_GROWTH = 3  # Of the time for one character. Quadratic work gives 8.
TOO_QUICK_TO_TELL_S = 0.03


def seconds(read: Callable[[str], object], opening: str, fragment: str, length: int) -> float:
    text, started = opening + fragment * (length // len(fragment)), process_time()
    read(text)
    return process_time() - started


def main() -> int:
    gc.disable()  # A collection that falls into one timing would look like growth.
    missed = False
    for name, read in READERS.items():
        read("Warm up.")
        timed = [
            (
                seconds(read, opening, fragment, LONG),
                seconds(read, opening, fragment, SHORT),
                fragment,
            )
            for opening in OPENINGS
            for fragment in FRAGMENTS
        ]
        slowest, _, worst = max(timed)
        growths = [
            (long / short * SHORT / LONG, fragment)
            for long, short, fragment in timed
            if long > TOO_QUICK_TO_TELL_S
        ]
        growth, steepest = max(growths, default=(1, worst))
        missed |= growth > MOST_GROWTH
        print(
            f"{name:10} slowest {slowest:.2f} s on {worst!r}, growth {growth:.1f} on {steepest!r}"
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
