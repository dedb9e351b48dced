"""What the commands share: options, output, and watching a job."""

import json
import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, SpinnerColumn, TextColumn
from rich.progress import Progress as Bars

from common.jobs import POLL_S, Job, Progress
from common.units import size_text
from common.wording import progress_text
from manage.workspace import Workspace
from runs.runner import Result, Run

MODEL_FAILED, BAD_CALL, INTERRUPTED = 1, 2, 130

CatalogOption = Annotated[
    Path | None, typer.Option("--catalog", metavar="FILE", help="The catalogue to use.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
MODEL = typer.Option("--model", "-m", metavar="ID", help="A model's id. May be repeated.")
ModelsOption = Annotated[list[str], MODEL]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting for this call."),
]

# Control characters in a model's text could otherwise drive the terminal.
_VISIBLE = {
    code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if code not in (9, 10)
}


_printed_progress: set[str] = set()  # So that `watch` prints each line only once.


@contextmanager
def workspace_for(catalog: Path | None) -> Iterator[Workspace]:
    with closing(Workspace(catalog)) as workspace:
        workspace.database.tell = note
        yield workspace


def show(text: object, end: str = "\n") -> None:
    print(str(text).replace("\r", "").translate(_VISIBLE), end=end, flush=True)


def note(text: object) -> None:
    print(str(text).translate(_VISIBLE), file=sys.stderr, flush=True)


def show_json(result: Any) -> None:
    utf8 = sys.stdout.encoding.lower() == "utf-8"
    print(json.dumps(result, indent=2, ensure_ascii=not utf8, allow_nan=False))


def on_interrupt(stop: Callable[[], object]) -> None:
    """Makes the first Ctrl-C call `stop`, and a second end the process."""

    def handle(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        stop()

    signal.signal(signal.SIGINT, handle)


def run_to_end(name: str, workspace: Workspace, run: Run[Result]) -> Result:
    """Starts the run, shows its progress until it ends, and returns its result."""
    on_interrupt(workspace.runner.start(run).job.cancel)
    watch({name: run.job}, until=lambda: run.job.finished)
    return run.result


def watch(jobs: Mapping[str, Job], until: Callable[[], object]) -> None:
    """Shows progress on standard error: as bars on a terminal, else one line for each step."""
    console = Console(stderr=True)
    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn())
    with Bars(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:
        rows = {name: bars.add_task("", visible=False) for name in jobs}
        while not until():
            for name, job in jobs.items():
                progress = job.progress
                bars.update(rows[name], visible=progress is not None)
                if progress:
                    text = f"{name}: {progress_text(progress)}".translate(_VISIBLE)
                    total = progress.total or None
                    bars.update(rows[name], description=text, completed=progress.done, total=total)
                    for line in _lines(name, progress, console.is_terminal):
                        if line not in _printed_progress:
                            _printed_progress.add(line)
                            note(line)
            time.sleep(POLL_S)


def _lines(name: str, progress: Progress, has_bars: bool) -> Iterator[str]:
    if progress.detail:
        yield f"{name}: {progress.detail}"
    if not has_bars and progress.total and not progress.counts_itself:
        size = f" of {size_text(progress.total)}" if progress.in_bytes else ""
        yield f"{name}: {progress.step}: {int(4 * progress.done / progress.total) * 25}%{size}"
    elif not has_bars:
        yield f"{name}: {progress.step}"
