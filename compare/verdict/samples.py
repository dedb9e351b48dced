"""The sample of the scored rows that a model gets, where there is no time for all of them.

Every model takes its rows from the start of one shuffled order, so a smaller sample is a part of
each larger one. How many it has follows from what is stored, so a run can stop and go on.
"""

from collections.abc import Sequence

from assistants.held_out import in_sample_order
from compare.evaluation.store import Evaluation
from history.answers import Answer
from history.evaluations import EvaluatedVariant
from scoring.case import Case

# No sample is smaller, and these rows show a model's pace. With fewer, a score says too little.
FIRST_ROWS = 30


def may_get_a_sample(evaluation: Evaluation, variant: EvaluatedVariant) -> bool:
    """A taught model is quick enough for all the rows, unless a chat model writes some fields."""
    is_quick = variant.is_taught and not variant.settings.get("for_other_fields")
    return (
        len(evaluation.cases) > (evaluation.fewest_rows or len(evaluation.cases)) and not is_quick
    )


def first_rows_of(cases: Sequence[Case]) -> list[int]:
    return in_sample_order(cases)[:FIRST_ROWS]


def sample_for(
    evaluation: Evaluation, variant: EvaluatedVariant, answers: Sequence[Answer | None]
) -> list[int] | None:
    """Returns the indexes of the variant's rows in the order to ask them, or None for all rows.

    They are as many as a run has decided, or as it has answered without a gap if those are more.
    `answers` are in the order of `TaskPrompts`.
    """
    if not (evaluation.fewest_rows and may_get_a_sample(evaluation, variant)):
        return None
    rows, repeats = len(evaluation.cases), evaluation.task_of(variant).repeats
    order = in_sample_order(evaluation.cases)
    lacking = {row_of(index, rows, repeats) for index, answer in enumerate(answers) if not answer}
    answered = next((place for place, row in enumerate(order) if row in lacking), rows)
    size = max(evaluation.fewest_rows, evaluation.sample_rows.get(variant.id, 0), answered)
    return order[:size] if size < rows else None


def row_of(prompt_index: int, rows: int, repeats: int) -> int:
    """Returns the index of the row that one of a task's prompts asks."""
    return prompt_index // repeats % rows


def prompts_of(asked: Sequence[int], rows: int, repeats: int, wordings: int) -> list[int]:
    """Returns the indexes of the prompts for the `asked` rows, wording by wording.

    Each row is asked once before any is repeated. Only those first answers tell a sheet's pace, as
    an engine may remember a prompt that it has read.
    """
    indexes = []
    for wording in range(wordings):
        firsts = [(wording * rows + row) * repeats for row in asked]
        indexes += firsts
        indexes += [first + repeat for first in firsts for repeat in range(1, repeats)]
    return indexes
