"""What an evaluation has still to do, and about how long that takes."""

from collections.abc import Sequence
from dataclasses import dataclass

from backends.preview import Preview
from common.durations import duration_text
from common.i18n import Message, joined, msg
from common.units import size_text
from compare.evaluation.budget import planned_s
from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.work import Work, WorkLeft, rows_that_fit
from compare.speed.run import SpeedTests
from compare.verdict.evidence import Evidence, EvidenceStore


@dataclass
class EvaluationEstimate:
    """The work that an evaluation has left. As a condition, it is false if there is none."""

    to_teach: int = 0  # Models.
    answers: int = 0
    rulings: int = 0
    speed_tests: int = 0
    seconds: float = 0
    answering_s: float = 0  # Of `seconds`, those that are not for loading or for speed tests.
    download: int = 0  # In bytes.
    rows: int = 0  # That are scored.
    sample_rows: int | None = None  # About the smallest sample that is still to ask, if any is.
    rest_s: float = 0  # What it would take to measure everything, with no limit on the time.

    def __bool__(self) -> bool:
        return bool(self.to_teach or self.answers or self.rulings or self.speed_tests)

    def about_the_sample(self) -> Message:
        return msg(
            "To save time, slower models get a sample of about {count:,} of the {total:,} rows.",
            count=int(float(f"{self.sample_rows or 0:.2g}")),
            total=self.rows,
        )

    def describe(self) -> Message:
        sentences = (
            (self.to_teach, msg("Models to teach: {count}.", count=self.to_teach)),
            (self.answers, msg("Answers to get: {count}.", count=self.answers)),
            (self.speed_tests, msg("Speed tests: {count}.", count=self.speed_tests)),
            (self.rulings, msg("Questions to the judge: {count}.", count=self.rulings)),
            (self.sample_rows, self.about_the_sample()),
            (self.seconds, msg("Takes about {time}.", time=duration_text(self.seconds))),
            (self.download, msg("Downloading {size} comes on top.", size=size_text(self.download))),
        )
        return joined(*(sentence for amount, sentence in sentences if amount))


def estimate(
    spec: EvaluationSpec,
    evidence: Evidence,
    previews: Sequence[Preview],
    store: EvidenceStore,
    speed_tests: SpeedTests,
) -> EvaluationEstimate:
    """Adds up what the evidence lacks. `previews` has one for each of `spec.everyone`."""
    evaluation, left = evidence.evaluation, WorkLeft(spec, evidence, store, speed_tests)
    works, put_off = list[Work](), list[Work]()
    for variant, entry, preview in zip(evaluation.variants, spec.entries, previews, strict=False):
        (put_off if variant.is_put_off else works).append(left.of(variant, entry, preview))
    judging = left.of_judge(spec.judge, previews[-1]) if spec.judge else None
    works += [judging] if judging else []
    open_rows = all_rows = len(evaluation.cases)
    if evaluation.fewest_rows and any(work.rows is None for work in works):
        seconds = planned_s(spec) - evaluation.spent_s
        open_rows = rows_that_fit(works, seconds, evaluation.fewest_rows, all_rows)
    total = EvaluationEstimate(rows=all_rows)
    total.rest_s = sum(work.seconds(all_rows) for work in (*works, *put_off))
    for work in works:
        rows = work.rows or open_rows
        if not (work.to_teach or work.speed_test or work.answers(rows)):
            continue
        total.to_teach += work.to_teach
        total.speed_tests += work.speed_test
        total.download += work.download
        total.seconds += work.seconds(rows)
        total.answering_s += work.answering_s(rows)
        if work is judging:
            total.rulings = work.answers(rows)
            continue
        total.answers += 0 if work.answers_while_taught else work.answers(rows)
        if rows < (total.sample_rows or all_rows):
            total.sample_rows = rows
    return total
