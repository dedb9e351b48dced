"""The cache of GGUF copies: one for each set of weights and precision."""

from pathlib import Path

from backends.contract import Unavailable
from backends.host.machine import Placement
from backends.local.process import run_task
from backends.prompts.prompter import read_tokenizer
from catalog.precisions import precision_name
from common.folders import building
from common.i18n import msg
from common.jobs import Job, Progress
from common.units import MB
from weights import fingerprints
from weights.checkpoint import Checkpoint, read_json
from weights.converted import ConvertedCopy, copies_of

FORMAT = 1  # Raise this when a change alters the files that are written.


def peak_memory(threads: int) -> int:
    return (200 + 30 * threads) * MB


def copies(digest: str, precision: str) -> list[Path]:
    return copies_of(digest, f"gguf-{precision}")


def _ends(checkpoint: Checkpoint) -> list[int]:
    if ends := checkpoint.end_tokens():
        return sorted(ends)
    named = read_json(checkpoint.folder / "tokenizer_config.json").get("eos_token")
    token = read_tokenizer(checkpoint).token_to_id(named if isinstance(named, str) else "")
    return [] if token is None else [token]


class GgufCopy(ConvertedCopy):
    def __init__(self, checkpoint: Checkpoint, precision: str, job: Job) -> None:
        self._checkpoint, self._precision, self._ends = checkpoint, precision, _ends(checkpoint)
        vocabulary = fingerprints.sha256(checkpoint.folder / "tokenizer.json", job)
        version = fingerprints.name_for(FORMAT, vocabulary, self._ends)[:12]
        super().__init__(checkpoint.digest(job), "gguf", precision, version)
        self.file = self.folder / "model.gguf"

    def convert(self, place: Placement, job: Job) -> None:
        """The caller holds the folder's lock."""
        step = msg("Converting to {precision}, once", precision=precision_name(self._precision))
        with building(self.folder) as draft:
            spec = {"checkpoint": str(self._checkpoint.folder), "file": str(draft / self.file.name)}
            whole = {**spec, **vars(place), "precision": self._precision, "ends": self._ends}
            if name := run_task("backends.llamacpp.worker.convert", whole, {}, job, Progress(step)):
                obstacle = msg("llama.cpp cannot take this model's tensor {name}.", name=name)
                raise Unavailable(obstacle, mended=lambda: False)
