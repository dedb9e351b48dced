"""The OpenVINO backend: install, convert, self-check, serve."""

import os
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
from catalog.settings import EngineSettings
from common.folders import APP_FOLDER
from common.i18n import Message, msg
from common.jobs import Job
from common.units import MB
from weights.checkpoint import Shape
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


class OpenVinoBackend(GgufBackend):
    name = "openvino"
    title = "OpenVINO"
    honours = COMMON_SETTINGS - {"device"} | {"speculation", *FORMS}
    reuses_prompts = True
    shares_prompts = True
    fallback = "llamacpp"
    fallback_reads_the_copy = True
    precisions = ("float16", "q8_0", "q4_0")
    offered = ("q8_0", "q4_0")
    libraries = ("tokenizers", "numpy")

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
        return memory.peak_memory(*self._sizes(engine), engine.speculation == "lookup")

    def _sizes(self, engine: EngineSettings) -> tuple[dict[str, Any], str, int, int]:
        """Returns the config, precision, context and batch size, which decide the memory."""
        assert self.inspected
        config = self.inspected.config
        return config, self.precision(engine), Shape.of(config).context(engine), engine.max_batch

    def footprint(self, job: Job) -> Footprint:
        model, precision = self._supported_model(job), self.precision(self.entry.engine)
        self.require_no_failed_check()
        size = recipe.converted_size(model.config, precision)
        to_write = 0 if self.copies(precision) else size
        to_write += size  # About that much, for the worker's scratch file.
        return self.footprint_of(model, size, to_write + RUNTIME.still_to_write())

    def fetch(self, job: Job, detail: Message) -> None:
        super().fetch(job, detail)
        RUNTIME.install(job)

    def load(self, job: Job, room: Room) -> None:
        self.checkpoint = merging.prepare(self.weights, job, room)
        self._supported_model(job)
        copy = self.checked_copy(job, room)
        require_room(self.memory_with(self.entry.engine, 1), room, job)
        config, precision, context, max_batch = self._sizes(self.entry.engine)
        spec = {
            "file": str(copy.file),
            "blocks": memory.cache_blocks(config, precision, context, max_batch),
            "unpacked_blocks": memory.unpacked_blocks(config, context, max_batch),
        }
        try:
            self.start_worker("backends.openvino.worker.engine", spec, environment(), job)
        except Exception:
            copy.doubt()
            raise
