"""The options that give a task, for `abreast eval` and `abreast fill`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from assistants.instructions import names_in
from assistants.room import room_in
from assistants.task import Task, Wording
from backends.preview import Preview
from cli import terminal
from common.errors import UserError
from common.i18n import joined, msg
from compare.evaluation.spec import EvaluationSpec
from files.documents import read_document_file
from files.questions.cases import MAX_BYTES
from files.questions.layout import WhichColumns
from files.questions.reading import Reading, read_file
from files.user_files import content_of, decoded
from runs.forcing import require_forcing

INSTRUCTIONS = "A text file with the task. {{column}} takes a cell."
ExamplesOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Questions and answers to send first. They are not scored."),
]
DocumentOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A text, Markdown, PDF or Word file to answer from."),
]


def read_task(instructions: Sequence[Path], examples: Path | None, document: Path | None) -> Task:
    files = list(dict.fromkeys(instructions))
    names = [file.name for file in files]
    wordings = tuple(
        Wording(file.name if names.count(file.name) == 1 else str(file), _text_of(file))
        for file in files
    )
    pairs = [(case.prompt, case.expected or "") for case in read_file(examples)] if examples else []
    return Task(wordings, tuple(pairs), read_document_file(document) if document else None)


def _text_of(file: Path) -> str:
    if (text := decoded(content_of(file, MAX_BYTES))) is None:
        raise UserError("{file} cannot be read as text. Save it as plain text.", file=file)
    return text.strip()


def columns_for(
    file: Path, columns: Mapping[str, str], task: Task
) -> tuple[dict[str, str], Reading]:
    """Where no header says which column has the questions, the instructions may."""
    try:
        return dict(columns), read_file(file, columns)
    except WhichColumns as unclear:
        named = [name for wording in task.wordings[:1] for name in names_in(wording.instructions)]
        if named and "prompt" not in (*columns, *unclear.layout.places):
            with suppress(WhichColumns):
                return (told := {**columns, "prompt": named[-1]}), read_file(file, told)
        raise


def note_reading(reading: Reading, task: Task) -> None:
    used = [name for wording in task.wordings for name in names_in(wording.instructions)]
    for note in filter(None, [reading.layout and reading.layout.left_out(used), *reading.remarks]):
        terminal.note(note)


def with_own_wordings(task: Task, reading: Reading) -> Task:
    return task if task.wordings else replace(task, wordings=reading.task.wordings)


def require_ready(spec: EvaluationSpec, previews: Sequence[Preview]) -> None:
    """Before anything is downloaded, converted or asked."""
    for entry, seen in zip(spec.entries, previews, strict=False):
        if seen.inspected and not (spec.search and seen.variant.kind.local):
            try:
                require_forcing(seen.variant)
            except UserError as error:
                raise UserError("{model}: {remark}", model=entry.id, remark=error.message) from None
        if room := room_in(spec.task, spec.cases, entry, seen):
            said = msg("{model}: {remark}", model=entry.id, remark=room.describe())
            if room.raised:
                raise UserError(
                    joined(said, msg("Add --set context_length={size}.", size=room.raised))
                )
            if not room.fits:
                raise UserError(said)
            terminal.note(said)
