"""The Speed and History pages."""

import json
import sqlite3
from contextlib import closing
from statistics import median

import pytest
from playwright.sync_api import expect

from tests import servers
from tests.browser import FIRST_USE_MS, button, dashboard, downloaded, open_page, settle, type_in
from tests.checkpoints import described, write_catalog
from tests.speed import made_round, made_run
from tests.test_history import chat

HOSTILE = '</script><img src="http://127.0.0.1:9/a.png"> ![b](http://127.0.0.1:9/b.png)'


def traces(page, key):
    plot = page.locator(f".st-key-chart-{key} .js-plotly-plot")
    expect(plot).to_be_visible()
    return plot.evaluate("plot => plot.data")


def fill(page, label, text):
    type_in(page.get_by_label(label, exact=True), text)


def stored_median(home, figure, **cell):
    conditions = " AND ".join(f"rounds.{name} = :{name}" for name in cell)
    query = f"""SELECT {figure} FROM requests JOIN rounds
        ON rounds.run_id = requests.run_id AND number = round WHERE {conditions}"""
    with closing(sqlite3.connect(home / "history.sqlite3")) as connection:
        return median(value for (value,) in connection.execute(query, cell))


def test_a_real_benchmark_outlives_its_tab_and_is_charted(browser, models, serve, tmp_path, home):
    slow = serve(servers.OpenAi)
    slow.step_s = 0.15  # For two tokens, which is far slower than the tiny model on any machine.
    entries = {
        "slow": servers.described(slow),
        "tiny": described(models.tiny, "transformers", context=64, label=HOSTILE),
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
        fill(page, "Rounds", "3")
        button(page, "Start").click()
        expect(button(page, "Cancel")).to_be_visible()
        page.context.close()

        page = open_page(browser, f"{server.url}/speed")
        expect(button(page, "Repeat")).to_be_visible(timeout=FIRST_USE_MS)
        settle(page)  # The button comes before the charts, which until then lack the last rounds.
        expect(page.locator(".js-plotly-plot")).to_have_count(3)
        page.get_by_text("More charts").click()
        for chart in ("first-token", "per-user"):
            expect(page.locator(f".st-key-chart-{chart} .scatterlayer .point")).to_have_count(4)
        expect(page.locator(".st-key-findings")).to_contain_text("times as fast as slow")
        wait = "first_token_at - submitted_at"
        pace = "(requests.output_tokens - 1) / (last_token_at - first_token_at)"
        assert traces(page, "first-token")[-1]["y"] == pytest.approx(
            [stored_median(home, wait, variant="tiny", input_tokens=n, users=1) for n in (40, 80)]
        )
        assert traces(page, "per-user")[-1]["y"] == pytest.approx(
            [stored_median(home, pace, variant="tiny", input_tokens=40, users=n) for n in (1, 2)]
        )
        in_pairs = pace.replace("- 1)", "- 2)")  # The server's first piece has two tokens.
        speeds = [
            stored_median(home, figure, variant=model, input_tokens=40, users=1)
            for model, figure in (("slow", in_pairs), ("tiny", pace))
        ]
        assert traces(page, "speed")[0]["x"] == pytest.approx(speeds)
        page.get_by_text("Change the lengths, the people or your limits").click()
        fill(page, "Least speed (tokens/s)", "99999")
        expect(page.locator(".st-key-findings")).to_contain_text("misses your limits even for one")

        exported = json.loads(downloaded(page, "Every request (JSON)"))
        assert exported["models"]["tiny"]["settings"]["context_length"] == 88
        (report := tmp_path / "report.html").write_bytes(downloaded(page, "Report (HTML)"))
        button(page, "Repeat").click()
        button(page, "Cancel").click()
        expect(page.get_by_text("Cancelled. The finished rounds are kept.")).to_be_visible()
        page.close()

    page, requested = open_page(browser, "about:blank", offline=True), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(9)
    expect(page.locator("h1")).to_contain_text(HOSTILE)
    assert page.locator(".chart").first.evaluate("plot => plot.data[0].x") == pytest.approx(speeds)
    assert requested == [report.as_uri()] and page.locator("img").count() == 0


@pytest.mark.slow
def test_history_finds_continues_overlays_and_deletes(open_app, scripted_workspace):
    for prompt in ("介绍长城", *(f"filler {n}" for n in range(10)), HOSTILE):
        chat(scripted_workspace, prompt)
    for torch, pace in (("2", 20), ("3", 40)):
        rounds = [made_round("a", (20, 5, 1), 1, pace) for _ in range(3)]
        scripted_workspace.speed_tests.store.save(made_run(rounds, versions={"torch": torch}))
    page = open_app(scripted_workspace, "history")
    first_row = page.part("conversation-.*")

    def rows():
        return len(page.containers("conversation-.*"))

    assert rows() == 10 and HOSTILE in first_row.text
    page.click("Older")
    assert rows() == 2
    page.fill("Search", "长城")
    assert rows() == 1 and "b says 介绍长城" in first_row.download("Text").decode()
    first_row.click("Open")
    page.part("turn-0").shows("a says 介绍长城")
    page.send("Go on")
    page.part("turn-1").shows("Retry", times=2)
    page.part("turn-1").shows("says Go on", times=2)

    page.go("history")
    assert rows() == 1
    first_row.click("Delete for good")
    page.shows("No conversation has all of those words.")

    page.open_tab("Chat timings")
    assert [trace["name"] for trace in page.charts()["chart-daily-wait"]] == [
        "a (replies: 11)",
        "b (replies: 11)",
    ]

    page.open_tab("Speed tests")
    page.fill("Compare", True, nth=0)
    page.shows("Tick one more")
    page.fill("Compare", True, nth=1)
    page.shows("a [B] writes 2.0 times as fast as a [A]")
    page.shows("Versions | torch | 2 | 3")
    assert page.charts()["chart-speed"][0]["x"] == pytest.approx([20, 40])
    page.click("Back to the list")
    page.part("run-.*", nth=1).click("Open")
    page.part("findings").shows("4.0 times as fast as people read")

    page.go("chat")
    page.shows("try one of these")
