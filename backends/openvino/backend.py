"""The OpenVINO backend: install, convert, self-check, serve."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from backends.contract import Diagnosis, Footprint, Room, Unavailable, require_room
from backends.gguf import recipe
from backends.gguf.backend import GgufBackend
from backends.gguf.selfcheck import Probe
from backends.host import machine
from backends.local import merging
from backends.local.backend import COMMON_SETTINGS
from backends.local.private_install import PrivateInstall
from backends.openvino import memory
from backends.openvino.support import machine_obstacle, model_obstacle
from catalog.answer_forms import FORMS
from catalog.schema import Entry
from catalog.settings import EngineSettings
from common.errors import UserError
from common.folders import APP_FOLDER
from common.i18n import Message, joined, msg
from common.jobs import Job
from common.units import MB
from weights.checkpoint import Checkpoint, Shape, read_json
from weights.hubs.sources import WeightsInfo

RUNTIME = PrivateInstall("OpenVINO", "openvino", APP_FOLDER / "requirements-openvino.txt", 200 * MB)


def _instruction_limit() -> dict[str, str]:
    """OpenVINO holds oneDNN, and computes nothing if only oneDNN is told to use fewer features."""
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA")
    return {"OV_CPU_MAX_ISA": limit} if limit else {}


def environment() -> dict[str, str]:
    """For any process that imports OpenVINO."""
    one_thread = {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    return {"PYTHONPATH": str(RUNTIME.packages()), **one_thread, **_instruction_limit()}


@contextmanager
def _about_the_draft_model() -> Iterator[None]:
    """Says whose fault it is. That is never a reason to hand the large model to another engine."""
    try:
        yield
    except UserError as error:
        remedy = msg("The draft model cannot be used. Change or remove draft_model.")
        raise UserError(joined(remedy, error.message)) from None


def _vocabulary(checkpoint: Checkpoint) -> object:
    return read_json(checkpoint.folder / "tokenizer.json").get("model", {}).get("vocab")


class OpenVinoBackend(GgufBackend):
    name = "openvino"
    title = "OpenVINO"
    honours = COMMON_SETTINGS - {"device"} | {"speculation", "draft_model", *FORMS}
    reuses_prompts = True
    shares_prompts = True
    fallback = "llamacpp"
    fallback_reads_the_copy = True
    precisions = ("float16", "q8_0", "q4_0")
    offered = ("q8_0", "q4_0")
    libraries = ("tokenizers", "numpy")

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        self._draft: OpenVinoBackend | None = None  # It prepares the files, and starts no worker.
        if entry.draft_model:
            engine = entry.engine.model_copy(update={"max_batch": 1})
            values = {"id": entry.id, "backend": self.name, "source": entry.draft_model}
            self._draft = OpenVinoBackend(Entry.model_validate({**values, "engine": engine}))

    @classmethod
    def versions(cls) -> dict[str, str]:
        return super().versions() | RUNTIME.versions()

    @classmethod
    def install(cls, job: Job) -> Message:
        if obstacle := machine_obstacle():
            return obstacle
        try:
            RUNTIME.install(job)
        except Unavailable as failure:  # No model needs it, so the setup goes on.
            return failure.message
        return msg("{engine} is installed.", engine=cls.title)

    @classmethod
    def diagnose(cls) -> list[Diagnosis]:
        """It gives no remedy, as nothing is wrong with an Abreast that lacks OpenVINO."""
        if obstacle := machine_obstacle():
            return [Diagnosis(cls.title, obstacle)]
        if RUNTIME.installed():
            return [Diagnosis(cls.title, msg("Installed in {folder}", folder=RUNTIME.folder()))]
        return [Diagnosis(cls.title, msg("It installs on first use."))]

    def precision(self, engine: EngineSettings) -> str:
        return "q8_0" if engine.precision == "auto" else engine.precision

    def probe(self) -> Probe:
        # Its kernels, and so its rounding, depend on what the CPU can do.
        depends_on = RUNTIME.pins(), sorted(machine.cpu_flags()), _instruction_limit()
        return Probe("backends.openvino.worker.probe", environment, depends_on)

    def _supported_model(self, job: Job) -> WeightsInfo:
        return self.convertible_model(job, self.title, machine_obstacle, model_obstacle)

    def memory_with(self, engine: EngineSettings, requests: int) -> int:
        """It is the same for any number of requests, as those that do not fit wait."""
        config, precision, context, max_batch = self._sizes(engine)
        guesses_ahead = engine.speculation == "lookup"
        peak = memory.peak_memory(config, precision, context, max_batch, guesses_ahead)
        if self._draft and self._draft.inspected:
            peak += memory.draft_memory(self._draft.inspected.config, precision, context)
        return peak

    def _sizes(self, engine: EngineSettings) -> tuple[dict[str, Any], str, int, int]:
        """Returns the config, precision, context and batch size, which decide the memory."""
        assert self.inspected
        config = self.inspected.config
        return config, self.precision(engine), Shape.of(config).context(engine), engine.max_batch

    def footprint(self, job: Job) -> Footprint:
        own = self._own_footprint(job, RUNTIME.still_to_write())
        if not self._draft:
            return own
        with _about_the_draft_model():
            draft = self._draft._own_footprint(job, 0)
        disk = dict(Counter(own.disk) + Counter(draft.disk))
        peak = self.memory_with(self.entry.engine, 1)  # Only now is the draft model's size known.
        return replace(own, download=own.download + draft.download, disk=disk, peak_memory=peak)

    def _own_footprint(self, job: Job, to_install: int) -> Footprint:
        model, precision = self._supported_model(job), self.precision(self.entry.engine)
        self.require_no_failed_check()
        size = recipe.converted_size(model.config, precision)
        to_write = 0 if self.copies(precision) else size
        to_write += size  # About that much, for the worker's scratch file.
        return self.footprint_of(model, size, to_write + to_install)

    def present(self) -> bool:
        return super().present() and (not self._draft or self._draft.present())

    def reads(self) -> set[Path]:
        return super().reads() | (self._draft.reads() if self._draft else set())

    def fetch(self, job: Job, detail: Message) -> None:
        super().fetch(job, detail)
        RUNTIME.install(job)
        if self._draft:
            with _about_the_draft_model():
                self._draft.fetch(job, detail)

    def _prepare_draft(self, draft: "OpenVinoBackend", job: Job, room: Room) -> dict[str, Any]:
        """Converts the draft model, and returns where its spec differs from the large one's."""
        with _about_the_draft_model():
            draft.checkpoint = draft.weights.base
            config = draft._supported_model(job).config
            if _vocabulary(draft.checkpoint) != _vocabulary(self.checkpoint):
                raise UserError("It has another vocabulary. Name a model of the same family.")
            copy = draft.checked_copy(job, room)
        _, precision, context, _ = self._sizes(self.entry.engine)
        blocks = memory.cache_blocks(config, precision, context, 1)
        return {
            "checkpoint": str(draft.checkpoint.folder),
            "file": str(copy.file),
            "blocks": blocks,
        }

    def load(self, job: Job, room: Room) -> None:
        self.checkpoint = merging.prepare(self.weights, job, room)
        self._supported_model(job)
        draft = self._prepare_draft(self._draft, job, room) if self._draft else None
        copy = self.checked_copy(job, room)
        require_room(self.memory_with(self.entry.engine, 1), room, job)
        config, precision, context, max_batch = self._sizes(self.entry.engine)
        spec = {
            "file": str(copy.file),
            "blocks": memory.cache_blocks(config, precision, context, max_batch),
            "unpacked_blocks": memory.unpacked_blocks(config, context, max_batch),
            "draft": draft,
        }
        try:
            self.start_worker("backends.openvino.worker.engine", spec, environment(), job)
        except Exception:
            copy.doubt()
            raise
