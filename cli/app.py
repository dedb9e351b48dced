"""The `abreast` command."""

import io
import os
import sys

import typer

from cli import ask, backup, bench, evaluate, fill, serve, terminal, transfer, tune, ui, upkeep
from cli.terminal import CatalogOption
from common.errors import UserError, explain
from common.i18n import language, language_for
from common.logs import log_to_file

LANGUAGE_VARIABLES = ("ABREAST_LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
UPKEEP = (upkeep.check, upkeep.setup, upkeep.doctor, backup.backup, backup.restore)
for command in (ui.ui, ask.ask, bench.bench, tune.tune, serve.serve, *UPKEEP):
    app.command()(command)
app.command("eval")(evaluate.evaluate)
app.command()(fill.fill)
app.command("import")(transfer.import_file)
app.command()(transfer.export)


@app.callback(invoke_without_command=True)
def abreast(context: typer.Context, catalog: CatalogOption = None) -> None:
    """Which model should I run on this machine, and with which settings?"""
    if catalog:  # It may also come after the command's name, and then that one counts.
        os.environ["ABREAST_CATALOG"] = str(catalog)
    if context.invoked_subcommand is None:
        ui.ui()


def run() -> None:
    language.set(language_for(next(filter(None, map(os.environ.get, LANGUAGE_VARIABLES)), None)))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        log_to_file()
        app(prog_name="abreast")
    except Exception as error:
        terminal.note(explain(error))
        sys.exit(terminal.BAD_CALL if isinstance(error, UserError | OSError) else 1)
