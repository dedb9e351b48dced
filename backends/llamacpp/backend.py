"""The llama.cpp backend: convert and check a checkpoint, or take a GGUF file, and serve it."""

from importlib.metadata import version
from typing import Any

from backends.contract import Diagnosis, Footprint, Room, Unavailable, require_room
from backends.gguf import recipe
from backends.gguf.backend import GgufBackend
from backends.gguf.selfcheck import Probe
from backends.host import machine
from backends.llamacpp import memory
from backends.llamacpp.support import machine_obstacle
from backends.local import merging
from backends.local.backend import COMMON_SETTINGS
from catalog.answer_forms import FORMS
from catalog.schema import Entry
from catalog.settings import EngineSettings
from common.i18n import Message, msg
from common.jobs import Job
from weights.checkpoint import Shape
from weights.gguf.ready_made import ReadyMade
from weights.hubs.sources import WeightsInfo

ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}


class LlamaCppBackend(GgufBackend):
    name = "llamacpp"
    title = "llama.cpp"
    # Its frequency penalty would count the prompt's words too.
    honours = COMMON_SETTINGS - {"frequency_penalty", "device"} | {"gguf", "speculation", *FORMS}
    reuses_prompts = True
    fallback = "transformers"
    precisions = tuple(recipe.MAIN_TYPES)
    offered = ("float16", "q8_0", "q4_k_m", "q4_0")
    libraries = ("tokenizers", "xllamacpp")

    @classmethod
    def diagnose(cls) -> list[Diagnosis]:
        if obstacle := machine_obstacle():
            return [Diagnosis("llama.cpp", msg("Cannot run here."), obstacle)]
        return [Diagnosis("llama.cpp", msg("{text}", text=cls.versions()["xllamacpp"]))]

    def precision(self, engine: EngineSettings) -> str:
        if isinstance(self.weights, ReadyMade):  # A load puts in what the file itself says.
            return self.weights.named_precision or "auto"
        if engine.precision != "auto":
            return engine.precision
        # A model that was handed on to this backend is never quantised unasked.
        return "q8_0" if self.entry.backend == self.name else "float16"

    def decided(self) -> dict[str, Any]:
        """One that it hands on shares no key with one that it runs."""
        return super().decided() | ({"device": "cuda"} if self._is_for_a_card() else {})

    def _is_for_a_card(self) -> bool:
        handed_here = self.entry.backend != self.name and not self.entry.ready_made
        return handed_here and self.entry.engine.device == "cuda"

    def caveats(self, entry: Entry) -> dict[str, Message]:
        fixed = {"precision": msg("A ready-made file keeps the precision that it was made in.")}
        return super().caveats(entry) | (fixed if entry.ready_made else {})

    def _supported_model(self, job: Job) -> WeightsInfo:
        if obstacle := machine_obstacle():
            raise Unavailable(obstacle)
        model = self.inspect(job)
        if self.entry.ready_made:
            return model
        if self._is_for_a_card():
            raise Unavailable(msg("Abreast's llama.cpp cannot use a graphics card."))
        if obstacle := recipe.obstacle(model.config, self.precision(self.entry.engine)):
            raise Unavailable(obstacle)
        self.require_a_plain_checkpoint(model, "llama.cpp")
        return model

    def memory_with(self, engine: EngineSettings, requests: int) -> int:
        assert self.inspected
        config, precision = self.inspected.config, self.precision(engine)
        file = sum(self.inspected.sizes.values())
        if not self.entry.ready_made:
            file = recipe.converted_size(config, precision)
        context = Shape.of(config).context(engine)
        pool = memory.first_pool(config, precision, context, engine.max_batch)
        peak = memory.peak_memory(config, precision, file, max(requests * context, pool))
        return peak + memory.recurrent_states(config, engine)

    def footprint(self, job: Job) -> Footprint:
        model, precision = self._supported_model(job), self.precision(self.entry.engine)
        self.require_no_failed_check()
        size = 0 if self.entry.ready_made else recipe.converted_size(model.config, precision)
        return self.footprint_of(model, size, 0 if self.copies(precision) else size)

    def probe(self) -> Probe:
        depends_on = version("xllamacpp"), machine.cpu_name()
        return Probe("backends.llamacpp.worker.probe", dict, depends_on)

    def load(self, job: Job, room: Room) -> None:
        self.checkpoint = merging.prepare(self.weights, job, room)
        self._supported_model(job)  # A GGUF file tells its shape only once it is here.
        copy = None if self.entry.ready_made else self.checked_copy(job, room)
        require_room(self.memory_with(self.entry.engine, 1), room, job)
        spec = {"file": str(copy.file if copy else self.checkpoint.weight_files[0].absolute())}
        try:
            self.start_worker("backends.llamacpp.worker.engine", spec, ENVIRONMENT, job)
        except Exception:
            if copy:
                copy.doubt()
            raise
        if not copy:
            self.built_with["precision"] = self.checkpoint.config["precision"] or "auto"

    def reserve(self, tokens: int, keep_prompts: bool) -> None:
        assert self._worker
        self._worker.reserve(tokens, keep_prompts)
