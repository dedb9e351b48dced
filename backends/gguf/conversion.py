"""The cache of GGUF copies: one for each set of weights and precision."""

from pathlib import Path

from backends.contract import Unavailable
from backends.host.machine import Placement
from backends.local.process import run_task
from backends.prompts.prompter import named_tokens
from catalog.precisions import precision_name
from common.folders import building
from common.i18n import msg
from common.jobs import Job, Progress
from common.units import MB
from weights import fingerprints
from weights.chat_template import own_template
from weights.checkpoint import Checkpoint, generation_defaults
from weights.converted import ConvertedCopy, copies_of

FORMAT = 2  # Raise this when a change alters the files that are written.


def peak_memory(threads: int) -> int:
    return (200 + 30 * threads) * MB


def copies(digest: str, precision: str) -> list[Path]:
    return copies_of(digest, f"gguf-{precision}")


def _version(checkpoint: Checkpoint, job: Job) -> str:
    """Returns a name for the converter, and for all that it writes beside the weights."""
    folder = checkpoint.folder
    vocabulary = fingerprints.sha256(folder / "tokenizer.json", job)
    tokens = named_tokens(folder), sorted(checkpoint.end_tokens())
    chat = own_template(folder), generation_defaults(folder)
    return fingerprints.name_for(FORMAT, vocabulary, tokens, chat)[:12]


class GgufCopy(ConvertedCopy):
    def __init__(self, checkpoint: Checkpoint, precision: str, job: Job) -> None:
        self._checkpoint, self._precision = checkpoint, precision
        super().__init__(checkpoint.digest(job), "gguf", precision, _version(checkpoint, job))
        self.file = self.folder / "model.gguf"

    def convert(self, place: Placement, job: Job) -> None:
        """The caller holds the folder's lock."""
        step = msg("Converting to {precision}, once", precision=precision_name(self._precision))
        with building(self.folder) as draft:
            spec = {"checkpoint": str(self._checkpoint.folder), "file": str(draft / self.file.name)}
            whole = {**spec, **vars(place), "precision": self._precision}
            if name := run_task("backends.gguf.worker.convert", whole, {}, job, Progress(step)):
                obstacle = msg("Abreast cannot convert this model's tensor {name}.", name=name)
                raise Unavailable(obstacle, mended=lambda: False)
