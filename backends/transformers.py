"""The transformers backend: slower than DashInfer, and runs nearly any chat model anywhere."""

from backends import machine
from backends.checkpoint import Shape
from backends.contract import Needs, Room
from backends.hubs.sources import Survey
from backends.local import ALL_SETTINGS, LocalBackend, require_room
from catalog.settings import Engine
from common.jobs import Job
from common.units import MB

LIBRARIES = 450 * MB
QUIET = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "TOKENIZERS_PARALLELISM": "false"}
WIDTHS = {"float32": 4, "bfloat16": 2}


def peak_memory(model: Survey, precision: str, tokens: int, requests: int = 1) -> int:
    """Without the mapped file of a checkpoint that is being widened: the system takes that back."""
    shape = Shape.of(model.config)
    working = requests * shape.kv_values(tokens) + 4 * tokens * shape.intermediate
    return LIBRARIES + WIDTHS[precision] * (model.parameters + working)


class TransformersBackend(LocalBackend):
    name = "transformers"
    honours = ALL_SETTINGS

    def precision(self, engine: Engine) -> str:
        if engine.precision != "auto":
            return engine.precision
        return "bfloat16" if engine.device == "cuda" or machine.has_bfloat16() else "float32"

    def needs(self, job: Job) -> Needs:
        model = self.survey(job)
        disk = {model.download_folder: model.download} if model.download_folder else {}
        peak, longest = self.memory_with(self.entry.engine, 1), Shape.of(model.config).max_positions
        return Needs(model.download, disk, peak, model.parameters, longest, model.folder)

    def memory_with(self, engine: Engine, requests: int) -> int:
        assert self.surveyed
        tokens = Shape.of(self.surveyed.config).context(engine)
        return peak_memory(self.surveyed, self.precision(engine), tokens, requests)

    def load(self, job: Job, room: Room) -> None:
        require_room(self.needs(job).peak_memory, room, job)
        spec = {"trust_remote_code": self.entry.trust_remote_code}
        self.start_worker("transformers_engine", spec, QUIET, job)
