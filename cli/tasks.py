"""The options that give a task, for `abreast eval` and `abreast fill`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from assistants.room import document_fit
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
from files.questions.templates import names_in
from files.user_files import content_of, decoded
from runs.forcing import require_forcing

INSTRUCTIONS_HELP = "A text file with the task. {{column}} takes a cell."
ExamplesOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Questions and answers to send first. They are not scored."),
]
DocumentOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A text, Markdown, PDF or Word file to answer from."),
]


def read_task(instructions: Sequence[Path], examples: Path | None, document: Path | None) -> Task:
    """Reads a task from its files. A wording is named after its file, or its path if need be."""
    files = list(dict.fromkeys(instructions))
    names = [file.name for file in files]
    wordings = tuple(
        Wording(file.name if names.count(file.name) == 1 else str(file), _read_text(file))
        for file in files
    )
    example_cases = read_file(examples) if examples else ()
    return Task(
        wordings,
        tuple((case.prompt, case.expected or "") for case in example_cases),
        read_document_file(document) if document else None,
    )


def _read_text(file: Path) -> str:
    text = decoded(content_of(file, MAX_BYTES))
    if text is None:
        raise UserError("{file} cannot be read as text. Save it as plain text.", file=file)
    return text.strip()


def read_questions(
    file: Path, options: Mapping[str, str | None], task: Task
) -> tuple[Reading, dict[str, str]]:
    """Reads the file, and also returns the `columns` that it took to read it.

    Those are the options that were given. If neither they nor a header say which column has the
    questions, it is the last one that the instructions name.
    """
    columns = {name: value for name, value in options.items() if value is not None}
    try:
        return read_file(file, columns), columns
    except WhichColumns as unclear:
        named = names_in(task.wordings[0].instructions) if task.wordings else []
        if named and "prompt" not in (*columns, *unclear.layout.places):
            columns["prompt"] = named[-1]
            with suppress(WhichColumns):
                return read_file(file, columns), columns
        raise


def note_reading(reading: Reading, task: Task) -> None:
    """Tells the user how the file was read, and of the columns that nothing uses."""
    used = [name for wording in task.wordings for name in names_in(wording.instructions)]
    left_out = reading.layout.left_out(used) if reading.layout else None
    if left_out:
        terminal.note(left_out)
    for remark in reading.remarks:
        terminal.note(remark)


def with_wordings_from_file(task: Task, reading: Reading) -> Task:
    """Gives a task with no instructions those that came with the questions, if any did."""
    if task.wordings:
        return task
    return replace(task, wordings=Task.worded_as(reading.templates).wordings)


def require_ready(spec: EvaluationSpec, previews: Sequence[Preview]) -> None:
    """Raises if a model cannot force the form or hold the document, before any work is begun."""
    for entry, preview in zip(spec.entries, previews, strict=False):
        may_find_another = spec.search and preview.variant.kind.local
        if preview.inspected and not may_find_another:
            try:
                require_forcing(preview.variant)
            except UserError as error:
                raise UserError("{model}: {remark}", model=entry.id, remark=error.message) from None
        fit = document_fit(spec.task, spec.cases, entry, preview)
        if fit is None:
            continue
        note = msg("{model}: {remark}", model=entry.id, remark=fit.describe())
        if fit.larger_context:
            remedy = msg("Add --set context_length={size}.", size=fit.larger_context)
            raise UserError(joined(note, remedy))
        if not fit.fits:
            raise UserError(note)
        terminal.note(note)
