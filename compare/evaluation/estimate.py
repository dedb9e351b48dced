"""What an evaluation has still to do, and about how long that takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

from backends.preview import Preview
from common.i18n import Message, joined, msg
from common.units import size_text
from compare.evaluation.spec import EvaluationSpec
from compare.speed.run import SpeedTests
from compare.verdict.evidence import Evidence, EvidenceStore
from compare.verdict.needs import TEMPLATE_TOKENS, rough_tokens, usual_answer_tokens
from compare.verdict.scorecards import comparable
from compare.wording import duration_text
from history.speed_tests import Workload
from runs.asking import batch_size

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

    shared = evidence.evaluation.shared_tokens

    def count(place: int, prompts: Sequence[int], answer_tokens: float, timed: bool) -> None:
        entry, seen = spec.everyone[place], previews[place]
        if not seen.inspected or not (prompts or timed):
            return
        estimate = tests.estimate(entry, grid, seen)
        left.download += estimate.download
        left.seconds += estimate.seconds(grid) if timed else estimate.load_s
        if prompts:
            at_once = min(batch_size(seen, len(prompts), shared), len(prompts))
            out = min(round(answer_tokens), entry.generation.max_new_tokens)
            reused = shared * (1 - at_once / len(prompts)) * seen.variant.kind.reuses_prompts
            batch = Workload(round(max(mean(prompts) - reused, TEMPLATE_TOKENS)), out, at_once)
            left.seconds += math.ceil(len(prompts) / at_once) * estimate.pace.seconds(batch)

    for place, variant in enumerate(evidence.evaluation.variants):
        timed, cards = (
            store.speed_missing(evidence.evaluation, variant, spec.needs),
            evidence.cards_of(variant),
        )
        unsettled = (case for card in cards for case in card.unsettled)
        prompts = [rough_tokens(case.transcript, case.system_prompt) for case in unsettled]
        known = [size for card in cards for m in card.answered if (size := m.record.output_tokens)]
        is_forced = spec.entries[place].generation.form
        usual = usual_answer_tokens(spec.cases) if is_forced else USUAL_ANSWER_TOKENS
        count(place, prompts, mean(known) if known else usual, timed)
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
    own = [card for card in evidence.cards if not card.variant.changes]
    for first, second in comparable(own):
        for case, *marks in zip(first.cases, first.marks, second.marks, strict=True):
            if not (case.check or all(marks)):
                prompts += [rough_tokens(case.transcript) + 4 * USUAL_ANSWER_TOKENS] * 2
    return prompts
