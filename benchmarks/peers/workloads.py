"""The workloads in which an engine may reuse what it has read: a conversation, and a sheet."""

from collections.abc import Callable
from pathlib import Path

from backends.contract import ChatMessage
from backends.prompts.exact_prompts import ExactPrompts
from backends.prompts.prompter import Prompter, read_tokenizer
from benchmarks.peers.serving import Timed
from weights.checkpoint import Checkpoint

LONG_PROMPT, FOLLOW_UP, SHEET = "first token of 1,000, s", "its follow-up, s", "rows a minute"
ROWS, SHARED_TOKENS, ROW_TOKENS, ANSWER_TOKENS = 16, 400, 60, 5

# Has each prompt answered with that many tokens, as many at once as suits the engine.
Ask = Callable[[list[list[ChatMessage]], int], list[Timed]]


def prompter_for(folder: str) -> Prompter:
    checkpoint = Checkpoint(Path(folder))
    return Prompter(checkpoint, read_tokenizer(checkpoint))


class Workloads:
    """Each round's number gives prompts of its own, which are the same for every engine."""

    def __init__(self, prompter: Prompter) -> None:
        self._long, self._shared, self._rows = (ExactPrompts(prompter, seed) for seed in (1, 2, 3))

    def conversation(self, ask: Ask, number: int) -> dict[str, float]:
        """Returns the waits for the first token of a long prompt, and of the question after it."""
        opening = self._long.make(1000, number)
        later: list[ChatMessage] = [
            {"role": "assistant", "content": "I see."},
            {"role": "user", "content": "And what comes after that, in a few words?"},
        ]
        [first], [second] = ask([opening], ANSWER_TOKENS), ask([opening + later], ANSWER_TOKENS)
        return {LONG_PROMPT: first.wait, FOLLOW_UP: second.wait}

    def sheet(self, ask: Ask, number: int) -> dict[str, float]:
        """Returns the rows a minute, for short questions after one long system prompt."""
        text = self._shared.make(SHARED_TOKENS, number)[-1]["content"]
        shared: ChatMessage = {"role": "system", "content": text}
        rows = (self._rows.make(ROW_TOKENS, number * ROWS + row) for row in range(ROWS))
        answers = ask([[shared, *row] for row in rows], ANSWER_TOKENS)
        seconds = max(one.last for one in answers) - min(one.submitted for one in answers)
        return {SHEET: 60 * ROWS / seconds}
