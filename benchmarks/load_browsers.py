"""Signed-in Chromium sessions, all chatting at once: python -m benchmarks.load_browsers

Each reply on each page, and in the history, is compared with its prompt's known answer. It exits
with 1 if any differs, is lost or has the wrong owner, or if the server's resources keep growing.
"""

import argparse
import sqlite3
import sys
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page

from benchmarks.load import Watch, described, echoed_words, prompt_of
from tests.browser import button, chromium, clear_chat, dashboard, send, turn
from tests.checkpoints import write_catalog
from tests.sharing import MEMBER, signed_in

ENGINES = ("dashinfer", "transformers")  # A column each.
TOKENS = 6
PATIENCE_S = 600
STORED = """SELECT owner, prompt, text, started_at - submitted_at FROM requests
JOIN conversations ON conversations.id = conversation_id WHERE finish_reason IS NOT NULL"""


def stored(home: Path) -> list[tuple[str, str, str, float | None]]:
    with closing(sqlite3.connect(home / "history.sqlite3")) as connection:
        return connection.execute(STORED).fetchall()


def wrong_on_pages(pages: list[Page], words: list[str], number: int, home: Path) -> int:
    """One turn: all send, and then each page is read."""
    before, deadline = len(stored(home)), time.monotonic() + PATIENCE_S
    for page, word in zip(pages, words, strict=True):  # Typed first, so that all send together.
        page.get_by_test_id("stChatInputTextArea").fill(prompt_of(word))
    for page in pages:
        page.keyboard.press("Enter")
    while len(stored(home)) < before + len(pages) * len(ENGINES) and time.monotonic() < deadline:
        time.sleep(0.5)  # Playwright's own waiting would take CPU from the models.
    wrong = 0
    for page, word in zip(pages, words, strict=True):
        button(turn(page, number), "Retry").nth(len(ENGINES) - 1).wait_for()
        shown = turn(page, number).get_by_test_id("stColumn").all_inner_texts()
        right = sum(" ".join([word] * TOKENS) in column.splitlines() for column in shown)
        if right != len(ENGINES):
            print(f"WRONG for {word!r}: {shown}")
        wrong += len(ENGINES) - right
    return wrong


def wrong_in_history(asked: list[list[str]], home: Path) -> int:
    """How many browsers do not have just their own replies, all under one owner."""
    by_owner = defaultdict(list)
    for owner, prompt, text, _ in stored(home):
        by_owner[owner].append((prompt.split(), text.split()))
    found = list(map(sorted, by_owner.values()))
    expected = (
        sorted((prompt_of(word).split(), [word] * TOKENS) for word in words for _ in ENGINES)
        for words in asked
    )
    return sum(replies not in found for replies in expected)


def run(browsers: int, turns: int, clear_after: int, home: Path) -> bool:
    words = echoed_words(browsers * turns, TOKENS)
    catalog = write_catalog(home, {engine: described(engine, TOKENS) for engine in ENGINES})
    shared = dashboard(catalog, ABREAST_HOME=str(home), ABREAST_PASSWORD=MEMBER)
    with shared as server, chromium() as browser:
        pages = [signed_in(browser, server.url, MEMBER) for _ in range(browsers + 1)]
        for page in pages:
            page.set_default_timeout(1000 * PATIENCE_S)
        send(first := pages.pop(), "Load the models")
        button(first, "Retry").nth(len(ENGINES) - 1).wait_for()
        first.context.close()
        with (watch := Watch(server.pid)).sampling():
            started, wrong = time.perf_counter(), 0
            for number in range(turns):
                if number and number % clear_after == 0:
                    for page in pages:
                        clear_chat(page)
                asked = words[number * browsers :][:browsers]
                wrong += wrong_on_pages(pages, asked, number % clear_after, home)
            took_s = time.perf_counter() - started
        mixed_up = wrong_in_history([words[n::browsers] for n in range(browsers)], home)
        print(f"\n{browsers} browsers, {turns} turns of {len(ENGINES)} columns, in {took_s:.0f} s:")
        print(f"{browsers * turns * len(ENGINES)} replies, {wrong} lost or wrong on the page")
        print(f"{mixed_up} browsers whose stored replies are not just their own")
        print(f"The longest wait in a queue: {max(row[3] or 0 for row in stored(home)):.1f} s")
        return watch.report(browsers * turns * len(ENGINES)) and not wrong and not mixed_up


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--browsers", type=int, default=20)
    parser.add_argument("--turns", type=int, default=24)
    parser.add_argument("--clear-after", type=int, default=3, help="turns in one conversation")
    arguments = parser.parse_args()
    with TemporaryDirectory() as home:
        sys.exit(
            0 if run(arguments.browsers, arguments.turns, arguments.clear_after, Path(home)) else 1
        )
