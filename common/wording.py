"""Figures, times and progress as text, for pages and the terminal alike."""

from datetime import datetime

from common.i18n import msg, tr
from common.jobs import Progress
from common.units import size_text

ABOUT_TOKENS = msg("A token is about three quarters of an English word, or one Chinese character.")


def figure_text(value: float | None, decimals: int) -> str:
    """Formats a figure for a table, with a dash for one that was not measured."""
    return "–" if value is None else f"{value:.{decimals}f}"


def seconds_text(seconds: float) -> str:
    return tr("{number} s", number=f"{seconds:.2f}" if seconds < 10 else f"{seconds:.1f}")


def moment_text(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp):%Y-%m-%d %H:%M}"


def about_model(name: str, note: object) -> str:
    """Puts the model's name before a note, unless the note names it already."""
    return str(note) if name in str(note) else tr("{model}: {note}", model=name, note=note)


def progress_text(progress: Progress) -> str:
    """Names a job's step, with the sizes if it is moving bytes."""
    if not (progress.in_bytes and progress.total):
        return str(progress.step)
    done, total = size_text(progress.done), size_text(progress.total)
    return tr("{step}: {done} of {total}", step=progress.step, done=done, total=total)
