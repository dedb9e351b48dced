"""One model on one hub."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import ClassVar

from common.errors import UserError

ANSWER_WITHIN_S = 5.0

OnBytes = Callable[[int], None]


class HubFailure(UserError):
    """This hub cannot supply the model, and the next may."""


class Silent(HubFailure):
    pass


class HubRateLimited(HubFailure):
    pass


class Repo(ABC):
    hub: ClassVar[str]
    endpoint_variable: ClassVar[str]

    def __init__(self, name: str, revision: str | None) -> None:
        self.name, self.revision = name, revision

    @classmethod
    @abstractmethod
    def endpoint(cls) -> str: ...

    @classmethod
    @abstractmethod
    def cache(cls) -> Path: ...

    @abstractmethod
    def cached_folder(self, holding: str = "config.json") -> Path | None:
        """Whatever is on disk, complete or not. Makes no network call."""

    def begun_folder(self) -> Path | None:
        """Where a download has begun, though none of its files is whole."""
        return None

    @abstractmethod
    def unfinished(self, cached_folder: Path) -> Iterable[Path]:
        """What cancelled downloads have left, to resume from."""

    @abstractmethod
    def probe(self) -> None:
        """Make one small request. Any reply will do."""

    @abstractmethod
    def size(self, file: str) -> int | None:
        """None when the model has no such file."""

    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """Of all its files. Some mirrors serve no such list, and `size` works on those too."""

    @abstractmethod
    def fetch(self, file: str, on_bytes: OnBytes) -> Path:
        """Download or resume a file. `on_bytes` gets its length so far, and may raise to cancel."""

    def silent(self) -> Silent:
        return Silent("{hub} did not answer at {url}.", hub=self.hub, url=self.endpoint())

    def not_found(self) -> HubFailure:
        return HubFailure(
            "{hub} has no public model “{name}” at that revision.", hub=self.hub, name=self.name
        )

    def refused(self) -> HubFailure:
        return HubFailure(
            "{hub} refused to send “{name}” (403). A firewall or a mirror may be blocking it.",
            hub=self.hub,
            name=self.name,
        )

    def too_many_requests(self) -> HubRateLimited:
        return HubRateLimited(
            "{hub} has had too many requests (429). Wait some minutes, and try again: the "
            "download goes on where it stopped.",
            hub=self.hub,
        )

    def failed(self, error: object) -> HubFailure:
        detail = str(error).strip().partition("\n")[0][:200]
        return HubFailure("{hub} failed: {detail}.", hub=self.hub, detail=detail.rstrip("."))
