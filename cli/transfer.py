"""`abreast import` and `abreast export`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from catalog.addresses import locate
from catalog.di_config.file import MAX_BYTES
from catalog.di_config.importing import Import
from catalog.fields import value_text
from cli import terminal
from cli.terminal import CatalogOption
from common.errors import UserError
from common.i18n import joined, msg, tr
from common.jobs import Job
from manage.models import transfer
from manage.models.entries import adding


def import_file(
    file: Annotated[Path, typer.Argument(help="DashInfer's di_config.json.")],
    model_id: Annotated[
        str | None, typer.Option("--id", help="The new model's id. By default, from its name.")
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(metavar="HUB_ID_OR_FOLDER", help="By default, guessed from model_name."),
    ] = None,
    catalog: CatalogOption = None,
) -> None:
    """Explain a di_config.json, and add it to the catalogue as a model."""
    with file.expanduser().open("rb") as stream:
        read = transfer.read_import(stream.read(MAX_BYTES + 1))
    with terminal.workspace_for(catalog) as workspace:
        listed = workspace.catalog()
        for row in read.rows:
            terminal.show(f"{row.key} = {row.value}\n    {row.meaning}\n    -> {row.outcome}")
        for warning in read.warnings:
            terminal.show(f"!!  {warning}")
        values = transfer.imported_values(read, _located(read, source))
        workspace.catalog_store.edit([edit := adding(listed, values, model_id)])
    terminal.show(
        tr(
            "Added “{model}” to {file}, from {source}.",
            model=edit.path[-1],
            file=listed.file,
            source=value_text("source", values["source"]),
        )
    )


def _located(read: Import, source: str | None) -> dict[str, Any]:
    if source is None and read.suggestion.source:
        return {"source": read.suggestion.source}
    if source is None and sys.stdin.isatty():
        terminal.note(read.suggestion.remark)
        source = typer.prompt(tr("The model's id, address or folder"), err=True)
    if source is None:
        remedy = msg("Nothing was added. Give its hub id or folder with --source.")
        raise UserError(joined(read.suggestion.remark, remedy))
    return locate(source, Path.cwd())


def export(
    model_id: Annotated[str, typer.Argument(metavar="ID", help="The model's id.")],
    catalog: CatalogOption = None,
) -> None:
    """Print a model's settings as a di_config.json."""
    with terminal.workspace_for(catalog) as workspace:
        entry, preview = workspace.assistant_for(model_id).entry, None
        if transfer.needs_preview(entry):
            preview = workspace.registry.preview(entry, Job())
    made = transfer.export(entry, preview)
    terminal.show(made.content.decode(), end="")
    for note in made.notes:
        terminal.note(note)
