"""What a benchmark has to reach. One that misses a target exits with 1."""

import sys
from typing import NamedTuple, NoReturn


class Target(NamedTuple):
    name: str
    value: float
    least: float = -float("inf")
    most: float = float("inf")

    @property
    def met(self) -> bool:
        return self.least <= self.value <= self.most


def conclude(targets: list[Target]) -> NoReturn:
    for one in targets:
        limits = f"from {one.least:.4g} to {one.most:.4g}"
        print(f"{'met   ' if one.met else 'MISSED'} {one.name}: {one.value:.4g} ({limits})")
    sys.exit(0 if all(one.met for one in targets) else 1)
