"""A conversation as JSON or plain text."""

from collections.abc import Iterable
from dataclasses import asdict
from itertools import groupby

from catalog.fields import FIELDS, label_of, value_text
from catalog.settings import Generation
from common.i18n import tr
from compare import wording
from compare.chat.turns import turns_from
from compare.record_fields import iso_time, record_fields
from compare.votes.casting import is_whole
from files.json_export import as_json
from history.conversations import StoredConversation
from history.records import Record

ALWAYS_NAMED = ("temperature", "top_p", "max_new_tokens")  # Even at their defaults.


def conversation_json(stored: StoredConversation, records: Iterable[Record]) -> bytes:
    """Writes the conversation, with all that is stored of each reply."""
    times = {"created_at": iso_time(stored.created_at), "updated_at": iso_time(stored.updated_at)}
    replies = [record_fields(record) for record in records]
    return as_json(asdict(stored) | times | {"replies": replies})


def conversation_text(stored: StoredConversation, records: Iterable[Record]) -> bytes:
    """Writes the conversation as plain text, so that no viewer acts on what a model wrote."""
    records = list(records)
    column_numbers = _column_numbers(stored, records)
    turns = turns_from(stored, records, blind={})
    ids_in_use = {reply.record.id for turn in turns for reply in turn.replies.values()}
    paragraphs = [f"{stored.title}\n{iso_time(stored.created_at)}"]
    if stored.system_prompt:
        paragraphs.append(f"== {tr('System prompt')} ==\n{stored.system_prompt}")
    for _, records_of_turn in groupby(records, key=lambda record: record.turn):
        replies = list(records_of_turn)
        paragraphs.append(f"== {tr('You')} ==\n{replies[0].prompt}")
        for reply in replies:
            lines = _reply_lines(reply)
            if reply.column_id:  # A blind turn's replies have none until their names are shown.
                number = column_numbers[reply.column_id]
                lines.append(_column_line(reply, number, is_in_use=reply.id in ids_in_use))
            paragraphs.append("\n".join(lines))
    return ("\n\n".join(paragraphs) + "\n").encode()


def _column_numbers(stored: StoredConversation, records: list[Record]) -> dict[str, int]:
    """Numbers the columns from 1, by id. Those that were removed come last."""
    column_ids = [column["id"] for column in stored.columns]
    column_ids += [record.column_id for record in records if record.column_id]
    return {column_id: number for number, column_id in enumerate(dict.fromkeys(column_ids), 1)}


def _reply_lines(reply: Record) -> list[str]:
    lines = [f"== {reply.label} ({wording.ran_on(reply)}) =="]
    if reply.reasoning:
        lines.append(f"[{tr('Reasoning')}]\n{reply.reasoning}\n")
    if reply.text:
        lines.append(reply.text)
    if reply.error:
        lines.append(str(reply.error))
    lines.append(f"-- {wording.facts_line(reply)}")
    return lines


def _column_line(reply: Record, column_number: int, is_in_use: bool) -> str:
    """Names a reply's column and the settings that shaped it, and says if it was set aside."""
    parts = [tr("Column {number}", number=column_number)]
    for setting in ("precision", *Generation.model_fields):
        if setting not in reply.settings or setting in reply.ignored:
            continue
        value = reply.settings[setting]
        if setting in ALWAYS_NAMED or value not in (FIELDS[setting].default, []):
            parts.append(f"{label_of(setting)} = {value_text(setting, value)}")
    if not is_in_use and is_whole(reply):
        parts.append(tr("replaced by a retry"))
    elif not is_in_use:
        parts.append(tr("not used, as it is not whole"))
    return f"[{' · '.join(parts)}]"
