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
    """Yields the steps of `write(tokens, limit)`, and ends a reasoning that goes on too long.

    Once only the answer's room is left, it closes the reasoning and has `write` go on from there.
    """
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
        else:  # The reply needed no cut.
            return
    yield ReasoningCut(limit - left)
    yield Step(step.at, 0, CLOSING)
    reasoning, tag = (
        prompter.tokenizer.encode(text, add_special_tokens=False).ids for text in (written, CLOSING)
    )
    # The tag takes the place of the reasoning's last tokens, as the context may have no more room.
    kept = reasoning[: limit - left - len(tag)]
    with closing(write(prompt.ids + kept + tag, left)) as steps:
        yield from (step for step in steps if isinstance(step, Step))


def _is_reasoning(text: str) -> bool:
    return text.lstrip().startswith(OPEN) and CLOSE not in text
