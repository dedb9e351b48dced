"""Compares DashInfer with transformers, because the engine can be wrong without any error.

Faults show in float32, where the two must all but agree. What rounding costs is then measured in
the precision that will run. DashInfer gives log-probabilities only for tokens that it writes, so
it continues the passages in its own words, and transformers then reads what it wrote.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from backends.dashinfer import runtime
from backends.host import machine
from backends.local.passages import CHINESE, ENGLISH
from backends.local.predictions import Likeliest, mean_gap, same_top_token
from backends.local.process import QUIET, run_task
from backends.prompts.prompter import read_tokenizer
from common.folders import cache_folder, write_atomically
from common.i18n import Message, joined, msg
from common.jobs import Job, Progress
from weights.checkpoint import Checkpoint, Shape, read_json
from weights.fingerprints import name_for
from weights.stored import Agreement

TOLERANCE = 0.01  # The largest gap in any one log-probability after `PROMPTS`, in float32.
# The largest mean gap while it writes. bfloat16 must be as close as an 8-bit copy for llama.cpp.
LIMITS = {"float32": 0.03, "bfloat16": 0.25}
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
OPENINGS = (16, 32, 48, 64)  # How many of a passage's tokens it is given, each time.
WRITTEN = 50  # The tokens that it writes after each opening.
BATCH = 2 * len(OPENINGS)


@dataclass(frozen=True)
class Measured:
    """How close the engine stays to the original while it writes in one precision."""

    gap: float  # The mean gap in log-probability.
    english: float  # For each language, the share of places with the same likeliest token.
    chinese: float


@dataclass(frozen=True)
class CheckResult:
    # The largest gap after `PROMPTS`. None when a token was not even in the engine's top ten.
    prompt_gap: float | None
    measured: dict[str, Measured] = field(default_factory=dict)  # By precision.

    @property
    def passed(self) -> bool:
        """Whether the converted copy is right, which shows in float32."""
        is_close = self.prompt_gap is not None and self.prompt_gap <= TOLERANCE
        return is_close and not self._is_too_far_in("float32")

    def passed_in(self, precision: str) -> bool | None:
        """Whether it may run in that precision. None if that has still to be measured."""
        if not self.passed or precision == "float32":
            return self.passed
        return not self._is_too_far_in(precision) if precision in self.measured else None

    def _is_too_far_in(self, precision: str) -> bool:
        measured = self.measured.get(precision)
        return measured is not None and not measured.gap <= LIMITS[precision]  # It may be NaN.

    def agreement(self, precision: str) -> Agreement | None:
        measured = self.measured.get(precision)
        if measured is None or not self.passed_in(precision):
            return None
        return Agreement(measured.english, measured.chinese)

    def failure(self) -> Message:
        if self.passed:
            return msg(
                "In bfloat16, DashInfer changes this model's answers too much. "
                "To run it on DashInfer, set its precision to float32."
            )
        failed = msg("DashInfer failed its self-check: its answers differ from the reference's.")
        if "avx512f" in machine.cpu_flags():
            return failed
        return joined(failed, msg("Some models need a CPU with AVX-512, which this one lacks."))


def compare(reference: list[Likeliest], engine: list[Likeliest]) -> CheckResult:
    """Finds the largest gap in log-probability. It pairs tokens by id, as near ties swap ranks."""
    gaps = []
    for expected, found in zip(reference, map(dict, engine), strict=True):
        gaps += [abs(found.get(token, float("nan")) - value) for token, value in expected]
    return CheckResult(max(gaps) if all(gap < float("inf") for gap in gaps) else None)


def _note(converted: Path, precision: str) -> Path:
    """Returns the file for a result. `converted` is named after the weights and the runtime."""
    texts = PROMPTS, ENGLISH, CHINESE, OPENINGS, WRITTEN
    name = name_for(converted.name, precision, sorted(machine.cpu_flags()), *texts)
    return cache_folder("self-checks") / f"{name}.json"


def remembered(converted: Path) -> CheckResult | None:
    notes = {precision: read_json(_note(converted, precision)) for precision in LIMITS}
    if not notes["float32"]:
        return None
    measured = {name: Measured(**note["measured"]) for name, note in notes.items() if note}
    return CheckResult(notes["float32"]["gap"], measured)


def run(
    checkpoint: Checkpoint,
    converted: Path,
    place: machine.Placement,
    job: Job,
    runs_in: str = "float32",
) -> CheckResult:
    """Measures the precision that will run, and float32 too unless that is remembered.

    One engine runs after the other, so that memory holds one at a time.
    """
    earlier = remembered(converted)
    precisions = [runs_in] if earlier or runs_in == "float32" else ["float32", runs_in]
    prompts, openings = _encoded_texts(checkpoint)
    spec = {**asdict(place), "checkpoint": str(checkpoint.folder)}
    progress = Progress(msg("Checking DashInfer's answers against a reference, once"))

    def probe(precision: str) -> Any:
        engine = {"converted": str(converted), "context_length": CONTEXT, "max_batch": BATCH}
        asked = {"prompts": prompts if precision == "float32" else [], "openings": openings}
        whole = spec | engine | asked | {"precision": precision, "written": WRITTEN}
        env = runtime.serving_environment()
        return run_task("backends.dashinfer.worker.probe", whole, env, job, progress)

    probed = {precision: probe(precision) for precision in precisions}
    # Each is a text's tokens, and after how many of its last ones the next token is wanted.
    texts = {"prompts": [(prompt, 1) for prompt in prompts if "float32" in precisions]}
    for precision, found in probed.items():
        texts[precision] = [(text[:-1], WRITTEN) for text in found["texts"]]
    reference = run_task(
        "backends.transformers.worker.reference", spec | {"texts": texts}, QUIET, job, progress
    )
    for precision, found in probed.items():
        measured = _measured(reference[precision], found["while_writing"])
        note: dict[str, object] = {"measured": asdict(measured)}
        if precision == "float32":
            note["gap"] = compare(reference["prompts"], found["after_prompts"]).prompt_gap
        write_atomically(_note(converted, precision), json.dumps(note).encode())
    result = remembered(converted)
    assert result
    return result


def _encoded_texts(checkpoint: Checkpoint) -> tuple[list[list[int]], list[list[int]]]:
    """Returns the prompts, and the openings of the English passage and then of the Chinese."""
    tokenizer, shape = read_tokenizer(checkpoint), Shape.of(checkpoint.config)
    longest = min(CONTEXT, shape.max_positions or CONTEXT) - 2

    def encoded(text: str, most: int) -> list[int]:
        return [token % shape.vocabulary for token in tokenizer.encode(text).ids[:most]]

    openings = [encoded(passage, length) for passage in (ENGLISH, CHINESE) for length in OPENINGS]
    return [encoded(prompt, longest) for prompt in PROMPTS], openings


def _measured(reference: list[Likeliest], engine: list[Likeliest]) -> Measured:
    """Compares the predictions, whose first half is for English and second half for Chinese."""
    half = len(reference) // 2
    english = same_top_token(reference[:half], engine[:half])
    chinese = same_top_token(reference[half:], engine[half:])
    return Measured(mean_gap(reference, engine), english, chinese)
