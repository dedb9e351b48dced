"""Files that Abreast put on disk for a model, and can make or fetch again."""

from dataclasses import dataclass
from pathlib import Path

from common.i18n import Message


@dataclass(frozen=True)
class Stored:
    what: Message
    folder: Path
    files: tuple[Path, ...]

    @property
    def size(self) -> int:
        return sum(file.lstat().st_size for file in self.files)
