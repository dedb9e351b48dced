"""`abreast ask`."""

from typing import Annotated, Any

import typer

from assistants.room import pages_left_out
from catalog.overrides import parse_assignments
from cli import terminal
from cli.tasks import DocumentOption
from cli.terminal import CatalogOption, JsonOption, ModelsOption, SetOption
from common.i18n import tr
from common.jobs import POLL_S
from compare import metrics, wording
from compare.chat.columns import Column
from compare.chat.turns import Reply
from files.documents import read_document_file
from history.records import Record


def ask(
    prompt: Annotated[str, typer.Argument(help="The question.")],
    models: ModelsOption,
    assignments: SetOption = None,
    together: Annotated[
        bool, typer.Option("--together", help="Answer at once, not in turn. Timings suffer.")
    ] = False,
    document: DocumentOption = None,
    as_json: JsonOption = False,
    catalog: CatalogOption = None,
) -> None:
    """Put one question to one or more models."""
    overrides = parse_assignments(assignments or [])
    attached = read_document_file(document) if document else None
    if attached and (unseen := pages_left_out(attached)):
        terminal.note(unseen)
    with terminal.workspace_for(catalog) as workspace:
        conversation = workspace.new_conversation([Column(model, overrides) for model in models])
        conversation.document = attached
        replies = list(conversation.ask(prompt, workspace.catalog(), together).replies.values())
        terminal.on_interrupt(conversation.stop)
        for reply in replies:
            _follow(reply, replies, quiet=as_json)
    records = [reply.record for reply in replies]
    if as_json:
        terminal.show_json([_fields(record) for record in records])
    if any(record.error for record in records):
        raise typer.Exit(terminal.MODEL_FAILED)
    if any(record.finish_reason == "cancelled" for record in records):
        raise typer.Exit(terminal.INTERRUPTED)


def _follow(reply: Reply, replies: list[Reply], quiet: bool) -> None:
    record, shown = reply.record, 0
    jobs = {r.record.model: r.job for r in reversed(replies) if r.job and r.running}
    terminal.watch(jobs, until=lambda: not reply.running or (record.text and not quiet))
    if not quiet and not (record.error and not record.text):
        terminal.show(f"== {record.label} ({wording.ran_on(record)}) ==")
        if record.reasoning:
            terminal.note(f"[{tr('Reasoning')}] {record.reasoning}\n")
        while reply.job and not reply.job.wait(POLL_S):
            new = record.text[shown:]
            terminal.show(new, end="")
            shown += len(new)
        terminal.show(record.text[shown:])
        terminal.show(f"-- {' · '.join(fact.text for fact in wording.facts(record))}\n")
    for remark in (*wording.remarks(record), *filter(None, [record.error])):
        terminal.note(f"{record.model}: {remark}")


def _fields(record: Record) -> dict[str, Any]:
    return {
        "model": record.model,
        "backend": record.backend,
        "precision": record.precision,
        "text": record.text,
        "reasoning": record.reasoning,
        "finish_reason": record.finish_reason,
        "prompt_tokens": record.prompt_tokens,
        "cached_tokens": record.cached_tokens,
        "output_tokens": record.output_tokens,
        "reasoning_tokens": record.reasoning_tokens,
        **metrics.of(record),
        "load_s": record.load_s,
        "contended": record.contended,
        "seed": record.seed,
        "sent_prompt": record.sent_prompt,
        "ignored": record.ignored,
        "notices": [str(notice) for notice in record.notices],
        "error": str(record.error) if record.error else None,
    }
