"""Completing a task with the instructions and the examples that its sheet gives."""

import heapq
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from assistants import instructions
from assistants.proposal.context import Context
from assistants.proposal.examples import Example, examples_for
from assistants.proposal.outline import Outline
from assistants.proposal.same_rows import SameRows
from assistants.task import Task
from assistants.tokens import cautious_tokens
from catalog.schema import Entry
from common.errors import UserError
from scoring.case import Case, transcript_of

GENERAL_SYSTEM_PROMPT = "You are a helpful assistant."  # The shipped catalogue's. It names no job.
# The most that usual chat templates add to a prompt, and to each example's two turns.
TOKENS_AROUND_A_PROMPT, TOKENS_AROUND_AN_EXAMPLE = 48, 14
LONGEST_ROWS_COUNTED = 20
SPARE_FOR_ROWS = 1.25  # The next sheet may have a longer row than this one.
SPARE_FOR_ANSWERS = 2  # A model may write more than the longest expected answer.


def has_own_prompt(entry: Entry) -> bool:
    """Returns whether a model has a prompt that a task's instructions would replace."""
    has_own_system_prompt = entry.system_prompt not in ("", GENERAL_SYSTEM_PROMPT)
    return has_own_system_prompt or bool(entry.examples or entry.question_format)


def has_prompts_already(entries: Sequence[Entry], cases: Sequence[Case]) -> bool:
    """Returns whether a model or a row has instructions of its own, so that none are proposed."""
    return any(map(has_own_prompt, entries)) or any(case.system_prompt for case in cases)


def with_examples_that_fit(
    task: Task, outline: Outline, cases: Sequence[Case], contexts: Sequence[Context]
) -> Task:
    """Gives the task as many examples as every context holds beside the longest row.

    A context that would not hold that row with the instructions alone is raised. Documents need
    the room more, so a task that has some stays as it is.
    """
    if task.documents or not contexts or outline.kind not in ("labels", "fields"):
        return task
    return _with_examples(task, outline, SameRows(cases), tuple(dict.fromkeys(contexts)))


@lru_cache(maxsize=4)  # A page asks at each redraw.
def _with_examples(
    task: Task, outline: Outline, sheet: SameRows, contexts: tuple[Context, ...]
) -> Task:
    offered = examples_for(outline, sheet.cases)
    budgets = [_Budget(context, task, sheet.cases, offered) for context in contexts]
    raised_to = max(task.context_length or 0, *(budget.size_needed for budget in budgets))
    tokens_left = [budget.left_at(raised_to) for budget in budgets]
    examples = []
    for place, example in enumerate(offered):
        after = [left - one.examples[place] for left, one in zip(tokens_left, budgets, strict=True)]
        if min(after) >= 0:
            examples.append(example)
            tokens_left = after
    # A model leans towards the last answers that it saw, so those are the commonest.
    return replace(task, examples=tuple(reversed(examples)), context_length=raised_to or None)


class _Budget:
    """What the parts of a prompt take of one model's context, in tokens."""

    def __init__(
        self, context: Context, task: Task, cases: Sequence[Case], examples: Sequence[Example]
    ) -> None:
        wordings = [wording.instructions for wording in task.wordings] or [""]
        rows = _longest([_all_text_of(case, wordings) for case in cases])
        answers = _longest([case.expected or "" for case in cases])
        as_sent = {question: question for question, _ in examples}
        as_sent |= {
            row.prompt: _all_text_of(row, wordings) for row in cases if row.prompt in as_sent
        }
        pairs = [f"{as_sent[question]}\n{answer}" for question, answer in examples]
        # All are counted in one call, as each call reads the tokenizer.
        texts = [*wordings, *rows, *answers, *pairs]
        tokens = dict(zip(texts, context.tokens(texts), strict=True))

        def most_in(some: Sequence[str]) -> int:
            return max((tokens[text] for text in some), default=0)

        self._context = context
        self._answer = SPARE_FOR_ANSWERS * most_in(answers)
        self._without_examples = (
            TOKENS_AROUND_A_PROMPT + most_in(wordings) + round(SPARE_FOR_ROWS * most_in(rows))
        )
        self.examples = [tokens[pair] + TOKENS_AROUND_AN_EXAMPLE for pair in pairs]

    @property
    def size_needed(self) -> int:
        return self._context.size_for(self._without_examples, self._answer)

    def left_at(self, raised_to: int) -> int:
        """Returns what is left for examples, where the task raises the context to that size."""
        return self._context.room(self._answer, raised_to) - self._without_examples


def _all_text_of(case: Case, wordings: Sequence[str]) -> str:
    """Returns what is sent for a row, under the wording that makes most of it."""
    templates = [instructions.split(wording).template for wording in wordings]
    try:
        asked = max((instructions.filled(one, case) for one in templates), key=len)
    except UserError:  # It names a column that is not there, which `require_usable` tells.
        asked = case.prompt
    return (case.system_prompt or "") + transcript_of(case.earlier_turns, asked)


def _longest(texts: Sequence[str]) -> list[str]:
    return heapq.nlargest(LONGEST_ROWS_COUNTED, dict.fromkeys(texts), key=cautious_tokens)
