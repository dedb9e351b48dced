"""A model's files on disk that Abreast can make or fetch again."""

from dataclasses import dataclass
from pathlib import Path

from common.i18n import Message


@dataclass(frozen=True)
class Agreement:
    """How often a copy picks the same next token as the original weights, from 0 to 1."""

    english: float
    chinese: float


@dataclass(frozen=True)
class Stored:
    what: Message
    folder: Path
    files: tuple[Path, ...]
    precision: str | None = None  # Of a copy that serves one precision alone.
    agreement: Agreement | None = None
    is_own: bool = True  # False for a download that another program may have made.

    @property
    def size(self) -> int:
        return sum(self.real_sizes().values())

    def real_sizes(self) -> dict[Path, int]:
        """Of the files that they link to, where they are links."""
        return {file.resolve(): file.stat().st_size for file in self.files if file.exists()}
