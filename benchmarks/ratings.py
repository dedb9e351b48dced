"""How often the ratings' intervals hold known strengths: python -m benchmarks.ratings [TRIALS]"""

import sys
from random import Random
from statistics import mean

from tests.simulated_votes import covered, ratings, simulated

FOUR = range(850, 1151, 100)
CASES = (  # Points, votes, columns, and the share of ties.
    ((900, 1100), 10, 2, 0),
    (FOUR, 40, 2, 0),
    (FOUR, 400, 2, 0),
    (FOUR, 100, 2, 0.2),
    (FOUR, 100, 4, 0),
    (range(775, 1226, 50), 200, 2, 0),
)


def main(trials: int) -> None:
    print("| Models | Votes | Columns | Ties | Intervals that cover | Whole order right |")
    print("|---|---|---|---|---|---|")
    for strengths, votes, columns, ties in CASES:
        points, random = {str(value): value for value in reversed(strengths)}, Random(0)
        found = [ratings(simulated(points, votes, random, columns, ties)) for _ in range(trials)]
        cover = mean(hit for one in found for hit in covered(points, one))
        order = mean(list(one) == list(points) for one in found)
        print(f"| {len(points)} | {votes} | {columns} | {ties:.0%} | {cover:.1%} | {order:.0%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
