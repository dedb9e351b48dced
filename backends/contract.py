"""What every backend offers. Callers use this, and never ask which backend they have."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol, TypedDict

from catalog.schema import Entry
from catalog.settings import Engine, Generation
from common.errors import UserError
from common.i18n import Message, msg
from common.jobs import Job

FinishReason = Literal["stop", "length", "cancelled", "error"]


class ChatMessage(TypedDict):
    role: str
    content: str


@dataclass(frozen=True)
class Request:
    messages: list[ChatMessage]
    generation: Generation


# A stream is Started, any number of Chunks, then Done. A failure is a raised UserError.
# Each `at` is read from `common.clock`, as near to the engine as the backend can get.


@dataclass(frozen=True)
class Started:
    """The request has left the queue."""

    at: float
    prompt_tokens: int
    max_new_tokens: int  # After any cut to fit the context.
    dropped_messages: int = 0  # The oldest ones, after the system prompt.


@dataclass(frozen=True)
class Chunk:
    """Text may lag behind its tokens, while a character or a stop text is incomplete."""

    at: float
    tokens: int
    text: str = ""
    reasoning: str = ""


@dataclass(frozen=True)
class Done:
    finish_reason: FinishReason


Event = Started | Chunk | Done


class Unavailable(UserError):
    """This backend cannot run this model here, and its fallback should."""


@dataclass(frozen=True)
class Needs:
    """What loading will take, in bytes, and the size of the model."""

    download: int = 0
    disk: dict[Path, int] = field(default_factory=dict)  # Still to be written, by folder.
    peak_memory: int = 0  # To load, and to answer one request that fills the context.
    parameters: int = 0
    longest_context: int = 0  # In tokens. 0 where it is not known.
    folder: Path | None = None  # Where the model's small files are.


@dataclass(frozen=True)
class Stored:
    """Files that Abreast put on disk for a model, and can make or fetch again."""

    what: Message
    folder: Path
    files: tuple[Path, ...]

    @property
    def size(self) -> int:
        return sum(file.lstat().st_size for file in self.files)


@dataclass(frozen=True)
class Memory:
    resident: int
    peak: int


class Room(Protocol):
    def make_room(self, size: int, job: Job) -> bool:
        """Unload idle engines until `size` bytes are free. False if they never can be."""


class Backend(ABC):
    name: ClassVar[str]
    required_key: ClassVar[str] = "source"
    honours: ClassVar[frozenset[str]]  # Names of generation and engine settings.
    local: ClassVar[bool] = True  # Whether it works on this machine's CPU.
    checks_itself: ClassVar[bool] = False
    fallback: ClassVar[str | None] = None

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.notices: list[Message] = []  # Shown with every reply.
        self.checkpoint_defaults: dict[str, Any] = {}
        self.built_with: dict[str, Any] = {}  # The engine settings in force, with `auto` decided.
        self.load_s: float | None = None  # Without any work that only a first use needs.

    def needs(self, job: Job) -> Needs:
        """Fetches no weights. May raise `Unavailable`, as may `fetch` and `load`."""
        return Needs()

    def memory_with(self, engine: Engine, requests: int) -> int:
        """The peak with other settings, and that many full contexts. Quick, after `needs`."""
        return 0

    def caveats(self, entry: Entry) -> dict[str, Message]:
        """By name, the settings that would not act as written. It knows more after `needs`."""
        unheeded = {*Generation.model_fields, *Engine.model_fields} - self.honours
        return dict.fromkeys(unheeded, msg("{backend} ignores this setting.", backend=self.name))

    def stored(self) -> list[Stored]:
        """Makes no network call, and nor do `reads` and `self_check`."""
        return []

    def reads(self) -> set[Path]:
        """The real paths of the large files that it needs, whoever put them there."""
        return set()

    def self_check(self) -> bool | None:
        """Whether it passed. None before it has run."""
        return None

    def fetch(self, job: Job, detail: Message) -> None:  # noqa: B027 (optional)
        """Download whatever is missing, showing `detail`. Other models may load meanwhile."""

    @abstractmethod
    def load(self, job: Job, room: Room) -> None: ...

    @abstractmethod
    def stream(self, request: Request, job: Job) -> Iterator[Event]:
        """Cancelling the job ends the stream with `Done("cancelled")`."""

    @abstractmethod
    def exact_prompt(self, tokens: int, seed: int, number: int) -> list[ChatMessage]:
        """Just this long, template included. No two numbers begin alike."""

    @abstractmethod
    def close(self) -> None: ...

    @property
    def usable(self) -> bool:
        """False once it has to be loaded again."""
        return True

    def memory(self) -> Memory | None:
        return None

    def cpu_seconds(self) -> float | None:
        """The CPU time that the engine has used on this machine."""
        return None

    def provenance(self, job: Job) -> dict[str, str | None]:
        """What tells these weights from another version of them."""
        return {"revision": self.entry.revision}

    def ignored(self, generation: Generation) -> list[str]:
        """The settings that were changed from their default, and have no effect here."""
        asked = generation.model_dump() | self.entry.engine.model_dump()
        neutral = Generation().model_dump() | Engine().model_dump()
        return [key for key in asked if key not in self.honours and asked[key] != neutral[key]]
