"""A conversation as JSON or plain text."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import groupby
from typing import NamedTuple

from catalog.fields import FIELDS, label_of, value_text
from catalog.settings import Generation
from common.i18n import tr
from compare import wording
from compare.chat.turns import turns_from
from compare.record_fields import iso_time, record_fields
from compare.votes.casting import is_whole
from compare.votes.rated import system_prompt_of
from files.attachments import split_system_prompt
from files.json_export import as_json
from history.conversations import StoredConversation
from history.records import Record
from runs.passages import passages_in

ALWAYS_NAMED = ("temperature", "top_p", "max_new_tokens")  # Even at their defaults.


class SentDocument(NamedTuple):
    """The files that a reply was asked with, and the one text that its model got for them."""

    names: tuple[str, ...]
    text: str


def conversation_json(stored: StoredConversation, records: Iterable[Record]) -> bytes:
    """Writes the conversation, with all that is stored of each reply, and its documents."""
    records = list(records)
    times = {"created_at": iso_time(stored.created_at), "updated_at": iso_time(stored.updated_at)}
    documents = [document._asdict() for document in _documents_in(records)]
    replies = [
        record_fields(record) | {"system_prompt": _instructions_of(record)} for record in records
    ]
    return as_json(asdict(stored) | times | {"documents": documents, "replies": replies})


def conversation_text(stored: StoredConversation, records: Iterable[Record]) -> bytes:
    """Writes the conversation as plain text, so that no viewer acts on what a model wrote.

    A column's system prompt is given wherever it changes. Documents are long, and come last.
    """
    records = list(records)
    column_numbers = _column_numbers(stored, records)
    turns = turns_from(stored, records, blind={})
    ids_in_use = {reply.record.id for turn in turns for reply in turn.replies.values()}
    titles = {
        document: _document_title(number, document.names)
        for number, document in enumerate(_documents_in(records), 1)
    }
    system_prompts = dict.fromkeys(column_numbers, stored.system_prompt or "")  # As last given.
    paragraphs = [f"{stored.title}\n{iso_time(stored.created_at)}"]
    if stored.system_prompt:
        paragraphs.append(f"== {tr('System prompt')} ==\n{stored.system_prompt}")
    for _, records_of_turn in groupby(records, key=lambda record: record.turn):
        replies = list(records_of_turn)
        paragraphs.append(f"== {tr('You')} ==\n{replies[0].prompt}")
        for reply in replies:
            heading, *lines = _reply_lines(reply)
            if reply.column_id:  # A blind turn's replies have none until their names are shown.
                number = column_numbers[reply.column_id]
                lines.append(_column_line(reply, number, is_in_use=reply.id in ids_in_use))
                instructions = _instructions_of(reply)
                if instructions.strip() != system_prompts[reply.column_id].strip():
                    system_prompts[reply.column_id] = instructions
                    lines.insert(0, f"[{tr('System prompt')}]\n{instructions or tr('not set')}\n")
            passages = passages_in(reply.messages) or ()
            lines += dict.fromkeys(f"[{passage.place}]" for passage in passages)
            if _document_of(reply) in titles:
                lines.append(f"[{titles[_document_of(reply)]}]")
            paragraphs.append("\n".join([heading, *lines]))
    paragraphs += [f"== {title} ==\n{document.text}" for document, title in titles.items()]
    return ("\n\n".join(paragraphs) + "\n").encode()


def _instructions_of(record: Record) -> str:
    """Returns the system prompt that a reply was asked with, without the documents in it."""
    return split_system_prompt(system_prompt_of(record))[1]


def _document_of(record: Record) -> SentDocument:
    text, _ = split_system_prompt(system_prompt_of(record))
    return SentDocument(tuple(record.documents), text)


def _documents_in(records: list[Record]) -> list[SentDocument]:
    """Lists each document that was sent, once, even if it has been removed since."""
    return [document for document in dict.fromkeys(map(_document_of, records)) if document.text]


def _document_title(number: int, names: Sequence[str]) -> str:
    if not names:  # An earlier release kept only the name of what was still attached.
        return tr("Attachment {number}", number=number)
    return tr("Attachment {number}: {names}", number=number, names=", ".join(names))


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
