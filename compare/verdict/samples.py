"""The sample of the scored rows that a slow prompted model gets, where others are taught.

It follows from the model's stored answers alone: their pace on the first rows decides how many
more fit into the time. So a run can stop and go on.
"""

from collections.abc import Sequence

from assistants.held_out import in_sample_order
from compare.metrics import rows_a_minute
from compare.verdict.scorecards import Scorecard
from history.answers import Answer
from scoring.case import Case

FIRST_ROWS = 100
MINUTES = 5  # For each model, under all its wordings.


def rows_in_time(rows_each_minute: float, rows: int) -> int:
    """Returns how many of the rows a model gets at that pace."""
    return min(rows, max(FIRST_ROWS, int(MINUTES * rows_each_minute)))


def sample_for(
    cases: Sequence[Case], answers: Sequence[Answer | None], repeats: int
) -> frozenset[int] | None:
    """Returns the indexes of the rows to ask, or None for all of them.

    `answers` are in the order of `TaskPrompts`.
    """
    if len(cases) <= FIRST_ROWS or all(answers):
        return None
    order = in_sample_order(cases)
    first_rows = frozenset(order[:FIRST_ROWS])
    first_answers = [
        answer
        for index, answer in enumerate(answers)
        if row_of(index, len(cases), repeats) in first_rows
    ]
    if not all(first_answers):
        return first_rows
    answers_a_minute = rows_a_minute(answer.record for answer in first_answers if answer) or 0
    count = rows_in_time(answers_a_minute * len(cases) / len(answers), len(cases))
    return frozenset(order[:count]) if count < len(cases) else None


def row_of(prompt_index: int, rows: int, repeats: int) -> int:
    """Returns the index of the row that one of a task's prompts asks."""
    return prompt_index // repeats % rows


def sampled(cards: list[Scorecard]) -> list[Scorecard]:
    """Returns one variant's scorecards with its sample, outside which no answer counts."""
    cases, repeats = cards[0].cases, cards[0].prompts.task.repeats
    sample = sample_for(cases, [answer for card in cards for answer in card.answers], repeats)
    if sample is None:
        return cards

    def within_sample(card: Scorecard) -> Scorecard:
        answers = [
            answer if row_of(index, len(cases), repeats) in sample else None
            for index, answer in enumerate(card.answers)
        ]
        return Scorecard.of(card.variant, card.prompts, answers, sample)

    return list(map(within_sample, cards))
