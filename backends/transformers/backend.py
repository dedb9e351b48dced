"""The transformers backend: slower than DashInfer, and runs nearly any chat model anywhere."""

from backends.contract import Footprint, Room, require_room
from backends.host import machine
from backends.local import merging
from backends.local.backend import COMMON_SETTINGS, LocalBackend
from backends.local.process import QUIET
from backends.transformers import quantised
from catalog.precisions import PRECISIONS
from catalog.settings import EngineSettings
from common.errors import BadRequest
from common.jobs import Job
from common.units import MB
from weights.checkpoint import Shape
from weights.encoders import holds_an_encoder
from weights.hubs.sources import WeightsInfo

LIBRARIES = 450 * MB


def peak_memory(model: WeightsInfo, precision: str, tokens: int, requests: int = 1) -> int:
    """Without the mapped file of a checkpoint that is being widened: the system takes that back."""
    shape = Shape.of(model.config)
    working = requests * shape.kv_values(tokens) + 4 * tokens * shape.intermediate
    return LIBRARIES + int(PRECISIONS[precision].width * (model.parameters + working))


class TransformersBackend(LocalBackend):
    name = "transformers"
    honours = COMMON_SETTINGS
    slow = True
    precisions = ("float32", "float16", "bfloat16")
    offered = ("bfloat16",)  # Half the memory of float32, and no converted copy on disk.
    libraries = ("tokenizers", "torch", "transformers")

    def precision(self, engine: EngineSettings) -> str:
        if engine.precision != "auto":
            return engine.precision
        return "bfloat16" if engine.device == "cuda" or machine.has_bfloat16() else "float32"

    def footprint(self, job: Job) -> Footprint:
        self.require_its_kind_of_weights()
        model = self.inspect(job)
        quantised.require_packages(model.config)
        return self.footprint_of(model)

    def memory_with(self, engine: EngineSettings, requests: int) -> int:
        assert self.inspected
        tokens = Shape.of(self.inspected.config).context(engine)
        return peak_memory(self.inspected, self.precision(engine), tokens, requests)

    def load(self, job: Job, room: Room) -> None:
        self.checkpoint = merging.prepare(self.weights, job, room)
        if holds_an_encoder(self.checkpoint.folder):
            raise BadRequest(
                "{model} is a sentence encoder, which writes no text. Teach it from your labelled "
                "rows, on Choose or with `abreast eval --teach`.",
                model=self.entry.name,
            )
        require_room(self.footprint(job).peak_memory, room, job)
        spec = {"trust_remote_code": self.entry.trust_remote_code}
        self.start_worker("backends.transformers.worker.engine", spec, QUIET, job)
