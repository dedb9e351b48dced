"""How long the pages take in Chromium, with 100,000 replies stored: python -m benchmarks.pages"""

import json
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page

from access.roles import User
from benchmarks.peers.race import entry_for
from history import requests
from history.conversations import Conversations
from history.database import Database
from history.records import LOCAL_OWNER, Record
from tests.browser import button, chromium, clear_chat, dashboard, open_page, send, settle, turn
from tests.checkpoints import write_catalog

REPLIES, YEAR = 100_000, 365 * 24 * 3600
COLUMNS = json.dumps([{"model": model, "id": model, "overrides": {}} for model in "ab"])


def fill(database: Database) -> None:
    """A year of two-column chats, with 1 KB answers. Conversation 0 has 50 turns, and 1 has one."""
    chance, lengths = random.Random(0), [50, 1, *[5] * ((REPLIES - 102) // 10 + 1)]
    words = ["".join(chance.choices("abcdefgh 长城问题模型", k=6)) for _ in range(5000)]
    with database.transaction() as connection:
        for number, turns in enumerate(lengths):
            at = time.time() - YEAR * number / len(lengths)
            row = (str(number), LOCAL_OWNER, f"Chat {number}", None, COLUMNS, at, at)
            connection.execute("INSERT INTO conversations VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            for place in range(2 * turns):
                model, text = "ab"[place % 2], " ".join(chance.choices(words, k=90))
                record = Record(
                    model, model, "dashinfer", created_at=at, prompt=text[:60], text=text
                )
                record.conversation_id = str(number)
                record.turn = place // 2
                record.column_id = model
                record.messages = [{"role": "assistant", "content": text}] * min(place // 2, 5)
                record.finish_reason, record.output_tokens, record.chunks = "stop", 200, 200
                record.submitted_at, record.first_token_at = 0, chance.uniform(0.2, 1)
                record.last_token_at = chance.uniform(5, 7) * (1 + place % 2)
                requests.insert(connection, [record])


@contextmanager
def stopwatch(what: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    print(f"{what}: {time.perf_counter() - started:.2f} s", flush=True)


def history(page: Page) -> None:
    with stopwatch("History opens"):
        page.get_by_role("link", name="History").click()
        page.get_by_text("Chat 9").wait_for()
    with stopwatch("a search that finds nothing, and so reads everything"):
        page.get_by_label("Search").fill("nowhere")
        page.keyboard.press("Enter")
        page.get_by_text("No conversation has").wait_for()
    page.get_by_role("tab", name="Chat timings").click()
    page.locator(".js-plotly-plot").first.wait_for()
    settle(page)
    with stopwatch("the chart of all chat timings"):
        page.get_by_text("All", exact=True).click()
        page.get_by_text("Each week's usual figure").first.wait_for()


def chat(page: Page, url: str, store: Conversations) -> None:
    for conversation, turns in (("1", 1), ("0", 50)):
        page.goto(f"{url}/?chat={conversation}")
        button(turn(page, turns - 1), "Retry").first.wait_for()
        page.get_by_text("In turn").click()  # The page remembers the last click.
        settle(page)
        time.sleep(2)
        with stopwatch(f"a click, with {turns} turns"):
            page.get_by_text("Together").click()
            page.get_by_text("They will slow each other").wait_for()
            settle(page)
    clear_chat(page)
    page.get_by_text("In turn").click()
    for number in range(3):
        send(page, "Tell me a story.")
        turn(page, number).get_by_text("Waiting for its turn").wait_for()
        while len(turn(page, number).inner_text()) < 400:
            time.sleep(0.3)
        pressed = time.perf_counter()
        button(page, "Stop").click()
        turn(page, number).get_by_text("Stopped").nth(1).wait_for()
        records = store.records(store.latest(User(), 1)[0].id, User())
        ended = max(record.ended_at or 0 for record in records)
        print(f"from the click on Stop until the engine has ended: {ended - pressed:.2f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as home, chromium() as browser:
        fill(database := Database(Path(home, "history.sqlite3")))
        endless = {"generation": {"max_new_tokens": 1500, "ignore_eos": True}}
        entry = entry_for("135m").with_values(endless).given()
        catalog = write_catalog(Path(home), {"a": entry, "b": entry})
        page, started = open_page(browser, "about:blank"), time.perf_counter()
        with dashboard(catalog, ABREAST_HOME=home) as server:
            page.goto(server.url)
            page.get_by_test_id("stChatInputTextArea").wait_for()
            print(f"from the command to the first page: {time.perf_counter() - started:.2f} s")
            settle(page)
            history(page)
            chat(page, server.url, Conversations(database))
