"""Ending a reasoning that would use up the answer length, so that there is always an answer."""

from collections.abc import Callable
from contextlib import closing

from backends.events import CLOSE, OPEN, ReasoningCut
from backends.prompts.prompter import EncodedPrompt, Prompter
from backends.worker.steps import Step, Steps

ANSWER_ROOM = 256  # Tokens that are kept for the answer, or else half of the answer length.
SHORTEST_SPLIT = 64  # A shorter answer length holds neither a reasoning nor an answer.
CLOSING = f"\n{CLOSE}\n\n"


def leaving_room_to_answer(
    write: Callable[[list[int], int], Steps], prompter: Prompter, prompt: EncodedPrompt, limit: int
) -> Steps:
    """Yields what `write` does, and closes any reasoning once only the answer's room is left."""
    room = min(ANSWER_ROOM, limit // 2) if limit >= SHORTEST_SPLIT else 0
    opening = OPEN if prompt.text.rstrip().endswith(OPEN) else ""  # Some templates write it.
    written, left = "", limit
    with closing(write(prompt.ids, limit)) as steps:
        for step in steps:
            yield step
            if isinstance(step, Step):
                written, left = written + step.text, left - step.tokens
                if left <= room and _is_reasoning(opening + written):
                    break
        else:
            return
    yield ReasoningCut(limit - left)
    yield Step(step.at, 0, CLOSING)
    reasoning, tag = (
        prompter.tokenizer.encode(text, add_special_tokens=False).ids for text in (written, CLOSING)
    )
    kept = reasoning[: limit - left - len(tag)]  # The context may hold no more than `limit`.
    with closing(write(prompt.ids + kept + tag, left)) as steps:
        yield from (step for step in steps if isinstance(step, Step))


def _is_reasoning(text: str) -> bool:
    return text.lstrip().startswith(OPEN) and CLOSE not in text
