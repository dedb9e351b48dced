"""Reading and showing 1,000 and 10,000 questions: python -m benchmarks.questions [SMALL LARGE]"""

import csv
import io
import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from openpyxl import Workbook
from playwright.sync_api import Browser

from benchmarks.peers.race import entry_for
from common.errors import UserError
from compare.questions.starters import NAMES, starter
from files.questions.cases import MAX_CASES
from files.questions.reading import read_cases
from tests.browser import chromium, dashboard, open_page, settle
from tests.checkpoints import write_catalog

ROUNDS = 3


def files(count: int) -> dict[str, bytes]:
    """Both starters over and over, so with every kind of check, and each question different."""
    cases = islice(cycle([case for code in NAMES for case in starter(code).cases]), count)
    rows = [replace(case, prompt=f"#{n} {case.prompt}").to_json() for n, case in enumerate(cases)]
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    csv.writer(text := io.StringIO()).writerows(table)
    book = Workbook()
    for row in table:
        book.worksheets[0].append(row)
    book.save(packed := io.BytesIO())
    return {
        "UTF-8.csv": text.getvalue().encode(),
        "GBK.csv": text.getvalue().encode("gbk"),
        "lines.jsonl": "\n".join(map(json.dumps, rows)).encode(),
        "book.xlsx": packed.getvalue(),
    }


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def report(what: str, small: float, large: float) -> None:
    print(f"{what}: {small:.3f} s and {large:.3f} s, {large / small:.1f} times", flush=True)


def refuse(name: str, content: bytes) -> None:
    with suppress(UserError):
        read_cases(name, content)
        raise AssertionError(f"{name} was read")


def in_the_page(browser: Browser, url: str, content: bytes, count: int) -> tuple[float, float]:
    """From the upload until the table is drawn, and from an edit until it is counted."""
    page = open_page(browser, f"{url}/choose")
    page.get_by_text("Upload a file").click()
    page.get_by_text("or plain lines").wait_for()
    settle(page)
    table = page.get_by_test_id("stDataFrame").locator(".dvn-scroller")

    def upload() -> None:
        file = {"name": "questions.csv", "mimeType": "text/csv", "buffer": content}
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_text(f"Questions: {count:,} ").wait_for()
        table.wait_for()
        settle(page)

    def edit() -> None:
        page.keyboard.press("Enter")
        page.get_by_text("Discard the edits").wait_for()
        settle(page)

    shown = seconds(upload)
    table.hover()
    table.dblclick(position={"x": 200, "y": 52}, delay=60)
    page.locator("#portal textarea").fill("What is the capital of France?")
    edited = seconds(edit)
    page.context.close()
    return shown, edited


if __name__ == "__main__":
    counts = [*map(int, sys.argv[1:])] or [1000, 10_000]
    made = {count: files(count) for count in counts}
    for name in made[counts[0]]:
        reads = (partial(read_cases, name, made[count][name]) for count in counts)
        report(f"reading {name}", *(median(map(seconds, [read] * ROUNDS)) for read in reads))
    for name, content in files(2 * MAX_CASES).items():
        print(
            f"refusing {name} at twice the limit: {seconds(partial(refuse, name, content)):.2f} s"
        )
    with TemporaryDirectory() as home, chromium() as browser:
        catalog = write_catalog(Path(home), {"a": entry_for("135m").given()})
        with dashboard(catalog, ABREAST_HOME=home) as server:
            timings = [
                [in_the_page(browser, server.url, made[n]["UTF-8.csv"], n) for _ in range(ROUNDS)]
                for n in counts
            ]
    for place, what in enumerate(("uploading and showing", "editing a cell")):
        report(what, *(median(one[place] for one in rounds) for rounds in timings))
