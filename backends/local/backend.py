"""What the backends that run a checkpoint in a worker process have in common."""

import sys
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from backends.contract import (
    SETTINGS,
    Backend,
    ChatMessage,
    Footprint,
    Memory,
    Request,
    Unavailable,
)
from backends.events import Event
from backends.host import machine
from backends.local.worker_link import WorkerLink
from catalog.answer_forms import FORMS
from catalog.schema import Entry
from catalog.settings import EngineSettings, Generation
from common import clock
from common.errors import UserError
from common.folders import cache_folder
from common.i18n import Message, msg
from common.jobs import Job
from weights import fingerprints
from weights.advice import advice_for, defaults_with_advice
from weights.chat_template import can_switch_thinking, doubts, format_for, require_a_writer
from weights.checkpoint import Checkpoint, Shape
from weights.encoders import holds_an_encoder
from weights.gguf.ready_made import ReadyMade
from weights.hubs.sources import WeightsInfo
from weights.model import Weights
from weights.stored import Stored

FOR_SERVERS = {"url", "remote_model", "api_key_env", "dialect", "timeout_s"}
COMMON_SETTINGS = SETTINGS - FOR_SERVERS - {"gguf", "speculation", "draft_model", *FORMS}
# A reply records the values that these really had.
LOWERED_TO_FIT = ("context_length", "threads", "precision")


class LocalBackend(Backend):
    checkpoint: Checkpoint  # With any adapter merged in.
    inspected: WeightsInfo | None = None

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self.weights = ReadyMade(entry) if entry.ready_made else Weights(entry)
        self._worker: WorkerLink | None = None

    @abstractmethod
    def precision(self, engine: EngineSettings) -> str:
        """The precision that it will really use."""

    def decided(self) -> dict[str, Any]:
        decided = super().decided() | {"precision": self.precision(self.entry.engine)}
        with suppress(UserError):  # It names CPUs that are not there, which a load reports.
            decided["threads"] = machine.placement(self.entry.engine).threads
        return decided

    def inspect(self, job: Job) -> WeightsInfo:
        self.inspected = model = self.weights.inspect(job)
        if holds_an_encoder(model.folder):  # It has no prompt format, and is never asked to write.
            return model
        if model.folder:
            require_a_writer(model.folder)
            format_for(self.entry.chat_format, model.folder)
            self.checkpoint_defaults = defaults_with_advice(model.folder, self.entry)
        # An adapter may be just what teaches a base model to chat.
        if model.folder and not self.entry.adapter:
            self.tell(*doubts(self.entry.chat_format, model.folder))
        return model

    def defaults_for(self, entry: Entry) -> dict[str, Any]:
        return defaults_with_advice(self.checkpoint.folder, entry)

    def require_its_kind_of_weights(self) -> None:
        """For a backend that loads checkpoints alone, and only in its own precisions."""
        if self.entry.ready_made:
            raise Unavailable(msg("{backend} cannot run a GGUF file.", backend=self.name))
        if (asked := self.entry.engine.precision) not in ("auto", *self.precisions):
            raise Unavailable(
                msg("{backend} has no precision {precision}.", backend=self.name, precision=asked)
            )

    def require_a_plain_checkpoint(self, model: WeightsInfo, engine: str) -> None:
        """For a backend that converts it."""
        if "tokenizer.json" not in model.sizes:
            raise Unavailable(
                msg("{engine} needs a tokenizer.json, and this model has none.", engine=engine)
            )
        if self.entry.trust_remote_code and "auto_map" in model.config:
            raise Unavailable(msg("{engine} cannot run a model's own Python code.", engine=engine))

    def convertible_model(
        self,
        job: Job,
        engine: str,
        machine_obstacle: Callable[[], Message | None],
        model_obstacle: Callable[[dict[str, Any]], Message | None],
    ) -> WeightsInfo:
        """Inspects the model, and raises unless this backend can convert it and run it here."""
        self.require_its_kind_of_weights()
        if obstacle := machine_obstacle():
            raise Unavailable(obstacle)
        model = self.inspect(job)
        if obstacle := model_obstacle(model.config):
            raise Unavailable(obstacle)
        self.require_a_plain_checkpoint(model, engine)
        return model

    def footprint_of(self, model: WeightsInfo, converted: int = 0, to_write: int = 0) -> Footprint:
        """`to_write` is what the engine has still to put in the cache, beside the weights."""
        disk = ({cache_folder(): to_write} if to_write else {}) | self.weights.disk(model)
        peak, longest = self.memory_with(self.entry.engine, 1), Shape.of(model.config).max_positions
        fixed = model.config.get("precision") if self.entry.ready_made else None
        facts = model.parameters, longest, model.folder
        return Footprint(model.download, disk, peak, *facts, converted, fixed)

    def caveats(self, entry: Entry) -> dict[str, Message]:
        found, engine = {}, entry.engine
        if self.inspected and self.inspected.folder and not holds_an_encoder(self.inspected.folder):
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

    def content_digest(self, job: Job) -> str | None:
        with suppress(UserError, OSError):  # A load reports what is damaged.
            if files := self.weights.files():
                return fingerprints.content_digest(files, job)
        return None

    def answers_depend_on(self) -> list[object]:
        with suppress(UserError, OSError):  # A load reports what is damaged.
            checkpoint = self.weights.ready()
            if checkpoint and (advice := advice_for(checkpoint.folder, self.entry)):
                return [advice]
        return []

    def stored(self) -> list[Stored]:
        return self.weights.stored()

    def reads(self) -> set[Path]:
        precision = self.precision(self.entry.engine)
        needed = (stored for stored in self.stored() if stored.precision in (None, precision))
        files = [file for stored in needed for file in stored.files]
        return {file.resolve() for file in (*files, *self.weights.brought())}

    def fetch(self, job: Job, detail: Message) -> None:
        self.weights.fetch(job, detail)

    def start_worker(
        self, module: str, spec: Mapping[str, Any], env: Mapping[str, str], job: Job
    ) -> None:
        self.checkpoint_defaults = defaults_with_advice(self.checkpoint.folder, self.entry)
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
        if (generation.thinking is not None and not self._worker.abilities["thinking"]) or (
            generation.thinking and generation.form
        ):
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
        thinking = self.entry.generation_over(self.checkpoint_defaults).thinking
        return self._worker.exact_prompt(tokens, seed, number, thinking)

    @property
    def usable(self) -> bool:
        running = self._worker is not None and self._worker.child.alive
        return running and self.weights.unchanged()

    def memory(self) -> Memory | None:
        return self._worker.memory() if self._worker else None

    def cpu_seconds(self) -> float | None:
        return self._worker.cpu_seconds() if self._worker else None

    def provenance(self, job: Job) -> dict[str, str | None]:
        folder = self.checkpoint.weight_files[
            0
        ].parent  # In a hub's cache, it is named after the revision.
        revision = folder.name if folder.parent.name == "snapshots" else self.entry.revision
        return {"revision": revision, "weights_hash": self.checkpoint.digest(job)}

    def close(self) -> None:
        if self._worker:
            self._worker.close()
