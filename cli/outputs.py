"""Tables for the terminal, and the files that `--export` names."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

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


def require_writable(file: Path, suffixes: Sequence[str], inputs: Iterable[Path | None]) -> None:
    """Raises if the file cannot be written, or if it is one of the call's inputs, by any name.

    It is called before the work, so that none of that is wasted.
    """
    for given in filter(None, inputs):
        if file.exists() and given.exists() and file.samefile(given):
            raise UserError("{file} is read by this command. Export to another file.", file=file)
    if file.suffix.lower() not in suffixes:
        known = ", ".join(suffixes)
        raise UserError("{file} must end in one of: {known}.", file=file, known=known)
    if file.is_dir() or not os.access(file.parent, os.W_OK):
        raise UserError("{file} cannot be written. Check that its folder exists.", file=file)


def write_exports(
    files: Sequence[Path], content_for: Callable[[str], bytes], is_whole: bool
) -> bool:
    """Writes each file in the kind that its ending names, and returns False if one failed.

    A result that is not whole replaces no file, as that may hold a whole one.
    """
    has_failed = False
    for file in files:
        if not is_whole and file.exists():
            terminal.note(
                msg(
                    "{file} was left as it is, as this run is unfinished. "
                    "Name a new file to get what there is so far.",
                    file=file,
                )
            )
            continue
        try:
            write_atomically(file, content_for(file.suffix.lower()))
        except (OSError, UserError) as error:
            has_failed = True
            terminal.note(joined(msg("{file} was not written.", file=file), explain(error)))
    return not has_failed
