"""The options that give a task, for `abreast eval` and `abreast fill`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from assistants.prompts import with_example_cells
from assistants.room import document_fit, fitted, raised_to
from assistants.sheets import columns_named_by
from assistants.task import Task, Wording
from backends.preview import Preview
from cli import terminal
from common.errors import UserError
from common.i18n import joined, msg
from common.jobs import Job
from compare.evaluation.spec import EvaluationSpec
from files.attachments import combined, read_document_files
from files.documents import Attachment
from files.questions.cases import MAX_BYTES
from files.questions.guessing import guess_columns
from files.questions.layout import WhichColumns
from files.questions.reading import Reading, read_cases
from files.questions.templates import names_in
from files.sheets import SheetReading
from files.user_files import ZIP, content_of, decoded, text_in
from manage.workspace import Workspace
from runs.forcing import require_forcing

INSTRUCTIONS_HELP = "A text file with the task. {{column}} takes a cell."
ExamplesOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Questions and answers to send first. They are not scored."),
]
DocumentOption = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE",
        help="A text, Markdown, PDF or Word file to answer from. It may be repeated.",
    ),
]
EncodingOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Of the files that are not UTF-8, such as cp1252 or big5."),
]
ReuseOption = Annotated[
    bool | None,
    typer.Option(
        "--reuse/--fresh",
        help="Use all that is stored for these settings, or nothing. "
        "Default: only what an unfinished run of the same call left.",
    ),
]


def column_option(flag: str, what: str) -> Any:
    return typer.Option(flag, metavar="COLUMN", help=f"The heading or number of {what}.")


def read_task(
    instructions: Sequence[Path],
    examples: Path | None,
    documents: Sequence[Path] | None,
    encoding: str | None,
    columns: Mapping[str, str | None] | None = None,
) -> Task:
    """Reads a task from its files. A wording is named after its file, or its path if need be."""
    files = list(dict.fromkeys(instructions))
    names = [file.name for file in files]
    wordings = tuple(
        Wording(file.name if names.count(file.name) == 1 else str(file), _read_text(file, encoding))
        for file in files
    )
    example_cases = _read_examples(examples, columns or {}, encoding, wordings) if examples else ()
    attached = read_documents(documents)
    pairs = tuple((case.prompt, case.expected or "") for case in example_cases)
    return with_example_cells(Task(wordings, pairs, attached), example_cases)


def read_documents(files: Sequence[Path] | None) -> tuple[Attachment, ...]:
    """Reads the documents, and tells the user what could not be read in them."""
    documents = read_document_files(files or ())
    as_one = combined(documents)
    if as_one and (left_out := as_one.left_out()):
        terminal.note(left_out)
    return documents


def with_room(workspace: Workspace, spec: EvaluationSpec) -> EvaluationSpec:
    """Returns the spec with a larger context or with passages, if its documents need either."""
    preview_of = partial(workspace.registry.preview, job=Job())
    task = fitted(spec.task, spec.cases, spec.entries, preview_of)
    if task == spec.task:
        return spec
    if task.context_length != spec.task.context_length:
        terminal.note(raised_to(task))
    return replace(spec, task=task)


def _read_examples(
    file: Path,
    columns: Mapping[str, str | None],
    encoding: str | None,
    wordings: tuple[Wording, ...],
) -> Reading:
    """Reads the examples. If their headers leave a doubt, they are taken to be the questions'."""
    try:
        return read_questions(file, {"encoding": encoding}, Task(), may_guess=False)
    except WhichColumns:
        named = {field: columns.get(field) for field in ("prompt", "expected")}
        return read_questions(file, named | {"encoding": encoding}, Task(wordings))


def _read_text(file: Path, encoding: str | None) -> str:
    text = decoded(content_noting_encoding(file, encoding), encoding)
    if text is None:
        raise UserError("{file} cannot be read as text. Save it as plain text.", file=file)
    return text.strip()


def content_noting_encoding(file: Path, encoding: str | None) -> bytes:
    """Returns a file's bytes, and tells the user if its encoding has to be guessed."""
    content = content_of(file, MAX_BYTES)
    if encoding or content.startswith(ZIP) or len(content) > MAX_BYTES:
        return content
    guess = text_in(content)
    if guess and guess.is_in_doubt:
        terminal.note(
            msg(
                "{file} is not UTF-8. Taken as {encoding}, it reads “{words}”. If that looks "
                "wrong, name its encoding with --encoding, such as cp1252, gbk or big5.",
                file=file,
                encoding=guess.encoding,
                words=guess.sample,
            )
        )
    return content


def given(options: Mapping[str, str | None]) -> dict[str, str]:
    """Returns the options that have a value, as the `flags` that a file is read with."""
    return {name: value for name, value in options.items() if value is not None}


def read_questions(
    file: Path, options: Mapping[str, str | None], task: Task, may_guess: bool = True
) -> Reading:
    """Reads the file with these options.

    If neither they nor a header say which column has the questions, it is the last one that the
    instructions name. Failing that, the columns are found from what they hold, if that is clear.
    """
    flags = given(options)
    content = content_noting_encoding(file, flags.get("encoding"))
    try:
        return read_cases(file.name, content, flags)
    except WhichColumns as unclear:
        named = names_in(task.wordings[0].instructions) if task.wordings else []
        if named and "prompt" not in (*flags, *unclear.layout.places):
            with suppress(WhichColumns):
                return read_cases(file.name, content, flags | {"prompt": named[-1]})
        guess = guess_columns(unclear.table)
        if not (may_guess and guess.is_clear):
            raise
    reading = read_cases(file.name, content, guess.flags)
    if reading.layout:
        terminal.note(reading.layout.taken())
    return reading


def note_reading(reading: Reading | SheetReading, task: Task) -> None:
    """Tells the user how the file was read, and of the columns that nothing uses."""
    left_out = reading.layout.left_out(columns_named_by(task)) if reading.layout else None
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
        if not fit.fits and fit.larger_context:
            remedy = msg("Add --set context_length={size}.", size=fit.larger_context)
            raise UserError(joined(note, remedy))
        if not fit.fits:
            raise UserError(note)
        terminal.note(note)
