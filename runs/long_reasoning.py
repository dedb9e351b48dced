"""Getting an answer from a server whose model reasoned until the answer length ran out.

A local engine has its reasoning closed in time. A server can only be asked again.
"""

from collections.abc import Iterator
from typing import Any

from backends.contract import Backend, Request
from catalog.schema import Entry
from catalog.settings import Generation
from common.i18n import Message, msg
from history.records import Record

LONGER_ANSWER_TOKENS = 2048


def ran_out_reasoning(record: Record) -> bool:
    reasoned = bool(record.reasoning or record.reasoning_tokens)
    return reasoned and not record.text and record.finish_reason == "length"


def forget_reply(record: Record) -> None:
    """Empties the record for another try, in place, as whoever shows the reply holds it."""
    record.reasoning, record.finish_reason = "", None
    record.output_tokens = record.chunks = 0
    record.reasoning_tokens = record.cached_tokens = record.untimed_tokens = None
    record.first_token_at = record.first_answer_at = record.last_token_at = record.ended_at = None


def further_tries(
    backend: Backend, entry: Entry, request: Request
) -> Iterator[tuple[dict[str, Any], Message]]:
    """Yields the settings to change for each try, with its notice. Only defaults are changed."""
    settings = request.generation
    if backend.local or request.measuring or settings.ignore_eos or not request.may_rearrange:
        return
    switched_off = settings.model_copy(update={"thinking": False})
    if settings.thinking is None and "thinking" not in backend.ignored(entry, switched_off):
        notice = msg(
            "The model reasoned until the answer length ran out, so it was asked again with "
            "reasoning off. Raise the answer length to let it reason."
        )
        yield {"thinking": False}, notice
    if settings.max_new_tokens == Generation().max_new_tokens:
        notice = msg(
            "The model reasoned until the answer length ran out, so it was asked again with "
            "{count} tokens. Raise the answer length to spare that wait.",
            count=LONGER_ANSWER_TOKENS,
        )
        yield {"max_new_tokens": LONGER_ANSWER_TOKENS}, notice
