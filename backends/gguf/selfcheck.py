"""Compares a conversion with transformers, to tell the loss that it should have from a fault."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from backends.gguf import conversion
from backends.host import machine
from backends.local.passages import CHINESE, ENGLISH
from backends.local.predictions import mean_gap, same_top_token
from backends.local.process import QUIET, run_task
from backends.prompts.prompter import read_tokenizer
from catalog.precisions import precision_name
from common.folders import cache_folder, write_atomically
from common.i18n import Message, msg
from common.jobs import Job, Progress
from common.units import MB
from weights.checkpoint import Checkpoint, Shape, read_json
from weights.fingerprints import name_for
from weights.stored import Agreement

TOKENS = 220  # Of each language. One follows the other, as a wrong RoPE base shows only far in.
SKIPPED = 12  # The first tokens tell little, as almost anything may follow them.
# The largest mean gap in log-probability. docs/engines.md has the gaps that were measured.
LIMITS = {"float32": 0.03, "float16": 0.03, "bfloat16": 0.08, "q8_0": 0.25}
LIMITS |= {"q4_k_m": 0.9, "q4_0": 1.3}
# At 4 bits a small model loses as much as a fault would cost. So the engine is also compared with
# transformers on the same rounded weights, and there it must be as close as at 8 bits.
COARSE, LIMIT_ON_ROUNDED = ("q4_k_m", "q4_0"), LIMITS["q8_0"]


@dataclass(frozen=True)
class Probe:
    """An engine's half of the check: a worker that tells what it expects after each token."""

    module: str
    environment: Callable[[], dict[str, str]]
    depends_on: tuple[object, ...]  # A result is remembered until one of these changes.


@dataclass(frozen=True)
class ConversionCheck:
    precision: str
    gap: float
    english: float
    chinese: float
    gap_on_rounded: float = 0

    @property
    def passed(self) -> bool:
        return self.gap <= LIMITS[self.precision] and self.gap_on_rounded <= LIMIT_ON_ROUNDED

    @property
    def agreement(self) -> Agreement:
        return Agreement(self.english, self.chinese)

    def failure(self, engine: str) -> Message:
        return msg(
            "The {precision} copy for {engine} failed its check: it differs from the original "
            "far more than it should.",
            precision=precision_name(self.precision),
            engine=engine,
        )


def peak_memory(shape: Shape) -> int:
    """Fitted to measured peaks. The reference's largest layer is the table of tokens."""
    return 900 * MB + shape.vocabulary * (7 * shape.hidden + 16 * TOKENS)


def _note(*facts: object) -> Path:
    return (
        cache_folder("self-checks") / f"{name_for(*facts, ENGLISH, CHINESE, TOKENS, SKIPPED)}.json"
    )


def _result_note(probe: Probe, digest: str, precision: str) -> Path:
    return _note(digest, precision, conversion.FORMAT, *probe.depends_on)


def remembered(probe: Probe, digest: str, precision: str) -> ConversionCheck | None:
    noted = read_json(_result_note(probe, digest, precision))
    return ConversionCheck(**noted) if noted else None


def measure(
    probe: Probe,
    checkpoint: Checkpoint,
    file: Path,
    precision: str,
    place: machine.Placement,
    job: Job,
) -> ConversionCheck:
    """One after the other, so that memory holds one at a time."""
    tokenizer, shape = read_tokenizer(checkpoint), Shape.of(checkpoint.config)
    longest = max(min(TOKENS, (shape.max_positions or 4 * TOKENS) // 2 - 1), SKIPPED + 1)
    english, chinese = (
        tokenizer.encode(text, add_special_tokens=text is ENGLISH).ids[:longest]
        for text in (ENGLISH, CHINESE)
    )
    tokens = [token % shape.vocabulary for token in english + chinese]
    spec: dict[str, Any] = {"checkpoint": str(checkpoint.folder), "file": str(file)}
    spec |= {**asdict(place), "precision": precision, "tokens": tokens, "skipped": SKIPPED}
    progress = Progress(msg("Checking the converted copy against the original, once"))
    references = read_json(note := _note(checkpoint.digest(job), tokens))  # For all precisions.
    if wanted := ["original"] * (not references) + ["rounded"] * (precision in COARSE):
        asked = spec | {"wanted": wanted}
        references |= run_task("backends.gguf.worker.reference", asked, QUIET, job, progress)
        write_atomically(note, json.dumps({"original": references["original"]}).encode())
    engine = run_task(probe.module, spec, probe.environment(), job, progress)
    gaps = {name: mean_gap(predictions, engine) for name, predictions in references.items()}
    turn, original = len(english) - SKIPPED, references["original"]
    shares = (
        same_top_token(original[:turn], engine[:turn]),
        same_top_token(original[turn:], engine[turn:]),
    )
    return ConversionCheck(precision, gaps["original"], *shares, gaps.get("rounded", 0))


def remember(probe: Probe, digest: str, result: ConversionCheck) -> None:
    write_atomically(
        _result_note(probe, digest, result.precision), json.dumps(asdict(result)).encode()
    )
