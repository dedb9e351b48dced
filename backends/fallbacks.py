"""Handing a model on to the next backend, and remembering why."""

from collections.abc import Callable
from typing import TypeVar

from backends.contract import Unavailable
from backends.variant import Variant
from catalog.schema import Entry
from common.errors import UserError
from common.i18n import joined, msg

T = TypeVar("T")


class Fallbacks:
    def __init__(self) -> None:
        self._obstacles: dict[str, Unavailable] = {}  # By load key.

    def obstacle(self, variant: Variant) -> Unavailable | None:
        found = self._obstacles.get(variant.load_key)
        return None if found and found.mended and found.mended() else found

    def expected(self, entry: Entry) -> Variant:
        """The variant that will run, as far as this process has found out."""
        variant = Variant.of(entry)
        while obstacle := self.obstacle(variant):
            variant = _after(variant, obstacle)
        return variant

    def attempt(self, variant: Variant, use: Callable[[Variant], T]) -> tuple[Variant, T]:
        """Use this variant or, where that raises `Unavailable`, the first fallback that works."""
        while True:
            before = self._obstacles.get(key := variant.load_key)
            try:
                result = use(variant)
            except Unavailable as obstacle:
                variant = _after(variant, obstacle)
                self._obstacles[key] = Unavailable(obstacle.message, obstacle.mended)
            else:
                if self._obstacles.get(key) is before:  # Or a load has met one meanwhile.
                    self._obstacles.pop(key, None)
                return variant, result


def _after(variant: Variant, obstacle: Unavailable) -> Variant:
    if variant.kind.fallback is None:
        remedy = msg("Choose another backend or precision for this model.")
        raise UserError(joined(*variant.obstacles, obstacle.message, remedy))
    return Variant(variant.entry, variant.kind.fallback, (*variant.obstacles, obstacle.message))
