"""`abreast ask`."""

from typing import Annotated, Any

import typer

from catalog.overrides import parse_assignments
from cli import terminal
from cli.tasks import DocumentOption, read_documents
from cli.terminal import CatalogOption, JsonOption, ModelsOption, SetOption
from common.i18n import tr
from common.jobs import POLL_S
from compare import metrics, wording
from compare.chat.columns import Column
from compare.chat.turns import Reply
from history.records import Record
from runs.passages import passages_as_json, passages_in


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
    documents = read_documents(document)
    with terminal.workspace_for(catalog) as workspace:
        conversation = workspace.new_conversation([Column(model, overrides) for model in models])
        conversation.documents = list(documents)
        turn = conversation.ask(prompt, workspace.catalog_with_assistants(), together)
        replies = list(turn.replies.values())
        terminal.on_interrupt(conversation.stop)
        for reply in replies:
            _follow(reply, replies, as_json)
    records = [reply.record for reply in replies]
    if as_json:
        terminal.show_json([_json_fields(record) for record in records])
    if any(record.error for record in records):
        raise typer.Exit(terminal.MODEL_FAILED)
    if any(record.finish_reason == "cancelled" for record in records):
        raise typer.Exit(terminal.INTERRUPTED)


def _follow(reply: Reply, replies: list[Reply], as_json: bool) -> None:
    """Waits for a reply to end, and prints it as it is written unless JSON is to follow."""
    record = reply.record
    # Reversed, so that a model that is asked twice shows the progress of its earlier reply.
    jobs = {
        other.record.model: other.job for other in reversed(replies) if other.job and other.running
    }
    terminal.watch(jobs, until=lambda: not reply.running or (record.text and not as_json))
    failed_without_text = record.error and not record.text
    if not as_json and not failed_without_text:
        _print_as_it_is_written(reply)
    for remark in wording.remarks(record):
        terminal.note(f"{record.model}: {remark}")
    if not as_json and (passages := passages_in(record.messages)):
        places = dict.fromkeys(str(passage.place) for passage in passages)
        terminal.note(f"{record.model}: {tr('Passages')}: {'; '.join(places)}")
    if record.error:
        terminal.note(f"{record.model}: {record.error}")


def _print_as_it_is_written(reply: Reply) -> None:
    record = reply.record
    terminal.show(f"== {record.label} ({wording.ran_on(record)}) ==")
    if record.reasoning:
        terminal.note(f"[{tr('Reasoning')}] {record.reasoning}\n")
    printed = 0
    while reply.job and not reply.job.wait(POLL_S):
        new_text = record.text[printed:]
        terminal.show(new_text, end="")
        printed += len(new_text)
    terminal.show(record.text[printed:])
    terminal.show(f"-- {wording.facts_line(record)}\n")


def _json_fields(record: Record) -> dict[str, Any]:
    """Returns a reply as --json prints it. docs/command.md promises these fields."""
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
        "passages": passages_as_json(record.messages),
        "confidence": record.confidence,
        "check_this": str(record.check_this) if record.check_this else None,
        "ignored": record.ignored,
        "notices": [str(notice) for notice in record.notices],
        "error": str(record.error) if record.error else None,
    }
