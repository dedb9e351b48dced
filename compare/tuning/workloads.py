"""The lengths to tune for: a preset's, a question set's, or those of someone's own chats."""

from collections.abc import Sequence
from os.path import commonprefix
from statistics import median
from typing import NamedTuple

from common.i18n import Message, joined, msg
from compare.speed.cells import successes
from compare.speed.grid import AXES
from compare.verdict.needs import TEMPLATE_TOKENS, rough_tokens, usual_answer_tokens
from history.records import Record
from scoring.case import Case

LEAST_OWN_TOKENS = 8  # Of a prompt, beyond what all share.


class Lengths(NamedTuple):
    input_tokens: int
    output_tokens: int
    shared_tokens: int = 0

    def describe(self) -> Message:
        sent, out, shared = self
        said = msg("Prompts of {sent} tokens, and answers of {out}.", sent=sent, out=out)
        alike = msg("The first {count} are the same in every prompt.", count=shared)
        return joined(said, alike) if shared else said


PRESETS = {
    "chat": (msg("Chat"), Lengths(256, 64)),
    "short": (msg("Short questions"), Lengths(96, 16)),
    "long": (msg("Long prompts"), Lengths(1200, 32)),
}


def of_questions(cases: Sequence[Case], system_prompt: str) -> Lengths:
    prompts = [f"{case.system_prompt or system_prompt}\n{case.transcript}" for case in cases]
    alike = commonprefix(prompts) if prompts[1:] else ""  # noqa: RUF071 (they are no paths)
    shared = rough_tokens(alike) - TEMPLATE_TOKENS
    return _usable(median(map(rough_tokens, prompts)), usual_answer_tokens(cases), shared)


def of_chats(records: Sequence[Record]) -> Lengths | None:
    """What a prompt shares is its earlier turns. None where no reply has counts."""
    if not (counted := [r for r in successes(records) if r.prompt_tokens and r.output_tokens]):
        return None
    sent = [(record.prompt_tokens or 0, record) for record in counted]
    shared = (max(0, size - rough_tokens(one.prompt)) for size, one in sent)
    written = (record.output_tokens or 0 for record in counted)
    return _usable(median(size for size, _ in sent), median(written), median(shared))


def _usable(sent: float, written: float, shared: float) -> Lengths:
    prompt = round(min(max(sent, 64), AXES["input_tokens"].most))  # Any template fits into 64.
    answer = round(min(max(written, 2), AXES["output_tokens"].most))
    return Lengths(prompt, answer, round(min(shared, prompt - TEMPLATE_TOKENS - LEAST_OWN_TOKENS)))
