"""Compares DashInfer with transformers, because the engine can be wrong without any error."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from backends.dashinfer import runtime
from backends.host import machine
from backends.local.process import QUIET, run_task
from backends.prompts.prompter import read_tokenizer
from common.folders import cache_folder, write_atomically
from common.i18n import Message, joined, msg
from common.jobs import Job, Progress
from weights.checkpoint import Checkpoint, Shape, read_json
from weights.fingerprints import name_for

TOLERANCE = 0.01
CONTEXT = 256
# The long one shows a wrong RoPE base, which barely moves the first positions.
PROMPTS = (
    "The capital of France is",
    "请用一句话说明，为什么天空是蓝色的？因为",
    "def mean(values):\n    total = sum(values)\n    return total /",
    "A baker kept a list of her orders. On Monday she sold twelve loaves, on Tuesday nine cakes, "
    "and on Wednesday she shut the shop to mend the oven. Her brother, who drove the van, said "
    "that the list was too long to be of use, and that he could keep it all in his head. So she "
    "sent him out on Thursday with no list at all. He took the wedding cake to the fire station, "
    "the rolls to the dentist and the birthday pie to the wrong village. On Friday he came in "
    "early, said nothing, and asked her for a copy of the",
)

TopTokens = list[list[tuple[int, float]]]


@dataclass(frozen=True)
class CheckResult:
    # The largest gap in log-probability. None when a token was not even in the engine's top ten.
    gap: float | None

    @property
    def passed(self) -> bool:
        return self.gap is not None and self.gap <= TOLERANCE

    def failure(self) -> Message:
        failed = msg("DashInfer failed its self-check: its answers differ from the reference's.")
        if "avx512f" in machine.cpu_flags():
            return failed
        return joined(failed, msg("Some models need a CPU with AVX-512, which this one lacks."))


def compare(reference: TopTokens, engine: TopTokens) -> CheckResult:
    """By token id, as near ties swap ranks."""
    gaps = []
    for expected, found in zip(reference, map(dict, engine), strict=True):
        gaps += [abs(found.get(token, float("nan")) - value) for token, value in expected]
    return CheckResult(max(gaps) if all(gap < float("inf") for gap in gaps) else None)


def _note(converted: Path) -> Path:
    """The folder's name stands for the weights and the runtime."""
    name = name_for(converted.name, sorted(machine.cpu_flags()), PROMPTS)
    return cache_folder("self-checks") / f"{name}.json"


def remembered(converted: Path) -> CheckResult | None:
    noted = read_json(_note(converted))
    return CheckResult(**noted) if noted else None


def run(checkpoint: Checkpoint, converted: Path, place: machine.Placement, job: Job) -> CheckResult:
    """Both in float32, and one after the other, so that memory holds one at a time."""
    tokenizer, shape = read_tokenizer(checkpoint), Shape.of(checkpoint.config)
    longest = min(CONTEXT, shape.max_positions or CONTEXT) - 2
    encoded = (tokenizer.encode(text).ids[:longest] for text in PROMPTS)
    spec = {
        **asdict(place),
        "checkpoint": str(checkpoint.folder),
        "converted": str(converted),
        "prompts": [[token % shape.vocabulary for token in ids] for ids in encoded],
        "context_length": CONTEXT,
        "max_batch": 1,
        "precision": "float32",
    }
    progress = Progress(msg("Checking DashInfer's answers against a reference, once"))
    reference = run_task("backends.transformers.worker.reference", spec, QUIET, job, progress)
    engine = run_task(
        "backends.dashinfer.worker.probe", spec, runtime.serving_environment(), job, progress
    )
    result = compare(reference, engine)
    write_atomically(_note(converted), json.dumps(asdict(result)).encode())
    return result
