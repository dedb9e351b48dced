"""What the backends that run a checkpoint in a worker process have in common."""

import sys
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from backends.contract import SETTINGS, Backend, ChatMessage, Footprint, Memory, Request
from backends.events import Event
from backends.host import machine
from backends.local.worker_link import WorkerLink
from catalog.schema import Entry
from catalog.settings import Engine, Generation
from common import clock
from common.errors import UserError
from common.i18n import Message, msg
from common.jobs import Job
from weights.chat_template import can_switch_thinking, doubts, format_for, require_a_writer
from weights.checkpoint import Checkpoint, Shape, generation_defaults
from weights.hubs.sources import WeightsInfo
from weights.model import Weights
from weights.stored import Stored

ALL_SETTINGS = SETTINGS - {"url", "remote_model", "api_key_env", "dialect", "timeout_s"}
# A reply records the values that these really had.
LOWERED_TO_FIT = ("context_length", "threads", "precision")


class LocalBackend(Backend):
    checkpoint: Checkpoint  # With any adapter merged in.
    inspected: WeightsInfo | None = None

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.weights = Weights(entry)
        self._worker: WorkerLink | None = None

    @abstractmethod
    def precision(self, engine: Engine) -> str:
        """The precision that it will really use."""

    def decided(self) -> dict[str, Any]:
        decided = super().decided() | {"precision": self.precision(self.entry.engine)}
        with suppress(UserError):  # It names CPUs that are not there, which a load reports.
            decided["threads"] = machine.placement(self.entry.engine).threads
        return decided

    def inspect(self, job: Job) -> WeightsInfo:
        self.inspected = model = self.weights.inspect(job)
        require_a_writer(model.folder)
        format_for(self.entry.chat_format, model.folder)
        if not self.entry.adapter:  # An adapter may be just what teaches a base model to chat.
            self.tell(*doubts(self.entry.chat_format, model.folder))
        self.checkpoint_defaults = model.generation_defaults
        return model

    def footprint_of(self, model: WeightsInfo, disk: dict[Path, int]) -> Footprint:
        """`disk` is what the engine has still to write, beside the weights."""
        disk, longest = disk | self.weights.disk(model), Shape.of(model.config).max_positions
        peak = self.memory_with(self.entry.engine, 1)
        return Footprint(model.download, disk, peak, model.parameters, longest, model.folder)

    def caveats(self, entry: Entry) -> dict[str, Message]:
        found, engine = {}, entry.engine
        if self.inspected:
            chat_format = format_for(self.entry.chat_format, self.inspected.folder)
            if not can_switch_thinking(chat_format):
                found["thinking"] = msg("This model has no reasoning to switch on or off.")
            if chat_format.default_system is None:
                found["system_prompt"] = msg("This prompt format has no place for it.")
        shape = Shape.of(self.inspected.config if self.inspected else {})
        if shape.context(engine) < engine.context_length:
            most = shape.max_positions
            found["context_length"] = msg("This model holds {most} tokens at most.", most=most)
        try:
            if engine.threads not in ("auto", threads := machine.placement(engine).threads):
                found["threads"] = msg("Only {count} can be used here.", count=threads)
        except UserError as error:
            found["cpus"] = error.message
        if sys.platform != "linux":
            found["cpus"] = msg("Only Linux can pin a model to CPUs.")
        return found | super().caveats(entry)

    def present(self) -> bool:
        return self.weights.present()

    def stamp(self) -> str | None:
        return self.weights.stamp()

    def stored(self) -> list[Stored]:
        return self.weights.stored()

    def reads(self) -> set[Path]:
        files = [file for stored in self.stored() for file in stored.files]
        return {file.resolve() for file in (*files, *self.weights.brought())}

    def fetch(self, job: Job, detail: Message) -> None:
        self.weights.fetch(job, detail)

    def start_worker(
        self, module: str, spec: Mapping[str, Any], env: Mapping[str, str], job: Job
    ) -> None:
        self.checkpoint_defaults = generation_defaults(self.checkpoint.folder)
        self.built_with = self.decided() | {
            "context_length": Shape.of(self.checkpoint.config).context(self.entry.engine),
            "cpus": machine.placement(self.entry.engine).cpus,
            "device": self.entry.engine.device if "device" in self.honours else "cpu",
        }
        model = {"checkpoint": str(self.checkpoint.folder), "chat_format": self.entry.chat_format}
        whole_spec = {**self.built_with, **spec, **model}
        started = clock.now()
        self._worker = WorkerLink(module, whole_spec, env, job)
        self.load_s = clock.now() - started

    def notices_for(self, entry: Entry) -> list[Message]:
        return self.notices + [
            msg(
                "{setting} is {used} and not {asked}, which this model or machine cannot offer.",
                setting=key,
                used=self.built_with[key],
                asked=getattr(entry.engine, key),
            )
            for key in self._lowered(entry)
        ]

    def _lowered(self, entry: Entry) -> list[str]:
        asked = entry.engine.given()
        keys = (key for key in LOWERED_TO_FIT if key in asked)
        return [key for key in keys if asked[key] not in ("auto", self.built_with[key])]

    def ignored(self, entry: Entry, generation: Generation) -> list[str]:
        assert self._worker
        ignored = super().ignored(entry, generation) + self._lowered(entry)
        if generation.thinking is not None and not self._worker.abilities["thinking"]:
            ignored.append("thinking")
        if entry.system_prompt and not self._worker.abilities["system_prompt"]:
            ignored.append("system_prompt")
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
        return running and self.weights.unchanged()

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
