"""What every backend offers. Callers use this, and never ask which backend they have."""

import math
import platform
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, ClassVar, NotRequired, Protocol, TypedDict

from backends.events import Event
from backends.queueing import FairQueue
from catalog.answer_forms import FORMS
from catalog.fields import FIELDS, value_in
from catalog.schema import PROMPTING, Entry
from catalog.settings import EngineSettings, Generation, without_unset_forms
from common.errors import BadRequest, UserError
from common.i18n import Message, msg
from common.jobs import Job
from common.units import size_text
from weights.stored import Agreement, Stored

SETTINGS = frozenset(FIELDS) - {"label", "licence", "backend", "di_config", *PROMPTING}
# Below this, dividing by the temperature can overflow, and the choice is greedy anyway.
GREEDY_BELOW = 1e-3


class ChatMessage(TypedDict):
    role: str
    content: str
    # In OpenAI's format, and only for a backend that `takes_tools`.
    tool_calls: NotRequired[list[dict[str, Any]]]
    tool_call_id: NotRequired[str]


@dataclass(frozen=True)
class Request:
    messages: list[ChatMessage]
    generation: Generation
    measuring: bool = False  # A benchmark's request is never retried, and reuses no prompt.
    may_rearrange: bool = True  # Old turns may be dropped, and text moved to the reasoning.
    tools: dict[str, Any] | None = None  # OpenAI's `tools`, with the keys that go with it.


class ToolsRefused(BadRequest):
    """The server, or its model, does not take the request's tools."""


class Unavailable(UserError):
    """This backend cannot run this model here, and its fallback should."""

    def __init__(self, message: Message, mended: Callable[[], object] | None = None) -> None:
        """`mended` is for a cause that `footprint` does not find. It tells when that is gone."""
        super().__init__(message)
        self.mended = mended


@dataclass(frozen=True)
class Footprint:
    """What loading will take, in bytes, and the size of the model."""

    download: int = 0
    disk: dict[Path, int] = field(default_factory=dict)  # Still to be written, by folder.
    peak_memory: int = 0  # To load, and to answer one request that fills the context.
    parameters: int = 0
    longest_context: int = 0  # In tokens. 0 where it is not known.
    folder: Path | None = None  # Where the model's small files are.
    converted: int = 0  # The size of its converted copy, whether or not that is made yet.
    precision: str | None = None  # Where the weights' own file decides it.


@dataclass(frozen=True)
class Memory:
    resident: int
    peak: int


@dataclass(frozen=True)
class Diagnosis:
    """A line of `abreast doctor`. With no status, it adds its remedy to a general topic."""

    topic: str
    status: Message | None
    remedy: Message | None = None  # Set when there is a problem.


class Room(Protocol):
    def make_room(self, size: int, job: Job) -> bool:
        """Unload idle engines until `size` bytes are free. False if they never can be."""


def require_room(size: int, room: Room, job: Job) -> None:
    if not room.make_room(size, job):
        raise UserError(
            "Loading needs about {size} of memory, and that much is not free. "
            "Close other programs, lower context_length, or pick a smaller model.",
            size=size_text(size),
        )


class Backend(ABC):
    name: ClassVar[str]
    needs_one_of: ClassVar[tuple[str, ...]] = ("source", "adapter")
    also_one_of: ClassVar[tuple[str, ...]] = ()
    dialects: ClassVar[tuple[str, ...]] = ()
    honours: ClassVar[frozenset[str]]  # Of `SETTINGS`.
    local: ClassVar[bool] = True  # Whether it works on this machine's CPU.
    checks_itself: ClassVar[bool] = False
    reuses_prompts: ClassVar[bool] = False  # It reads only what is new since an earlier request.
    shares_prompts: ClassVar[bool] = False  # Its whole batch reads a shared beginning only once.
    takes_tools: ClassVar[bool] = False  # It hands a request's tools on, and yields their calls.
    fallback: ClassVar[str | None] = None
    slow: ClassVar[bool] = False  # A model that falls back to it is said to be slower.
    precisions: ClassVar[tuple[str, ...]] = ()
    offered: ClassVar[tuple[str, ...]] = ()  # Those that pages offer, to compare or to save memory.
    libraries: ClassVar[tuple[str, ...]] = ()  # Those that its speed depends on.

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.notices: list[Message] = []  # Shown with every reply.
        self.checkpoint_defaults: dict[str, Any] = {}
        self.built_with: dict[str, Any] = {}  # The engine settings in force, with `auto` decided.
        self.load_s: float | None = None  # Without any work that only a first use needs.
        self.queue = FairQueue(  # Without `max_batch`, the queueing is left to a server.
            entry.engine.max_batch if "max_batch" in self.honours else math.inf,
            lambda place: msg("Waiting for the model: number {place} in its queue", place=place),
        )

    @classmethod
    def versions(cls) -> dict[str, str]:
        found = {"python": platform.python_version()}
        for name in ("abreast", *cls.libraries):
            with suppress(PackageNotFoundError):  # A checkout can run without being installed.
                found[name] = version(name)
        return found

    @classmethod
    def install(cls, job: Job) -> Message | None:
        """For `abreast setup`. It says what came of it, if it has anything to install."""
        return None

    @classmethod
    def diagnose(cls) -> list[Diagnosis]:
        return []

    def decided(self) -> dict[str, Any]:
        """The engine settings that it honours, with `auto` decided. It reads no model's files."""
        return self.entry.engine.model_dump(mode="json", include=set(self.honours))

    def defaults_for(self, entry: Entry) -> dict[str, Any]:
        """Returns `checkpoint_defaults` as they are for any entry that uses this loaded engine."""
        return self.checkpoint_defaults

    def notices_for(self, entry: Entry) -> list[Message]:
        """Entries that ask for different things may share one loaded engine."""
        return self.notices

    def tell(self, *notices: Message) -> None:
        self.notices += [notice for notice in notices if notice not in self.notices]

    def present(self) -> bool:
        """Whether nothing is left to download. Makes no network call."""
        return True

    def footprint(self, job: Job) -> Footprint:
        """Fetches no weights. May raise `Unavailable`, as may `fetch` and `load`."""
        return Footprint()

    def memory_with(self, engine: EngineSettings, requests: int) -> int:
        """The peak with other settings, and that many full contexts. Quick, after `footprint`."""
        return 0

    def caveats(self, entry: Entry) -> dict[str, Message]:
        """By name, the settings that would not act as written. It knows more after `footprint`."""
        ignores = msg("{backend} ignores this setting.", backend=self.name)
        refuses = msg("{backend} cannot force an answer, and refuses to answer.", backend=self.name)
        return {key: refuses if key in FORMS else ignores for key in SETTINGS - self.honours}

    def stored(self) -> list[Stored]:
        """Makes no network call, and nor do `reads`, `stamp` and `self_check`."""
        return []

    def reads(self) -> set[Path]:
        """The real paths of the large files that it needs, whoever put them there."""
        return set()

    def stamp(self) -> str | None:
        """Changes whenever the model's files may have. None unless all are on this disk."""
        return None

    def content_digest(self, job: Job) -> str | None:
        """Like `stamp`, but the same for a copy of the files. It reads any that are new to it."""
        return self.stamp()

    def answers_depend_on(self) -> list[object]:
        """Returns what shapes its answers beside the settings and the files, for the answer key."""
        return []

    def self_check(self) -> bool | None:
        """Whether it passed. None before it has run."""
        return None

    def agreement(self) -> Agreement | None:
        """None where it has not been measured."""
        return None

    def fetch(self, job: Job, detail: Message) -> None:  # noqa: B027 (optional)
        """Download what a local model lacks, showing `detail`. Others may load meanwhile."""

    @abstractmethod
    def load(self, job: Job, room: Room) -> None: ...

    @abstractmethod
    def stream(self, request: Request, job: Job) -> Iterator[Event]:
        """Cancelling the job ends the stream with `Done("cancelled")`, or `Cancelled`."""

    def calibrate(self, job: Job) -> None:  # noqa: B027 (optional)
        """Whatever `exact_prompt` has to wait for, here where it can be cancelled."""

    @abstractmethod
    def exact_prompt(self, tokens: int, seed: int, number: int) -> list[ChatMessage]:
        """Just this long, template included. No two numbers begin alike."""

    def reserve(self, tokens: int, keep_prompts: bool) -> None:  # noqa: B027 (optional)
        """Requests with this many tokens in all are about to be timed together.

        Unless told to keep them, the engine forgets earlier prompts that would slow these down.
        """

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

    def ignored(self, entry: Entry, generation: Generation) -> list[str]:
        """The settings that were changed from their default, and have no effect here."""
        asked = entry.model_dump() | {"generation": generation.model_dump()}
        unheeded = (key for key in FIELDS if key in SETTINGS - self.honours)
        return [key for key in unheeded if value_in(asked, key) not in (None, FIELDS[key].default)]

    def settings_used(self, generation: Generation) -> dict[str, Any]:
        return without_unset_forms(generation.model_dump(mode="json")) | self.built_with
