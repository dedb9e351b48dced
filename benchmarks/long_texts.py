"""What a 100 KB document adds to a run: python -m benchmarks.long_texts [--rows 2000]

It runs `abreast eval` against a loopback server, with the document and without. It measures the
history's size, and the peak memory of the run, of listing it, and of resuming it near its end.
"""

import argparse
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.targets import Target, conclude
from common.folders import APP_FOLDER
from common.units import MB
from tests.servers import OpenAi, delta, usage

DOCUMENT = "".join(f'Rule {n}: "returns" take thirty days.\n' for n in range(3000))[:100_000]
UNANSWERED = 100  # When the run is resumed.
ABREAST = "from cli.launch import main; main()"
# This is all that the page History asks for, to draw its list of runs.
LIST_RUNS = """
from manage.workspace import Workspace
evaluations = Workspace().evaluations
[run] = evaluations.store.evaluations.latest(20)
[(label, rate)] = evaluations.scores(run)
assert rate.share == 1
"""


class Echo(OpenAi):
    """Answers at once, with a question's last word."""

    def __init__(self) -> None:
        super().__init__()
        self.step_s, self.asked = 0, []

    def answer(self, body: dict[str, Any]) -> list[object]:
        self.bodies.clear()  # Each holds the document.
        self.headers.clear()
        last_word = body["messages"][-1]["content"].split()[-1]
        self.asked.append(last_word)
        return [delta("stop", content=last_word), usage(9, 2), "[DONE]"]


class Costs(NamedTuple):
    history_mb: float
    run_mb: float
    listing_mb: float
    resuming_mb: float
    run_cpu_s: float


def run_python(folder: Path, code: str, *arguments: str) -> tuple[float, float]:
    """Runs the code in a new process, and returns its peak memory in MB and its CPU seconds."""
    places = {"ABREAST_HOME": str(folder), "ABREAST_CATALOG": str(folder / "models.yaml")}
    process = subprocess.Popen(
        [sys.executable, "-c", code, *arguments],
        cwd=APP_FOLDER,
        env=os.environ | places,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, process.returncode
    peak_bytes = used.ru_maxrss if sys.platform == "darwin" else 1024 * used.ru_maxrss
    return peak_bytes / MB, used.ru_utime + used.ru_stime


def take_back_last_answers(history: Path) -> None:
    """Leaves the run as if it had been stopped shortly before its end."""
    with closing(sqlite3.connect(history)) as connection:
        connection.executescript(
            f"""PRAGMA foreign_keys = ON;
            DELETE FROM requests
            WHERE id IN (SELECT id FROM answers ORDER BY rowid DESC LIMIT {UNANSWERED});
            UPDATE evaluations SET status = 'cancelled'"""
        )


def measure(folder: Path, rows: int, with_document: bool) -> Costs:
    questions = "".join(f"Please say w{number},w{number}\n" for number in range(rows))
    (folder / "rows.csv").write_text(f"question,answer\n{questions}")
    (folder / "policy.txt").write_text(DOCUMENT)
    history = folder / "history.sqlite3"
    command = ["eval", str(folder / "rows.csv"), "-m", "far"]
    if with_document:
        command += ["--document", str(folder / "policy.txt")]
    with closing(Echo()) as server:
        entry = f"{{backend: openai, url: '{server.url}', remote_model: big}}"
        (folder / "models.yaml").write_text(f"models:\n  far: {entry}\n")
        run_mb, run_cpu_s = run_python(folder, ABREAST, *command)
        history_mb = history.stat().st_size / MB
        listing_mb, _ = run_python(folder, LIST_RUNS)
        take_back_last_answers(history)
        resuming_mb, _ = run_python(folder, ABREAST, *command)
        assert len(server.asked) == rows + UNANSWERED
    return Costs(history_mb, run_mb, listing_mb, resuming_mb, run_cpu_s)


def main(rows: int) -> None:
    costs = []
    for with_document in (False, True):
        with TemporaryDirectory() as folder:
            costs.append(measure(Path(folder), rows, with_document))
        figures = ", ".join(f"{name} {value:.1f}" for name, value in costs[-1]._asdict().items())
        print(f"{rows} rows {'with' if with_document else 'without'} it: {figures}", flush=True)
    plain, with_it = costs
    conclude(
        [
            Target(
                "The history, against a plain one", with_it.history_mb / plain.history_mb, most=1.5
            ),
            Target(
                "The run's memory, against a plain one", with_it.run_mb / plain.run_mb, most=1.25
            ),
            Target(
                "Resuming, against a plain run", with_it.resuming_mb / plain.resuming_mb, most=1.25
            ),
            Target(
                "Listing, against a plain run", with_it.listing_mb / plain.listing_mb, most=1.05
            ),
        ]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2000)
    main(parser.parse_args().rows)
