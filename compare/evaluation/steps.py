"""The steps of an evaluation, in the order in which its run takes them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.store import Evaluation
from compare.verdict.search import Measurement
from compare.verdict.verdict import Verdict
from history.evaluations import EvaluatedVariant


def steps(
    spec: EvaluationSpec,
    evaluation: Evaluation,
    current_verdict: Callable[[], Verdict],
    is_out_of_time: Callable[[], bool],
) -> Iterator[Measurement]:
    """Yields each step once the one before it has been taken, as its result may decide the next."""
    if spec.search or spec.minutes:
        for variant in evaluation.variants:
            yield Measurement(variant)  # Their sizes decide the order.
    if spec.minutes:
        for variant in quickest_first(evaluation.variants):
            if not (variant.problem or variant.is_put_off):
                yield Measurement(variant, speed=True, answers=True)
    elif spec.search:
        yield from _retries(current_verdict())
    else:
        for variant in evaluation.variants:
            yield Measurement(variant, speed=True, answers=True)
    if spec.search:
        yield from _while_there_is_time(_search_steps(spec, current_verdict), is_out_of_time)
    if evaluation.judge:
        yield Measurement(evaluation.judge, answers=True)


def quickest_first(variants: Sequence[EvaluatedVariant]) -> list[EvaluatedVariant]:
    """Sorts an encoder first, then the prompted models, and then the chat models to be taught.

    Each group goes by size. The last one gets what time the others leave.
    """

    def place(variant: EvaluatedVariant) -> tuple[bool, bool, bool, int]:
        comes_last = is_taught_beside_prompted(variant, variants)
        return comes_last, not variant.is_taught, not variant.local, variant.parameters

    return sorted(variants, key=place)


def is_taught_beside_prompted(
    variant: EvaluatedVariant, variants: Sequence[EvaluatedVariant]
) -> bool:
    """Returns whether it is the taught variant of a chat model that is also prompted."""
    prompted = (other.model for other in variants if not other.is_taught)
    return variant.is_taught and variant.model in prompted


def _while_there_is_time(
    planned: Iterator[Measurement], is_out_of_time: Callable[[], bool]
) -> Iterator[Measurement]:
    """Starts on no further variant once the time is up. The first is tried all the same."""
    last = None
    for step in planned:
        if last and step.variant.id != last.variant.id and is_out_of_time():
            return
        yield (last := step)


def _search_steps(
    spec: EvaluationSpec, current_verdict: Callable[[], Verdict]
) -> Iterator[Measurement]:
    """Yields what the search lacks, until it lacks nothing."""
    taken = set()
    while step := _next_of_search(spec, current_verdict()):
        key = step.variant.id, step.variant.speed_key, step.speed, step.pace, step.may_stop_early
        yield replace(step, was_in_vain=key in taken)
        taken.add(key)


def _next_of_search(spec: EvaluationSpec, verdict: Verdict) -> Measurement | None:
    search = verdict.search
    assert search
    if search.next is None and (spec.in_full or spec.judge):  # A judge needs all the answers.
        return search.rest()
    return search.next


def _retries(verdict: Verdict) -> list[Measurement]:
    """Returns the steps that redo an earlier run's failures, which a search would take as final."""
    retries = []
    for assessment in verdict.assessments:
        variant, card = assessment.variant, assessment.card
        if variant.is_alternative or variant.problem:
            continue
        if assessment.speed and assessment.speed.cell.errors:
            retries.append(Measurement(variant, speed=True))
        if card.is_complete and card.still_to_ask:
            retries.append(Measurement(variant, answers=True))
    # A step covers all of a variant's wordings, and each wording has an assessment.
    return [step for index, step in enumerate(retries) if step not in retries[:index]]
