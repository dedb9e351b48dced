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
from tests.browser import chromium, dashboard, open_page, settle, unfold
from tests.checkpoints import write_catalog

ROUNDS = 3


def files(count: int) -> dict[str, bytes]:
    """Returns that many different questions in each format. They repeat the starters' checks."""
    cases = islice(cycle([case for code in NAMES for case in starter(code).cases]), count)
    rows = [
        replace(case, prompt=f"#{number} {case.prompt}").described()
        for number, case in enumerate(cases)
    ]
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    text = io.StringIO()
    csv.writer(text).writerows(table)
    book = Workbook()
    for row in table:
        book.worksheets[0].append(row)
    packed = io.BytesIO()
    book.save(packed)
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
    """Prints the seconds for the small set and for the large one, and their ratio."""
    print(f"{what}: {small:.3f} s and {large:.3f} s, {large / small:.1f} times", flush=True)


def refuse(name: str, content: bytes) -> None:
    """Reads a file that must be refused."""
    with suppress(UserError):
        read_cases(name, content)
        raise AssertionError(f"{name} was read")


def in_the_page(browser: Browser, url: str, content: bytes, count: int) -> tuple[float, float]:
    """Returns the seconds from an upload until it is drawn, and from an edit until it counts."""
    page = open_page(browser, f"{url}/choose")
    page.get_by_text("An Excel or CSV sheet").wait_for()
    settle(page)
    table = page.get_by_test_id("stDataFrame").locator(".dvn-scroller")

    def upload() -> None:
        file = {"name": "questions.csv", "mimeType": "text/csv", "buffer": content}
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_text(f"Rows: {count:,}, ").wait_for()
        settle(page)

    def edit() -> None:
        page.keyboard.press("Enter")
        page.get_by_text("Discard the edits").wait_for()
        settle(page)

    shown = seconds(upload)
    unfold(page, "More about the file")
    table.hover()
    table.dblclick(position={"x": 200, "y": 52}, delay=60)
    page.locator("#portal textarea").fill("What is the capital of France?")
    edited = seconds(edit)
    page.context.close()
    return shown, edited


def time_reading(files_by_count: dict[int, dict[str, bytes]]) -> None:
    small, large = files_by_count.values()
    for name in small:
        medians = []
        for content in (small[name], large[name]):
            read = partial(read_cases, name, content)
            medians.append(median(seconds(read) for _ in range(ROUNDS)))
        report(f"reading {name}", *medians)
    for name, content in files(2 * MAX_CASES).items():
        refusing_s = seconds(partial(refuse, name, content))
        print(f"refusing {name} at twice the limit: {refusing_s:.2f} s")


def time_the_page(files_by_count: dict[int, dict[str, bytes]]) -> None:
    showing_s, editing_s = [], []
    with TemporaryDirectory() as home, chromium() as browser:
        catalog = write_catalog(Path(home), {"a": entry_for("135m").given()})
        with dashboard(catalog, ABREAST_HOME=home) as server:
            for count, by_name in files_by_count.items():
                content = by_name["UTF-8.csv"]
                rounds = [in_the_page(browser, server.url, content, count) for _ in range(ROUNDS)]
                showing_s.append(median(shown for shown, _ in rounds))
                editing_s.append(median(edited for _, edited in rounds))
    report("uploading and showing", *showing_s)
    report("editing a cell", *editing_s)


if __name__ == "__main__":
    counts = list(map(int, sys.argv[1:])) or [1000, 10_000]
    files_by_count = {count: files(count) for count in counts}
    time_reading(files_by_count)
    time_the_page(files_by_count)
