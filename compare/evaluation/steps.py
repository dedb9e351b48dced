"""The steps of an evaluation, in the order in which its run takes them."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from compare.evaluation.spec import EvaluationSpec
from compare.evaluation.store import Evaluation
from compare.verdict.search import Measurement
from compare.verdict.verdict import Verdict


def steps(
    spec: EvaluationSpec, evaluation: Evaluation, current_verdict: Callable[[], Verdict]
) -> Iterator[Measurement]:
    """Yields each step once the one before it has been taken, as its result may decide the next."""
    if spec.search:
        for variant in evaluation.variants:
            yield Measurement(variant)  # Their sizes decide the order of the search.
        yield from _retries(current_verdict())
        yield from _search_steps(spec, current_verdict)
    else:
        for variant in evaluation.variants:
            yield Measurement(variant, speed=True, answers=True)
    if evaluation.judge:
        yield Measurement(evaluation.judge, answers=True)


def _search_steps(
    spec: EvaluationSpec, current_verdict: Callable[[], Verdict]
) -> Iterator[Measurement]:
    """Yields what the search lacks, until it lacks nothing."""
    taken = set()
    while step := _next_of_search(spec, current_verdict()):
        key = step.variant.id, step.variant.speed_key, step.speed, step.may_stop_early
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
