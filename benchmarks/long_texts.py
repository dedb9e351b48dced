"""What a 100 KB document adds to a run: python -m benchmarks.long_texts [--rows 2000]

It runs `abreast eval` against a loopback server, with the document and without. It measures the
history's size, and the peak memory of the run, of listing it, and of resuming it near its end.
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.targets import Target, conclude
from common.folders import APP_FOLDER
from common.units import MB
from tests.servers import HANG, OpenAi, delta, usage

DOCUMENT = "".join(f'Rule {n}: "returns" take thirty days.\n' for n in range(3000))[:100_000]
UNANSWERED = 100  # When the run is killed, to be resumed.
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
    """Answers with a question's last word, and hangs once it has answered `limit` of them."""

    def __init__(self, limit: int) -> None:
        super().__init__()
        self.step_s, self.limit, self.asked = 0, limit, 0

    def answer(self, body: dict[str, Any]) -> list[object]:
        self.bodies.clear()  # Each holds the document.
        self.headers.clear()
        self.asked += 1
        if self.asked > self.limit:
            return [HANG]
        last_word = body["messages"][-1]["content"].split()[-1]
        return [delta("stop", content=last_word), usage(9, 2), "[DONE]"]


class Costs(NamedTuple):
    history_mb: float
    run_mb: float
    resuming_mb: float
    listing_mb: float
    cpu_s: float


def start(folder: Path, code: str, *arguments: str) -> subprocess.Popen[bytes]:
    places = {"ABREAST_HOME": str(folder), "ABREAST_CATALOG": str(folder / "models.yaml")}
    return subprocess.Popen(
        [sys.executable, "-c", code, *arguments],
        cwd=APP_FOLDER,
        env=os.environ | places,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def wait_for(process: subprocess.Popen[bytes], expected_status: int = 0) -> tuple[float, float]:
    """Returns the process's peak memory in MB and its CPU seconds, once it has ended."""
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == expected_status, process.returncode
    peak_bytes = used.ru_maxrss if sys.platform == "darwin" else 1024 * used.ru_maxrss
    return peak_bytes / MB, used.ru_utime + used.ru_stime


def measure(folder: Path, rows: int, with_document: bool) -> Costs:
    """Runs nearly all rows, kills the run, resumes it, and lists it."""
    questions = "".join(f"Please say w{number},w{number}\n" for number in range(rows))
    (folder / "rows.csv").write_text(f"question,answer\n{questions}")
    (folder / "policy.txt").write_text(DOCUMENT)
    command = ["eval", str(folder / "rows.csv"), "-m", "far"]
    if with_document:
        command += ["--document", str(folder / "policy.txt")]
    with closing(Echo(limit=rows - UNANSWERED)) as server:
        entry = f"{{backend: openai, url: '{server.url}', remote_model: big}}"
        (folder / "models.yaml").write_text(f"models:\n  far: {entry}\n")
        running = start(folder, ABREAST, *command)
        while not server.hung.wait(1):
            assert running.poll() is None, "The run ended early."
        time.sleep(2)  # The last answers are stored meanwhile.
        running.kill()
        run_mb, run_s = wait_for(running, expected_status=-9)
        server.asked, server.limit = 0, rows
        resuming_mb, resuming_s = wait_for(start(folder, ABREAST, *command))
        assert server.asked <= UNANSWERED + 4, "It asked again what had been answered."
    listing_mb, _ = wait_for(start(folder, LIST_RUNS))
    history_mb = sum(file.stat().st_size for file in folder.glob("history.sqlite3*")) / MB
    return Costs(history_mb, run_mb, resuming_mb, listing_mb, run_s + resuming_s)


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
