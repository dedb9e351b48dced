"""The Speed and History pages in Chromium."""

import json
import sqlite3
from contextlib import closing
from statistics import median

import pytest
from playwright.sync_api import expect

from tests.browser import button, dashboard, open_page, send, settle, turn
from tests.checkpoints import described, write_catalog
from tests.speed import made_round, made_run
from tests.test_history import chat

HOSTILE = '</script><img src="http://127.0.0.1:9/a.png"> ![b](http://127.0.0.1:9/b.png)'


def traces(page, key):
    plot = page.locator(f".st-key-chart-{key} .js-plotly-plot")
    expect(plot).to_be_visible()
    return plot.evaluate("plot => plot.data")


def fill(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.get_by_label(label, exact=True).press("Enter")


def downloaded(page, name, folder):
    settle(page)  # A rerun gives each download a new id.
    with page.expect_download() as download:
        button(page, name).click()
    download.value.save_as(file := folder / download.value.suggested_filename)
    return file


def stored_median(home, figure, **cell):
    conditions = " AND ".join(f"rounds.{name} = :{name}" for name in cell)
    query = f"""SELECT {figure} FROM requests JOIN rounds
        ON rounds.run_id = requests.run_id AND number = round WHERE {conditions}"""
    with closing(sqlite3.connect(home / "history.sqlite3")) as connection:
        return median(value for (value,) in connection.execute(query, cell))


def test_a_real_benchmark_outlives_its_tab_and_is_charted(browser, models, tmp_path, home):
    entries = {
        "small": described(models.small, context=64),
        "tiny": described(models.tiny, context=64, label=HOSTILE),
    }
    with dashboard(write_catalog(tmp_path, entries)) as server:
        page = open_page(browser, f"{server.url}/speed")
        expect(page.get_by_text("Takes about")).to_be_visible()
        page.get_by_text("Custom").click()
        fill(page, "Prompt length", "40, 0")
        expect(page.get_by_text("“0” cannot be used")).to_be_visible()
        expect(button(page, "Start")).to_be_disabled()
        fill(page, "Prompt length", "40, 80")
        expect(page.get_by_text("and this test needs 112")).to_be_visible()
        fill(page, "Answer length", "8")
        expect(page.get_by_text("and this test needs 88")).to_be_visible()
        fill(page, "Simultaneous users", "1, 2")
        settle(page)
        button(page, "Start").click()
        expect(button(page, "Cancel")).to_be_visible()
        page.context.close()

        page = open_page(browser, f"{server.url}/speed")
        expect(button(page, "Repeat")).to_be_visible(timeout=180_000)
        settle(page)  # The button comes before the charts, which until then lack the last rounds.
        for chart in ("first-token", "per-user"):
            expect(page.locator(f".st-key-chart-{chart} .scatterlayer .point")).to_have_count(4)
        expect(page.locator(".st-key-findings")).to_contain_text("times as fast as small")
        wait = "first_token_at - submitted_at"
        pace = "(requests.output_tokens - 1) / (last_token_at - first_token_at)"
        assert traces(page, "first-token")[0]["y"] == pytest.approx(
            [stored_median(home, wait, variant="small", input_tokens=n, users=1) for n in (40, 80)]
        )
        assert traces(page, "per-user")[0]["y"] == pytest.approx(
            [stored_median(home, pace, variant="small", input_tokens=40, users=n) for n in (1, 2)]
        )
        speeds = [stored_median(home, pace, variant=m, input_tokens=40, users=1) for m in entries]
        assert traces(page, "speed")[0]["x"] == pytest.approx(speeds)
        fill(page, "Least speed (tokens/s)", "99999")
        expect(page.locator(".st-key-findings")).to_contain_text("misses your limits even for one")

        exported = json.loads(downloaded(page, "Every request (JSON)", tmp_path).read_bytes())
        assert exported["models"]["small"]["settings"]["context_length"] == 88
        report = downloaded(page, "Report (HTML)", tmp_path)
        button(page, "Repeat").click()
        button(page, "Cancel").click()
        expect(page.get_by_text("Cancelled. The finished rounds are kept.")).to_be_visible()

    page, requested = open_page(browser, "about:blank", offline=True), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(9)
    expect(page.locator("h1")).to_contain_text(HOSTILE)
    assert page.locator(".chart").first.evaluate("plot => plot.data[0].x") == pytest.approx(speeds)
    assert requested == [report.as_uri()] and page.locator("img").count() == 0


def test_history_finds_continues_overlays_and_deletes(
    browser, models, scripted_workspace, tmp_path
):
    for prompt in ("介绍长城", *(f"filler {n}" for n in range(10)), HOSTILE):
        chat(scripted_workspace, prompt)
    for torch, pace in (("2", 20), ("3", 40)):
        rounds = [made_round("a", (20, 5, 1), 1, pace) for _ in range(3)]
        scripted_workspace.speed_tests.store.save(made_run(rounds, versions={"torch": torch}))
    entries = {name: described(models.tiny, generation={"max_new_tokens": 2}) for name in "ab"}
    with dashboard(write_catalog(tmp_path, entries)) as server:
        page = open_page(browser, f"{server.url}/history")
        rows = page.locator('[class*="st-key-conversation-"]')
        expect(rows).to_have_count(10)
        assert HOSTILE in rows.first.inner_text().replace("\u2060", "")
        button(page, "Older").click()
        expect(rows).to_have_count(2)
        fill(page, "Search", "长城")
        expect(rows).to_have_count(1)
        button(rows, "Export").click()
        assert "b says 介绍长城" in downloaded(page, "Text", tmp_path).read_text("utf-8")
        page.keyboard.press("Escape")
        button(rows, "Open").click()
        expect(turn(page, 0)).to_contain_text("a says 介绍长城")
        send(page, "Go on")
        expect(turn(page, 1).get_by_text("Reached the length limit")).to_have_count(2)

        page.get_by_role("link", name="History").click()
        expect(rows).to_have_count(1)
        button(rows, "Delete").click()
        button(page, "Delete for good").click()
        expect(page.get_by_text("No conversation has all of those words.")).to_be_visible()

        page.get_by_role("tab", name="Chat timings").click()
        names = [trace["name"] for trace in traces(page, "daily-wait")]
        assert names == ["a (n=11)", "b (n=11)"]

        page.get_by_role("tab", name="Speed tests").click()
        page.get_by_test_id("stCheckbox").locator("label").first.click()
        expect(page.get_by_text("Tick one more")).to_be_visible()
        page.get_by_test_id("stCheckbox").locator("label").last.click()
        expect(page.get_by_text("a [B] writes 2.0 times as fast as a [A]")).to_be_visible()
        expect(page.get_by_role("row").filter(has_text="torch")).to_have_text("Versionstorch23")
        assert traces(page, "speed")[0]["x"] == pytest.approx([20, 40])
        button(page, "Back to the list").click()
        button(page.locator('[class*="st-key-run-"]').last, "Open").click()
        expect(page.locator(".st-key-findings")).to_contain_text("4.0 times as fast as people read")

        page.get_by_role("link", name="Chat").click()
        expect(page.get_by_text("try one of these")).to_be_visible()
