"""Teaching, as a user does it: python -m benchmarks.teaching PAST NEW [--rows N] [targets]

It runs `abreast eval --teach --save` on the first rows of PAST, and then `abreast fill` on a copy
of NEW with its answers removed. Both are CSV files with the same headers. The first column has
the text, and the others have its label or its fields.
"""

import argparse
import csv
import json
import math
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import NamedTuple

import psutil

from benchmarks.targets import Target, conclude
from common.units import GB
from scoring.values import is_same

Row = dict[str, str]
ABREAST = Path(sys.executable).with_name("abreast")
CHECK_THIS = "Check this"
# From the file to a saved assistant, for up to this many rows. With more it may grow in step.
TIMED_ROWS, LABEL_SECONDS, FIELD_SECONDS = 2000, 120, 240
MOST_GB = 1.5
LEAST_ROWS_A_MINUTE = 5000
LONG_SHEETS = (5000, 20_000)


class Finished(NamedTuple):
    output: str
    seconds: float
    peak_gb: float  # Of the command and its workers together.


def abreast(folder: Path, *arguments: object) -> Finished:
    """Runs the command with its history in the folder, and raises if it fails."""
    environment = os.environ | {"ABREAST_HOME": str(folder), "ABREAST_LANGUAGE": "en"}
    output, started, peak = folder / "output.txt", perf_counter(), 0
    with output.open("w") as file:
        command = psutil.Popen([ABREAST, *map(str, arguments)], stdout=file, env=environment)
        while command.poll() is None:
            with suppress(psutil.Error):
                everyone = [command, *command.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in everyone))
            sleep(0.1)
    if command.returncode:
        raise subprocess.CalledProcessError(command.returncode, command.args)
    return Finished(output.read_text("utf-8"), perf_counter() - started, peak / GB)


def read_rows(file: Path) -> list[Row]:
    with file.open(encoding="utf-8-sig", newline="") as opened:
        return list(csv.DictReader(opened))


def write_rows(file: Path, rows: list[Row]) -> Path:
    with file.open("w", encoding="utf-8", newline="") as opened:
        writer = csv.DictWriter(opened, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return file


def teach(
    folder: Path, rows: list[Row], models: list[str], instructions: Path | None
) -> Iterator[Target]:
    """Saves the best model as the assistant `taught`."""
    text_column, *answer_columns = rows[0]
    options = ["--prompt-column", text_column, "--teach", "--save", "taught", "--json"]
    options += [part for model in models for part in ("-m", model)]
    options += [part for column in answer_columns for part in ("--expected-column", column)]
    if instructions:
        options += ["--instructions", str(instructions), "--force-format", "--search", "--in-full"]
    finished = abreast(folder, "eval", write_rows(folder / "past.csv", rows), *options)
    document = json.loads(finished.output)
    for summary in document["summary"]:
        print(f"{summary['label']}: {summary['passed']} of {summary['scored']} scored rows right")
    print(document["verdict"]["sentence"], flush=True)
    seconds = FIELD_SECONDS if len(answer_columns) > 1 else LABEL_SECONDS
    most_seconds = seconds * max(1, len(rows) / TIMED_ROWS)
    yield Target("seconds from the file to a saved assistant", finished.seconds, most=most_seconds)
    yield Target("GB while teaching", finished.peak_gb, most=MOST_GB)


def fill(folder: Path, rows: list[Row]) -> tuple[list[Row], Finished]:
    """Empties the rows' answers, and returns them as the assistant fills them."""
    text_column = next(iter(rows[0]))
    emptied = [dict.fromkeys(row, "") | {text_column: row[text_column]} for row in rows]
    sheet, filled = write_rows(folder / "new.csv", emptied), folder / f"filled-{len(rows)}.csv"
    finished = abreast(folder, "fill", sheet, "-m", "taught", "-o", filled)
    return read_rows(filled), finished


def score(folder: Path, rows: list[Row], options: argparse.Namespace) -> Iterator[Target]:
    text_column, *answer_columns = rows[0]
    filled, _ = fill(folder, rows)
    are_right = [
        all(is_same(row[column], answered[column]) for column in answer_columns)
        for row, answered in zip(rows, filled, strict=True)
    ]
    unmarked = [right for right, row in zip(are_right, filled, strict=True) if not row[CHECK_THIS]]
    yield Target("% of new rows right", 100 * sum(are_right) / len(rows), least=options.right)
    yield Target("% unmarked", 100 * len(unmarked) / len(rows), least=options.unmarked)
    if unmarked:
        right = 100 * sum(unmarked) / len(unmarked)
        yield Target("% of those right", right, least=options.unmarked_right)
    if options.copied:
        invented = sum(
            row[column].casefold() not in row[text_column].casefold()
            for row in filled
            for column in answer_columns
        )
        yield Target("values that are not in their message", invented, most=0)


def time_long_sheets(folder: Path, rows: list[Row]) -> Iterator[Target]:
    """Times the whole command. Each row gets a number, as equal rows would share one answer."""
    text_column, runs = next(iter(rows[0])), []
    for count in LONG_SHEETS:
        numbered = [
            row | {text_column: f"{row[text_column]} ({count + number})"}
            for number, row in enumerate(islice(cycle(rows), count))
        ]
        _, finished = fill(folder, numbered)
        runs.append(finished)
        rate = 60 * count / finished.seconds
        yield Target(f"rows a minute, of {count}", rate, least=LEAST_ROWS_A_MINUTE)
        yield Target(f"GB while filling {count}", finished.peak_gb, most=MOST_GB)
    growth = runs[1].seconds / runs[0].seconds
    yield Target("time of the longer sheet, against the shorter", growth, most=4.4)


def main(folder: Path, options: argparse.Namespace) -> None:
    if not options.instructions:  # A prompted model would have to be converted again.
        os.environ["ABREAST_CACHE"] = str(folder / "cache")  # So that no row has been read before.
    past, new = read_rows(options.past)[: options.rows], read_rows(options.new)
    targets = [
        *teach(folder, past, options.models, options.instructions),
        *score(folder, new, options),
    ]
    if options.long_sheets:
        targets += time_long_sheets(folder, new)
    conclude(targets)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("past", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("--rows", type=int, help="How many rows of PAST to give. Default: all.")
    parser.add_argument("--models", nargs="+", default=[], help="Default: the proposed encoder.")
    parser.add_argument("--instructions", type=Path, help="For the models that are prompted.")
    for target in ("--right", "--unmarked", "--unmarked-right"):
        parser.add_argument(target, type=float, default=-math.inf, metavar="PERCENT")
    parser.add_argument("--copied", action="store_true", help="Each value must be in its text.")
    parser.add_argument("--long-sheets", action="store_true", help="Time 5,000 and 20,000 rows.")
    with TemporaryDirectory() as home:
        main(Path(home), parser.parse_args())
