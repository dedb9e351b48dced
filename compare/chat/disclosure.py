"""What an export may show of a conversation whose blind turns have not been voted on yet."""

from collections.abc import Sequence
from dataclasses import replace

from common.i18n import tr
from compare.chat.turns import Turn
from history.records import Record


def disclosed(turns: Sequence[Turn], records: Sequence[Record]) -> list[Record]:
    """Returns the records as an export may show them, with no hint of names that are hidden."""
    hidden_turns = {number: turn for number, turn in enumerate(turns) if turn.names_hidden}
    first_hidden = min(hidden_turns, default=len(turns))
    shown = [
        record if (record.turn or 0) < first_hidden else _without_earlier_turns(record)
        for record in records
        if record.turn not in hidden_turns
    ]
    for number, turn in hidden_turns.items():
        shown += _anonymous_records(turn, number)
    return sorted(shown, key=lambda record: record.turn or 0)


def _without_earlier_turns(record: Record) -> Record:
    """Drops what the model was sent, as its own earlier answers would name a blind turn's."""
    system = [message for message in record.messages if message["role"] == "system"]
    return replace(record, sent_prompt="", messages=system)


def _anonymous_records(turn: Turn, number: int) -> list[Record]:
    """Returns records for a blind turn that hold each answer's letter and text, and no more."""
    asked_at = min(reply.record.created_at for reply in turn.replies.values())
    shown_on_the_page = turn.to_vote_on()
    return [
        Record(
            model="",
            label=tr("Answer {letter}", letter=letter),
            backend=tr("hidden until the vote"),
            id=f"{number}{letter}",
            created_at=asked_at,
            conversation_id=reply.record.conversation_id,
            turn=number,
            prompt=turn.prompt,
            text=reply.record.text if reply.record in shown_on_the_page else "",
            output_tokens=None,
        )
        for letter, reply in turn.by_side().values()
    ]
