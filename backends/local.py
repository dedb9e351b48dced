"""What the backends that run a checkpoint in a worker process have in common."""

import sys
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from backends import machine
from backends.chat_template import (
    can_switch_thinking,
    never_ends_its_turn,
    require_chat_model,
    template_of,
)
from backends.checkpoint import Checkpoint, Shape, generation_defaults
from backends.contract import Backend, ChatMessage, Event, Memory, Request, Room, Stored
from backends.hubs.sources import Survey, downloaded_weights, obtain, survey
from backends.worker_link import WorkerLink
from catalog.schema import Entry
from catalog.settings import Engine, Generation
from common import clock
from common.errors import UserError
from common.i18n import Message, msg
from common.jobs import Job
from common.units import size_text

ALL_SETTINGS = frozenset(Generation.model_fields) | frozenset(Engine.model_fields)
# A reply records the values that these really had.
LOWERED_TO_FIT = ("context_length", "threads", "precision")
BASE_MODEL = msg(
    "This looks like a base model, which continues text and does not answer questions. "
    "Use its Instruct or Chat version."
)


class LocalBackend(Backend):
    checkpoint: Checkpoint
    surveyed: Survey | None = None

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self._worker: WorkerLink | None = None
        self._stamp = ""

    @abstractmethod
    def precision(self, engine: Engine) -> str:
        """The precision that it will really use."""

    def survey(self, job: Job) -> Survey:
        self.surveyed = model = survey(self.entry, job)
        require_chat_model(model.folder)
        if never_ends_its_turn(model.folder) and BASE_MODEL not in self.notices:
            self.notices.append(BASE_MODEL)
        self.checkpoint_defaults = model.generation_defaults
        return model

    def caveats(self, entry: Entry) -> dict[str, Message]:
        found, engine = {}, entry.engine
        if self.surveyed and not can_switch_thinking(template_of(self.surveyed.folder)):
            found["thinking"] = msg("This model has no reasoning to switch on or off.")
        shape = Shape.of(self.surveyed.config if self.surveyed else {})
        if shape.context(engine) < engine.context_length:
            most = shape.max_positions
            found["context_length"] = msg("This model holds {most} tokens at most.", most=most)
        if engine.precision not in ("auto", self.precision(engine)):
            found["precision"] = msg("This CPU has no bfloat16, so float32 is used.")
        try:
            if engine.threads not in ("auto", threads := machine.placement(engine).threads):
                found["threads"] = msg("Only {count} can be used here.", count=threads)
        except UserError as error:
            found["cpus"] = error.message
        if sys.platform != "linux":
            found["cpus"] = msg("Only Linux can pin a model to CPUs.")
        return found | super().caveats(entry)

    def stored(self) -> list[Stored]:
        return list(downloaded_weights(self.entry))

    def reads(self) -> set[Path]:
        brought = self.entry.source.get("path")
        files = [file for stored in self.stored() for file in stored.files]
        return {file.resolve() for file in (*files, *(Path(brought).glob("*") if brought else ()))}

    def fetch(self, job: Job, detail: Message) -> None:
        self.checkpoint = obtain(self.entry, job, detail)
        self._stamp = self.checkpoint.stamp()

    def start_worker(
        self, module: str, spec: Mapping[str, Any], env: Mapping[str, str], job: Job
    ) -> None:
        asked, placement = self.entry.engine, machine.placement(self.entry.engine)
        self.checkpoint_defaults = generation_defaults(self.checkpoint.folder)
        self.built_with = {
            "context_length": Shape.of(self.checkpoint.config).context(asked),
            "max_batch": asked.max_batch,
            "threads": placement.threads,
            "cpus": placement.cpus,
            "precision": self.precision(asked),
            "device": asked.device if "device" in self.honours else "cpu",
        }
        for key in self._lowered():
            self.notices.append(
                msg(
                    "{setting} is {used} and not {asked}, "
                    "which this model or machine cannot offer.",
                    setting=key,
                    used=self.built_with[key],
                    asked=getattr(asked, key),
                )
            )
        whole_spec = {**self.built_with, **spec, "checkpoint": str(self.checkpoint.folder)}
        started = clock.now()
        self._worker = WorkerLink(module, whole_spec, env, job)
        self.load_s = clock.now() - started

    def _lowered(self) -> list[str]:
        asked = self.entry.engine.given()
        keys = (key for key in LOWERED_TO_FIT if key in asked)
        return [key for key in keys if asked[key] not in ("auto", self.built_with[key])]

    def ignored(self, generation: Generation) -> list[str]:
        assert self._worker
        ignored = super().ignored(generation) + self._lowered()
        if generation.thinking is not None and not self._worker.abilities["thinking"]:
            ignored.append("thinking")
        if self.entry.engine.cpus and sys.platform != "linux":
            ignored.append("cpus")
        return ignored

    def stream(self, request: Request, job: Job) -> Iterator[Event]:
        assert self._worker
        return self._worker.stream(request, job)

    def exact_prompt(self, tokens: int, seed: int, number: int) -> list[ChatMessage]:
        assert self._worker
        return self._worker.exact_prompt(tokens, seed, number, self.entry.generation.thinking)

    @property
    def usable(self) -> bool:
        running = self._worker is not None and self._worker.child.alive
        return running and self.checkpoint.stamp() == self._stamp

    def memory(self) -> Memory | None:
        return self._worker.memory() if self._worker else None

    def cpu_seconds(self) -> float | None:
        return self._worker.cpu_seconds() if self._worker else None

    def provenance(self, job: Job) -> dict[str, str | None]:
        folder = self.checkpoint.folder  # In a hub's cache, it is named after the revision.
        revision = folder.name if folder.parent.name == "snapshots" else self.entry.revision
        return {"revision": revision, "weights_hash": self.checkpoint.digest(job)}

    def close(self) -> None:
        if self._worker:
            self._worker.close()


def require_room(size: int, room: Room, job: Job) -> None:
    if not room.make_room(size, job):
        raise UserError(
            msg(
                "Loading needs about {size} of memory, and that much is not free. "
                "Close other programs, lower context_length, or pick a smaller model.",
                size=size_text(size),
            )
        )
