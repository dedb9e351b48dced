"""The transformers backend: slower than DashInfer, and runs nearly any chat model anywhere."""

from backends import machine
from backends.checkpoint import Shape
from backends.contract import Needs, Room
from backends.hubs.sources import Survey
from backends.local import ALL_SETTINGS, LocalBackend, require_room
from common.jobs import Job
from common.units import MB

LIBRARIES = 450 * MB
QUIET = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "TOKENIZERS_PARALLELISM": "false"}
WIDTHS = {"float32": 4, "bfloat16": 2}


def peak_memory(model: Survey, precision: str, tokens: int) -> int:
    """Without the mapped file of a checkpoint that is being widened: the system takes that back."""
    shape = Shape.of(model.config)
    working = shape.kv_values(tokens) + 4 * tokens * shape.intermediate
    return LIBRARIES + WIDTHS[precision] * (model.parameters + working)


class TransformersBackend(LocalBackend):
    name = "transformers"
    honours = ALL_SETTINGS

    def precision(self) -> str:
        engine = self.entry.engine
        if engine.precision != "auto":
            return engine.precision
        return "bfloat16" if engine.device == "cuda" or machine.has_bfloat16() else "float32"

    def needs(self, job: Job) -> Needs:
        model = self.survey(job)
        shape = Shape.of(model.config)
        tokens = self.context_length(shape)
        disk = {model.download_folder: model.download} if model.download_folder else {}
        per_request = WIDTHS[self.precision()] * shape.kv_values(tokens)
        peak = peak_memory(model, self.precision(), tokens)
        return Needs(model.download, disk, peak, per_request, model.parameters, shape.max_positions)

    def load(self, job: Job, room: Room) -> None:
        require_room(self.needs(job).peak_memory, room, job)
        spec = {"trust_remote_code": self.entry.trust_remote_code}
        self.start_worker("transformers_engine", spec, QUIET, job)
