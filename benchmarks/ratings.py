"""How often the ratings' intervals hold known strengths: python -m benchmarks.ratings [TRIALS]"""

import sys
from random import Random
from statistics import mean

from tests.simulated_votes import covered, ratings, simulated

FOUR_MODELS = range(850, 1151, 100)
CASES = (  # Points, votes, columns, and the share of ties.
    ((900, 1100), 10, 2, 0),
    (FOUR_MODELS, 40, 2, 0),
    (FOUR_MODELS, 400, 2, 0),
    (FOUR_MODELS, 100, 2, 0.2),
    (FOUR_MODELS, 100, 4, 0),
    (range(775, 1226, 50), 200, 2, 0),
)


def main(trials: int) -> None:
    """Prints a row of a Markdown table for each case."""
    print("| Models | Votes | Columns | Ties | Intervals that cover | Whole order right |")
    print("|---|---|---|---|---|---|")
    for strengths, votes, columns, ties in CASES:
        points = {str(value): value for value in reversed(strengths)}  # The best first.
        random = Random(0)
        fits = [ratings(simulated(points, votes, random, columns, ties)) for _ in range(trials)]
        cover = mean(hit for fit in fits for hit in covered(points, fit))
        order = mean(list(fit) == list(points) for fit in fits)
        print(f"| {len(points)} | {votes} | {columns} | {ties:.0%} | {cover:.1%} | {order:.0%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
