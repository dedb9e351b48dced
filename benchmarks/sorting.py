"""`abreast eval` sorts 200 rows on OpenVINO and on llama.cpp, with loading included.

python -m benchmarks.sorting rows.csv

The file has a header, and a text and its label in each row. The first 200 rows are scored, and the
later ones give an example of each label.
"""

import argparse
import csv
import json
import math
import os
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks import cpu
from benchmarks.models import smollm
from benchmarks.peers.race import ratio
from benchmarks.targets import Target, conclude
from tests.asking import abreast
from tests.checkpoints import write_catalog

ROWS = 200
ENGINES = ("openvino", "llamacpp")


def write_task(file: Path, folder: Path) -> list[object]:
    """Writes the questions, examples and instructions, and returns the arguments that name them."""
    with file.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.reader(stream))[1:]
    examples = {label: [text, label] for text, label in rows[ROWS:]}
    for name, part in {"questions.csv": rows[:ROWS], "examples.csv": examples.values()}.items():
        with (folder / name).open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([["question", "expected"], *part])
    instructions = folder / "instructions.txt"
    instructions.write_text(f"Sort the text into one of: {', '.join(sorted(examples))}.", "utf-8")
    task = ["--instructions", instructions, "--examples", folder / "examples.csv", "--force-format"]
    return [folder / "questions.csv", *task]


def evaluate(engine: str, arguments: list[object]) -> tuple[float, list[bool]]:
    """Returns the seconds that the command took, and whether each row was right."""
    started = perf_counter()
    done = abreast("eval", *arguments, "-m", engine, "--fresh", "--json")
    seconds = perf_counter() - started
    assert done.returncode == 0, done.stderr
    printed = json.loads(done.stdout)
    [summary] = printed["summary"]
    assert (summary["backend"], summary["scored"]) == (engine, ROWS), summary
    print(f"{engine}: {summary['passed']} of {ROWS} right, in {seconds:.1f} s", flush=True)
    return seconds, [row["passed"] for row in printed["results"]]


def main(folder: Path, file: Path, rounds: int) -> list[Target]:
    os.environ["ABREAST_HOME"] = str(folder)
    model = {"source": {"path": str(smollm("360M"))}, "generation": {"temperature": 0}}
    entries = {name: model | {"backend": name, "engine": {"precision": "q8_0"}} for name in ENGINES}
    catalog = ["--catalog", write_catalog(folder, entries)]
    for engine in ENGINES:  # Converting and the self-check happen once, and are not timed.
        abreast("setup", "-m", engine, *catalog, check=True)
    arguments = [*write_task(file, folder), *catalog]
    seconds: dict[str, list[float]] = {engine: [] for engine in ENGINES}
    marks = {}
    for number in range(rounds):
        for engine in ENGINES[:: -1 if number % 2 else 1]:
            taken, marks[engine] = evaluate(engine, arguments)
            seconds[engine].append(taken)
    print({engine: f"{median(times):.1f} s" for engine, times in seconds.items()})
    share = ratio(seconds["openvino"], seconds["llamacpp"])
    # Were the engines equally good, each row that they differ on would be a coin's toss.
    differing = sum(ours != theirs for ours, theirs in zip(*marks.values(), strict=True))
    gap = abs(sum(marks["openvino"]) - sum(marks["llamacpp"]))
    return [
        Target("OpenVINO's time, against llama.cpp's", share, most=0.5 if cpu.has_avx512() else 1),
        Target(f"The scores' gap, of {differing} differing", gap, most=2 * math.sqrt(differing)),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--rounds", type=int, default=2)
    with TemporaryDirectory() as home:
        conclude(main(Path(home), **vars(parser.parse_args())))
