"""The Chat page in Chromium."""

import gc
import json
import sqlite3
import sys
import weakref
from contextlib import closing

import psutil
import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from compare.chat.columns import Column
from compare.previews import Readiness
from tests.browser import (
    FIRST_USE_MS,
    ROOT,
    button,
    choose,
    dashboard,
    has_ended,
    open_page,
    send,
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


def column(page, number, place):
    return turn(page, number).get_by_test_id("stColumn").nth(place)


def set_for_column(page, place, label, value, everywhere=False):
    page.locator('[class*="st-key-settings-"] button:visible').nth(place).click()
    body = page.get_by_test_id("stPopoverBody")
    body.get_by_role("spinbutton", name=label).fill(str(value))
    body.get_by_role("spinbutton", name=label).press("Enter")
    expect(page.get_by_text(f"= {value}").first).to_be_visible()
    if everywhere:
        button(body, "Use in all columns").click()
        expect(page.get_by_text(f"= {value}")).to_have_count(2)
    page.keyboard.press("Escape")
    expect(body).to_be_hidden()


def test_two_dashinfer_models_chat_stop_and_go_on(browser, models, tmp_path, home):
    endless = {"generation": {"max_new_tokens": 1400, "ignore_eos": True, "temperature": 0}}
    entries = {"small": described(models.small, context=1536), "medium": described(models.medium)}
    with dashboard(write_catalog(tmp_path, entries, defaults=endless)) as server:
        page = open_page(browser, server.url)
        expect(page.get_by_text("Needs about")).to_have_count(2)
        send(page, "What is the capital of France?")
        expect(column(page, 0, 0)).to_contain_text("Paris", timeout=FIRST_USE_MS)
        expect(column(page, 0, 1)).to_contain_text("Waiting for its turn")
        expect(page.get_by_text("try one of these")).to_have_count(0)

        page.locator('[class*="st-key-settings-"] button:visible').first.click()
        page.get_by_role("slider", name="Top-p").press("ArrowLeft")
        expect(page.get_by_text("Top-p = 0.99")).to_be_visible()
        page.reload()
        expect(column(page, 0, 0)).to_contain_text("Paris")
        button(page, "Stop").click()
        expect(turn(page, 0).get_by_text("Stopped")).to_have_count(2)
        expect(column(page, 0, 0)).to_contain_text("Paris")

        set_for_column(page, 0, "Answer length", 12, everywhere=True)
        page.get_by_text("Together").click()
        send(page, "Rome is the capital of which country?")
        contended = turn(page, 1).get_by_text("Contended", exact=True)
        expect(contended).to_have_count(2, timeout=FIRST_USE_MS)
        expect(column(page, 1, 1)).to_contain_text("Italy")
        expect(turn(page, 1).get_by_test_id("stPlotlyChart")).to_contain_text("medium")
        button(column(page, 1, 1), "Retry").click()
        expect(contended).to_have_count(1)
        expect(turn(page, 1).get_by_text("Reached the length limit")).to_have_count(2)

        rows = stored(home)
        stopped = next(row for row in rows if row["turn"] == 0 and row["model"] == "small")
        assert stopped["finish_reason"] == "cancelled" and 0 < stopped["output_tokens"] < 1400
        assert [(row["backend"], row["output_tokens"]) for row in rows[2:]] == [
            ("dashinfer", 12)
        ] * 3
        pace = 11 / (rows[-1]["last_token_at"] - rows[-1]["first_token_at"])
        expect(column(page, 1, 1)).to_contain_text(f"{pace:.1f} tokens/s")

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


def test_columns_system_prompt_and_errors_under_plain_streamlit(browser, models, tmp_path, home):
    entries = {
        "tiny": described(models.tiny),
        "lost": described("nowhere"),
        "other": described(models.qwen3),
    }
    catalog = write_catalog(tmp_path, entries, defaults={"generation": {"max_new_tokens": 4}})
    with dashboard(
        catalog, [sys.executable, "-m", "streamlit", "run", ROOT / "dashboard.py"]
    ) as server:
        page = open_page(browser, server.url)
        expect(page.get_by_text("Needs about")).to_have_count(2)  # It starts on the two that run.
        for count in (3, 4):
            button(page, "Add a column").click()
            expect(page.get_by_role("combobox")).to_have_count(count)
        expect(button(page, "Add a column")).to_be_disabled()
        set_for_column(page, 3, "Seed", 5)
        button(page, "用一句话介绍长城。").click()
        expect(turn(page, 0).get_by_text("Reached the length limit")).to_have_count(3)
        expect(column(page, 0, 2)).to_contain_text("nowhere does not exist")
        expect(column(page, 0, 1)).to_contain_text("Running on llamacpp")
        assert [row["seed"] == 5 for row in stored(home)] == [False, False, False, True]

        choose(page, page.get_by_role("combobox").nth(2), "tiny · ready")
        button(page, "System prompt").click()
        page.get_by_test_id("stPopoverBody").get_by_role("textbox").fill("Answer in verse.")
        button(page, "Set it and clear the history").click()
        expect(turn(page, 0)).to_have_count(0)
        send(page, "Hello")
        expect(turn(page, 0).get_by_text("Reached the length limit")).to_have_count(4)
        sent = json.loads(stored(home)[-1]["messages"])
        assert [message["content"] for message in sent] == ["Answer in verse.", "Hello"]

        catalog.write_text("models: [")
        button(page, "Clear").click()
        expect(page.get_by_text("the last good version is in use")).to_be_visible()
        expect(turn(page, 0)).to_have_count(0)


def test_a_model_too_large_for_dashinfer_is_offered_at_fewer_bits(browser, models, tmp_path):
    catalog = write_catalog(tmp_path, {"medium": described(models.medium)})
    with dashboard(catalog, ABREAST_MEMORY_GB="0.7") as server:
        page = open_page(browser, server.url)
        expect(page.get_by_role("combobox")).to_have_value("medium · will not fit")
        button(page, "Use 8-bit on llamacpp").click()
        expect(page.get_by_text("Needs about 559 MB of memory (717 MB free)")).to_be_visible()
        expect(page.get_by_test_id("stAlert")).to_have_count(0)
        page.get_by_role("link", name="Models").click()
        button(page, "Use 8-bit").click()
        expect(page.locator(".st-key-card-medium")).to_contain_text("llamacpp, 8-bit")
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


def test_model_text_stays_text_and_old_turns_fold(browser, long_chat, tmp_path):
    catalog = write_catalog(tmp_path, {"a": described("nowhere", label="![x](y) :red[*a*]")})
    with dashboard(catalog) as server:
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
    monkeypatch.setattr(scripted_workspace.previews, "readiness", lambda one: by_model[one.id])
    assert session.most_promising(scripted_workspace.catalog()) == list(order)


def chat_page():
    from pages import chat

    chat.show()


def test_a_tab_holds_no_reply_of_a_conversation_that_was_cleared(scripted_workspace, monkeypatch):
    monkeypatch.setattr(session, "_workspace", scripted_workspace)
    app = AppTest.from_function(chat_page, default_timeout=60).run()
    conversation = app.session_state.conversation
    conversation.ask("Hi", scripted_workspace.catalog())
    assert conversation.wait(60) and conversation.turns[0].job.wait(60)
    held = [weakref.ref(reply.record) for reply in conversation.turns[0].replies.values()]
    del conversation
    buttons = {one.label: one for one in app.run().button}
    assert {"Retry", "Tie"} <= buttons.keys()
    buttons["Clear"].click().run().run()
    wait_for(lambda: gc.collect() is not None and not any(record() for record in held), 10)
