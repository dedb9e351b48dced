"""What an evaluation has still to do, and about how long that takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

from backends.preview import Preview
from common.i18n import Message, joined, msg
from common.units import size_text
from compare.evaluation.asking import batch_size
from compare.evaluation.evidence import Evidence, EvidenceStore
from compare.evaluation.needs import rough_tokens
from compare.evaluation.spec import EvaluationSpec
from compare.speed.run import SpeedTests
from compare.wording import duration_text
from history.speed_tests import Workload

USUAL_ANSWER_TOKENS = 60  # Until the model's own answers tell.
RULING_TOKENS = 8


@dataclass
class EvaluationEstimate:
    answers: int = 0
    rulings: int = 0
    speed_tests: int = 0
    seconds: float = 0
    download: int = 0

    def __bool__(self) -> bool:
        return bool(self.answers or self.rulings or self.speed_tests)

    def describe(self) -> Message:
        counts = (
            (msg("Answers to get: {count}.", count=self.answers), self.answers),
            (msg("Speed tests: {count}.", count=self.speed_tests), self.speed_tests),
            (msg("Questions to the judge: {count}.", count=self.rulings), self.rulings),
            (msg("Takes about {time}.", time=duration_text(self.seconds)), self.seconds),
            (msg("Downloading {size} comes on top.", size=size_text(self.download)), self.download),
        )
        return joined(*(text for text, count in counts if count))


def estimate(
    spec: EvaluationSpec,
    evidence: Evidence,
    previews: Sequence[Preview],  # Those of `spec.everyone`.
    store: EvidenceStore,
    tests: SpeedTests,
) -> EvaluationEstimate:
    left, grid = EvaluationEstimate(), spec.needs.grid(evidence.evaluation.input_tokens)

    def count(place: int, prompts: Sequence[int], answer_tokens: float, timed: bool) -> None:
        entry, seen = spec.everyone[place], previews[place]
        if not seen.inspected or not (prompts or timed):
            return
        estimate = tests.estimate(entry, grid, seen)
        left.download += estimate.download
        left.seconds += estimate.seconds(grid) if timed else estimate.load_s
        if prompts:
            at_once = min(batch_size(seen), len(prompts))
            out = min(round(answer_tokens), entry.generation.max_new_tokens)
            batch = Workload(round(mean(prompts)), out, at_once)
            left.seconds += math.ceil(len(prompts) / at_once) * estimate.pace.seconds(batch)

    for place, card in enumerate(evidence.cards[: len(spec.entries)]):
        timed = store.speed_missing(evidence.evaluation, card.variant, spec.needs)
        prompts = [rough_tokens(case.transcript, case.system_prompt) for case in card.unsettled]
        known = [mark.record.output_tokens for mark in card.answered if mark.record.output_tokens]
        count(place, prompts, mean(known) if known else USUAL_ANSWER_TOKENS, timed)
        left.answers += len(prompts)
        left.speed_tests += timed
    if spec.judge:
        prompts = _judge_cases(evidence)
        count(-1, prompts, RULING_TOKENS, timed=False)
        left.rulings = len(prompts)
    return left


def _judge_cases(evidence: Evidence) -> list[int]:
    """The lengths of the judge's prompts, also for the answers that are still to come."""
    prompts = [rough_tokens(case.transcript, case.system_prompt) for case in evidence.unjudged]
    models = len(evidence.evaluation.variants)
    by_model = (card.marks for card in evidence.cards[:models])
    for case, *marks in zip(evidence.evaluation.cases, *by_model, strict=True):
        if not case.check:
            there = sum(mark is not None for mark in marks)
            to_come = models * (models - 1) - there * (there - 1)
            prompts += [rough_tokens(case.transcript) + 4 * USUAL_ANSWER_TOKENS] * to_come
    return prompts
