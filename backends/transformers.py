"""The transformers backend: slower than DashInfer, and runs nearly any chat model anywhere."""

from backends import machine
from backends.checkpoint import Shape
from backends.contract import Needs, Room
from backends.hubs.sources import Survey, survey
from backends.local import ALL_SETTINGS, LocalBackend, require_room
from common.jobs import Job
from common.units import MB

LIBRARIES = 450 * MB
QUIET = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "TOKENIZERS_PARALLELISM": "false"}


def peak_memory(model: Survey, precision: str, tokens: int) -> int:
    width = 4 if precision == "float32" else 2
    return LIBRARIES + width * (model.parameters + Shape.of(model.config).kv_values(tokens))


class TransformersBackend(LocalBackend):
    name = "transformers"
    honours = ALL_SETTINGS

    def precision(self) -> str:
        engine = self.entry.engine
        if engine.precision != "auto":
            return engine.precision
        return "bfloat16" if engine.device == "cuda" or machine.has_bfloat16() else "float32"

    def needs(self, job: Job) -> Needs:
        model = survey(self.entry, job)
        tokens = self.context_length(Shape.of(model.config))
        disk = {model.download_folder: model.download} if model.download_folder else {}
        return Needs(model.download, disk, peak_memory(model, self.precision(), tokens))

    def load(self, job: Job, room: Room) -> None:
        require_room(self.needs(job).peak_memory, room, job)
        spec = {"trust_remote_code": self.entry.trust_remote_code}
        self.start_worker("transformers_engine", spec, QUIET, job)
