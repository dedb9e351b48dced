"""The lengths to tune for: a preset's, a question set's, or those of someone's own chats."""

from collections.abc import Sequence
from os.path import commonprefix
from statistics import median
from typing import NamedTuple

from assistants.tokens import TEMPLATE_TOKENS, rough_tokens, usual_answer_tokens
from common.i18n import Message, joined, msg
from compare.speed.cells import successes
from compare.speed.grid import AXES
from history.records import Record
from scoring.case import Case

SHORTEST_PROMPT = 64  # Any chat template fits into this many tokens.
SHORTEST_ANSWER = 2  # A single token has no pace.
LEAST_OWN_TOKENS = 8  # Of a prompt, beyond what all prompts share.


class Lengths(NamedTuple):
    """The length of prompts and answers, and how many tokens begin every prompt alike."""

    input_tokens: int
    output_tokens: int
    shared_tokens: int = 0

    def describe(self) -> Message:
        lengths = msg(
            "Questions of {sent} tokens, and answers of {out}.",
            sent=self.input_tokens,
            out=self.output_tokens,
        )
        if not self.shared_tokens:
            return lengths
        shared = msg(
            "The first {count} tokens of all questions are the same.", count=self.shared_tokens
        )
        return joined(lengths, shared)


class NamedLengths(NamedTuple):
    name: Message
    lengths: Lengths


PRESETS = {
    "chat": NamedLengths(msg("Chat"), Lengths(256, 64)),
    "short": NamedLengths(msg("Short questions"), Lengths(96, 16)),
    "long": NamedLengths(msg("Long questions"), Lengths(1200, 32)),
}


def of_questions(cases: Sequence[Case], system_prompt: str) -> Lengths:
    """Estimates the usual lengths of these questions and their answers."""
    prompts = [f"{case.system_prompt or system_prompt}\n{case.transcript}" for case in cases]
    beginning = commonprefix(prompts) if len(prompts) > 1 else ""  # noqa: RUF071 (not paths)
    return _measurable(
        input_tokens=median(map(rough_tokens, prompts)),
        output_tokens=usual_answer_tokens(cases),
        shared_tokens=rough_tokens(beginning) - TEMPLATE_TOKENS,
    )


def of_chats(records: Sequence[Record]) -> Lengths | None:
    """Returns the median lengths of these replies, or None if none has token counts."""
    sent, written, shared = [], [], []
    for record in successes(records):
        if record.prompt_tokens and record.output_tokens:
            sent.append(record.prompt_tokens)
            written.append(record.output_tokens)
            # All but the newest question was sent before, in the conversation's earlier turns.
            shared.append(max(0, record.prompt_tokens - rough_tokens(record.prompt)))
    if not sent:
        return None
    return _measurable(median(sent), median(written), median(shared))


def _measurable(input_tokens: float, output_tokens: float, shared_tokens: float) -> Lengths:
    """Rounds the lengths, and brings them within what a speed test can send."""
    prompt = round(min(max(input_tokens, SHORTEST_PROMPT), AXES["input_tokens"].most))
    answer = round(min(max(output_tokens, SHORTEST_ANSWER), AXES["output_tokens"].most))
    shared = round(min(shared_tokens, prompt - TEMPLATE_TOKENS - LEAST_OWN_TOKENS))
    return Lengths(prompt, answer, shared)
