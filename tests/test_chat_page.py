"""The Chat page."""

import gc
import json
import re
import sqlite3
import sys
import weakref
from contextlib import closing

import psutil
import pytest
from playwright.sync_api import expect

from compare.chat.columns import Column
from compare.previews import Readiness
from tests.browser import (
    FIRST_USE_MS,
    ROOT,
    button,
    column,
    dashboard,
    has_ended,
    open_column_settings,
    open_page,
    send,
    set_for_column,
    settle,
    turn,
    wait_for,
)
from tests.checkpoints import described, write_catalog
from ui import session


def stored(home):
    with closing(sqlite3.connect(home / "history.sqlite3")) as connection:
        connection.row_factory = sqlite3.Row
        return connection.execute("SELECT * FROM requests ORDER BY rowid").fetchall()


def test_two_dashinfer_models_chat_stop_and_go_on(browser, models, tmp_path, home):
    endless = {"generation": {"max_new_tokens": 4000, "ignore_eos": True, "temperature": 0}}
    entries = {"tiny": described(models.tiny, context=4096), "sharded": described(models.sharded)}
    with dashboard(write_catalog(tmp_path, entries, defaults=endless)) as server:
        page = open_page(browser, server.url)
        expect(page.get_by_text("Needs about")).to_have_count(2)
        send(page, "What is the capital of France?")
        answer = column(page, 0, 0).get_by_test_id("stMarkdown").nth(1)  # After its heading.
        expect(answer).to_contain_text(re.compile("[a-z]{3}"), timeout=FIRST_USE_MS)
        (writer,) = psutil.Process(server.pid).children()
        writer.suspend()  # So that the reply is unfinished, however long the page takes.
        try:
            first_word = re.search("[a-z]{3,}", answer.inner_text())[0]
            expect(column(page, 0, 1)).to_contain_text("Waiting for its turn")
            expect(page.get_by_text("try one of these")).to_have_count(0)
            open_column_settings(page, 0).get_by_role("slider", name="Top-p").press("ArrowLeft")
            expect(page.get_by_text("Top-p: 0.99")).to_be_visible()
            page.reload()
            expect(answer).to_contain_text(first_word)
            button(page, "Stop").click()
            expect(turn(page, 0)).to_contain_text(re.compile("Stopp(ing|ed)"))
        finally:
            writer.resume()
        expect(turn(page, 0).get_by_text("Stopped")).to_have_count(2)
        expect(answer).to_contain_text(first_word)

        set_for_column(page, 0, "Answer length", 12, everywhere=True)
        page.get_by_text("Together").click()
        send(page, "Rome is the capital of which country?")
        contended = turn(page, 1).get_by_text("Slowed by other work", exact=True)
        expect(contended).to_have_count(2, timeout=FIRST_USE_MS)
        expect(turn(page, 1).get_by_test_id("stPlotlyChart")).to_contain_text("sharded")
        button(column(page, 1, 1), "Retry").click()
        expect(contended).to_have_count(1)
        expect(turn(page, 1).get_by_text("Reached the length limit")).to_have_count(2)

        rows = stored(home)
        stopped = next(row for row in rows if row["turn"] == 0 and row["model"] == "tiny")
        assert stopped["finish_reason"] == "cancelled" and 0 < stopped["output_tokens"] < 4000
        assert first_word in stopped["text"]
        assert [(row["backend"], row["output_tokens"]) for row in rows[2:]] == [
            ("dashinfer", 12)
        ] * 3
        pace = 11 / (rows[-1]["last_token_at"] - rows[-1]["first_token_at"])
        expect(column(page, 1, 1)).to_contain_text(f"{pace:.1f} tokens/s")
        expect(column(page, 1, 1)).to_contain_text(max(re.findall("[a-z]+", rows[-1]["text"])))

        process = psutil.Process(server.pid)
        libraries = " ".join(mapping.path for mapping in process.memory_maps())
        assert "libtorch" not in libraries and "allspark" not in libraries
        assert {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"} == {
            "127.0.0.1"
        }
        workers = process.children(recursive=True)
        assert len(workers) == 2
        server.kill()
        wait_for(lambda: all(map(has_ended, workers)), seconds=30)


def test_columns_system_prompt_and_errors(open_app, models, tmp_path, home):
    entries = {
        "tiny": described(models.tiny),
        "lost": described("nowhere"),
        "other": described(models.qwen3),
    }
    catalog = write_catalog(tmp_path, entries, defaults={"generation": {"max_new_tokens": 4}})
    page = open_app(catalog)
    page.shows("Needs about", times=2)  # It starts on the two that run.
    for count in (3, 4):
        page.click("Add a column")
        assert len(page.labelled("Model")) == count
    assert page.widget("Add a column").disabled
    page.fill("Seed", 5, nth=3)
    page.shows("Seed: 5")
    page.click("用一句话介绍长城。")
    first_turn = page.part("turn-0")
    first_turn.shows("Reached the length limit", times=3, seconds=600)
    first_turn.column(2).shows("nowhere does not exist")
    first_turn.column(1).shows("Running on llamacpp")
    first_turn.shows("Retry", times=4)
    assert [row["seed"] == 5 for row in stored(home)] == [False, False, False, True]

    page.choose("tiny · ready", nth=2)
    page.fill("Standing instructions", "Answer in verse.")
    page.click("Set it and clear the history")
    assert not first_turn.text
    page.send("Hello")
    first_turn.shows("Retry", times=4)
    first_turn.shows("Reached the length limit", times=4)
    sent = json.loads(stored(home)[-1]["messages"])
    assert [message["content"] for message in sent] == ["Answer in verse.", "Hello"]

    catalog.write_text("models: [")
    page.click("Clear")
    page.shows("the last good version is in use")
    assert not first_turn.text


def test_a_model_too_large_for_dashinfer_is_offered_at_fewer_bits(
    open_app, models, tmp_path, monkeypatch
):
    monkeypatch.setenv("ABREAST_MEMORY_GB", "0.7")
    catalog = write_catalog(tmp_path, {"medium": described(models.medium)})
    page = open_app(catalog)
    page.wait_for(lambda: page.chosen("Model") == "medium · will not fit")
    page.click("Use 8-bit on llamacpp")
    page.shows("Needs about 559 MB of memory (717 MB free)")
    assert not page.all("error", "warning", "info")
    page.go("models")
    page.click("Use 8-bit")
    card = page.part("card-medium")
    card.wait_for(lambda: "llamacpp, 8-bit" in card.tooltips)
    assert "llamacpp" not in card.text
    assert "q8_0" in catalog.read_text()


HOSTILE = r"""![a](http://127.0.0.1:9/a.png) ![b][ref] <img src="http://127.0.0.1:9/c.png">

[ref]: http://127.0.0.1:9/b.png

It costs $5 or $10, so \(x^2\) and $y_1$ hold. key:value[0] :red[hot] :smile: :material/home: a -> b

\[
\frac{1}{2}
\]

```python
price = "$5"  # :red[kept]
```

```mermaid
graph TD; A@{ img: "http://127.0.0.1:9/d.png" }
```
"""


@pytest.fixture
def long_chat(scripted_workspace):
    conversation = scripted_workspace.new_conversation([Column("a")])
    for prompt in [*(f"number {n}." for n in range(49)), HOSTILE]:
        conversation.ask(prompt, scripted_workspace.catalog())
        assert conversation.wait(60)
    return conversation


def test_model_text_stays_text_and_old_turns_fold_in_plain_streamlit(browser, long_chat, tmp_path):
    catalog = write_catalog(tmp_path, {"a": described("nowhere", label="![x](y) :red[*a*]")})
    plain_streamlit = [sys.executable, "-m", "streamlit", "run", ROOT / "dashboard.py"]
    with dashboard(catalog, plain_streamlit) as server:
        page = open_page(browser, "about:blank")
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        response = page.goto(f"{server.url}/?chat={long_chat.id}")
        assert "img-src 'self' data: blob:" in response.headers["content-security-policy"]
        reply = column(page, 49, 0)
        expect(reply.locator(".katex")).to_have_count(3)
        expect(reply.locator(".katex-display")).to_have_count(1)
        expect(reply.locator("pre").first).to_contain_text('price = "$5"  # :red[kept]')
        shown = reply.inner_text().replace("\u2060", "")
        assert "It costs $5 or $10" in shown
        assert "key:value[0] :red[hot] :smile: :material/home: a -> b" in shown
        expect(turn(page, 49).locator("img")).to_have_count(0)
        button(reply, "Raw text").click()
        expect(page.get_by_test_id("stPopoverBody").locator("code")).to_have_text(
            f"a says {HOSTILE}"
        )
        page.keyboard.press("Escape")

        expect(page.get_by_test_id("stChatMessage")).to_have_count(3)
        page.get_by_text("Earlier turns (47)").click()
        expect(page.get_by_text("a says number 46.")).to_be_visible()
        settle(page)
        assert [
            url for url in requested if not url.startswith((server.url, "blob:", "data:"))
        ] == []


@pytest.mark.parametrize(
    ("found", "order"),
    [
        ((Readiness.UNKNOWN, Readiness.UNKNOWN, Readiness.READY), "abc"),
        ((Readiness.UNREACHABLE, Readiness.UNKNOWN, Readiness.READY), "bca"),
        ((Readiness.TO_DOWNLOAD, Readiness.TOO_LARGE, Readiness.READY), "cab"),
    ],
)
def test_the_first_models_offered_are_not_those_inspected_soonest(
    scripted_workspace, monkeypatch, found, order
):
    by_model = dict(zip("abc", found, strict=True))
    monkeypatch.setattr(session, "workspace", lambda: scripted_workspace)
    monkeypatch.setattr(scripted_workspace.previews, "readiness", lambda e: by_model[e.id])
    assert session.most_promising(scripted_workspace.catalog()) == list(order)


def test_a_tab_holds_no_reply_of_a_conversation_that_was_cleared(open_app, scripted_workspace):
    page = open_app(scripted_workspace)
    page.send("Hi")
    conversation = scripted_workspace.conversation(page.query["chat"])
    assert conversation.wait(60) and conversation.turns[0].job.wait(60)
    held = [weakref.ref(reply.record) for reply in conversation.turns[0].replies.values()]
    del conversation
    page.run()
    assert len(held) == len(page.labelled("Retry")) == 2 and page.labelled("Tie")
    page.click("Clear")
    page.run()
    wait_for(lambda: gc.collect() is not None and not any(record() for record in held), 10)
