"""`abreast backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from backends.kinds import backend_rules
from catalog.reading import find_catalog, parse_catalog
from cli import terminal
from cli.terminal import CatalogOption
from common.errors import UserError
from common.i18n import tr
from history.database import history_file
from manage import backup as backups

FileArgument = Annotated[Path, typer.Argument(metavar="FILE", help="The backup, a zip file.")]


def backup(
    file: FileArgument,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    catalog: CatalogOption = None,
) -> None:
    """Copy the catalogue and the history into one file. Abreast may be running."""
    catalog, file = find_catalog(catalog), file.expanduser()
    contents = backups.back_up(catalog, history_file(), file, overwrite=force)
    terminal.show(tr("Backed up to {file}:", file=file))
    _describe(contents, catalog)


def restore(file: FileArgument, catalog: CatalogOption = None) -> None:
    """Bring back a backup's catalogue and history. The present ones are set aside."""
    catalog, file = find_catalog(catalog), file.expanduser()
    contents, kept = backups.restore(file, catalog, history_file())
    terminal.show(tr("Restored from {file}:", file=file))
    _describe(contents, catalog)
    for former in kept:
        terminal.show(tr("What was there before is kept as {file}.", file=former))


def _describe(contents: backups.Contents, catalog: Path) -> None:
    history = tr(
        "{file} (conversations: {conversations}; speed tests: {tests}; assistants: {assistants})",
        file=history_file(),
        conversations=contents.conversations,
        tests=contents.speed_tests,
        assistants=contents.assistants,
    )
    terminal.show(f"  {catalog}\n  {history}")
    try:
        parse_catalog(contents.catalog, catalog, backend_rules())
    except UserError as mistakes:
        terminal.note(tr("The catalogue was copied as it is, with its mistakes."))
        terminal.note(mistakes.message)
