"""Tables for the terminal, and the files that `--export` names."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import typer
from rich import box
from rich.console import Console
from rich.table import Table

from cli import terminal
from common.errors import UserError, explain
from common.folders import write_atomically
from common.i18n import joined, msg


def table_text(rows: list[dict[str, str]], narrow: bool = False) -> str:
    """At full width, as a cut figure would be a wrong one. `narrow` breaks the headings."""
    headings = (heading.replace(" ", "\n", int(narrow)) for heading in rows[0])
    drawn = Table(*headings, box=box.SIMPLE_HEAD, collapse_padding=narrow, pad_edge=False)
    for row in rows:
        drawn.add_row(*row.values())
    console = Console(width=400, markup=False, emoji=False, color_system=None)
    with console.capture() as captured:
        console.print(drawn)
    return "\n".join(line.rstrip() for line in captured.get().splitlines() if line.strip())


def require_writable(file: Path, suffixes: Sequence[str]) -> None:
    """Before the work, so that none of it is wasted."""
    if file.suffix.lower() not in suffixes:
        known = ", ".join(suffixes)
        raise UserError("{file} must end in one of: {known}.", file=file, known=known)
    if file.is_dir() or not os.access(file.parent, os.W_OK):
        raise UserError("{file} cannot be written. Check that its folder exists.", file=file)


def write_exports(files: Sequence[Path], content_for: Callable[[str], bytes]) -> None:
    """Each in the kind that its ending names. One that fails does not keep the others back."""
    failed = False
    for file in files:
        try:
            write_atomically(file, content_for(file.suffix.lower()))
        except (OSError, UserError) as error:
            failed = True
            terminal.note(joined(msg("{file} was not written.", file=file), explain(error)))
    if failed:
        raise typer.Exit(terminal.BAD_CALL)
