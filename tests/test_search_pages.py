"""Make it faster, and from a searched verdict through Use this to the API."""

import json
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from common.i18n import msg
from common.units import MB
from manage.workspace import Workspace
from tests.asking import abreast
from tests.browser import (
    button,
    open_page,
    open_tab,
    part,
    send,
    shows,
    state,
    turn,
    unfold,
    upload,
)
from tests.checkpoints import described, write_catalog
from tests.scripted_dashboard import scripted_dashboard
from weights.stored import Stored

QUESTIONS = "Question,Answer\nq0,right\nq1,right\nq2,right\n"


def scripted(size, **more):
    return {"backend": "scripted", "source": {"path": size}, "label": size.title(), **more}


def test_from_a_faster_variant_to_an_answer_from_the_api(browser, tmp_path):
    """Medium takes 60 MB, and 30 MB at 8 bits."""
    catalog = write_catalog(tmp_path, {size: scripted(size) for size in ("small", "medium")})
    with scripted_dashboard(catalog) as server:
        page = open_page(browser, f"{server.url}/choose", height=1500)
        upload(page, "quiz.csv", QUESTIONS.encode())
        shows(page, "Rows: 3,")
        state(page, "First word within", "")
        unfold(page, "More settings")
        state(page, "Memory to spare", 0.04)
        state(page, "Right answers", 60)
        button(page, "Measure").click()
        verdict = part(page, "verdict")
        expect(verdict).to_contain_text("Run Medium, 8-bit, the smallest")
        expect(button(page, "Ask again")).to_be_visible()
        expect(part(page, "chart-trade-offs").locator(".point").first).to_be_visible()
        expect(verdict).to_contain_text("answers an hour")
        page.get_by_text("Answers and details").click()
        for words in ("backend=scripted, precision=q8_0", "these settings fixed"):
            expect(part(page, "details")).to_contain_text(words)

        page.get_by_role("textbox", name="Name").fill('Our bot\'s "name"')
        button(verdict, "Save").click()
        button(verdict, "Open the assistant").click()
        open_tab(page, "Connect")
        unfold(page, "For the programmer")
        expect(page.locator("code:visible")).to_have_count(3)
        python, curl, _ = page.locator("code").all_inner_texts()
        answered = json.loads(subprocess.check_output(["bash", "-c", curl]))
        text = answered["choices"][0]["message"]["content"]
        assert (
            text
            and subprocess.check_output([sys.executable, "-c", python], text=True) == f"{text}\n"
        )

        button(page, "Try it in Chat").click()
        expect(page.get_by_role("combobox")).to_have_count(1)
        send(page, "q0")
        expect(turn(page, 0)).to_contain_text("20.0 tokens/s")  # At 16 bits it would be 10.
        expect(turn(page, 0)).to_contain_text(text)


@pytest.fixture
def copies(varied, tmp_path):
    """Makes the scripted backend leave a converted copy in this folder for each precision."""
    (folder := tmp_path / "copies").mkdir()
    plain_load, plain_footprint = varied.backend.load, varied.backend.footprint

    def load(self, job, room):
        plain_load(self, job, room)
        (folder / self.precision).mkdir(exist_ok=True)
        (folder / self.precision / "weights").write_bytes(bytes(MB))

    varied.backend.load = load
    varied.backend.footprint = lambda self, job: replace(
        plain_footprint(self, job), disk={folder: MB}
    )
    varied.backend.stored = lambda self: [
        Stored(msg("{said}.", said=file.parent.name), file.parent, (file,))
        for file in folder.glob("*/weights")
    ]
    return folder


@pytest.mark.slow
def test_a_model_is_made_smaller_tried_applied_and_undone(open_app, varied, copies, tmp_path):
    catalog = write_catalog(tmp_path, {"small": scripted("small", engine={"precision": "float16"})})
    before = catalog.read_text()
    page = open_app(varied, "models")
    page.click("Make it faster")
    page.choose("Least memory")
    page.choose("Short questions", "What it will be asked")
    page.choose("Other wording too (4 bits)")
    page.shows("Questions of 96 tokens")
    page.shows("Their copies of the model take 3 MB of disk.")
    varied.backend.may_load.clear()
    page.click("Start")
    page.click("Cancel")
    page.click("Go on with it")
    page.reload()
    assert page.containers("tuning")
    varied.backend.may_load.set()
    result = page.part("tuned")
    result.shows("Small, 4-bit fast: ")
    result.shows("times as fast, in 30% of the memory.")
    result.shows("It picks the same next word as the original model 70 times in 100.")
    assert [trace["y"] for trace in page.charts()["chart-tuning"]] == [[100], [98], [70]]
    page.click("Apply")
    page.shows("In use")
    assert "q4_0" in catalog.read_text()
    page.click("Undo")
    assert catalog.read_text() == before
    page.click("Delete the copies that lost")
    page.shows("Freed 1 MB.")
    assert {copy.name for copy in copies.iterdir()} == {"float16", "q4_0"}  # Current, and best.
    page.click("Try it")
    page.shows("4-bit fast on scripted")
    page.go("history")
    page.open_tab("Tuning")
    page.click("Open")
    result.shows("Small, 4-bit fast: ")


def test_the_command_prints_every_variant(models, tmp_path):
    catalog = write_catalog(tmp_path, {"tiny": described(models.tiny)})
    flags = ("-m", "tiny", "--input-tokens", 64, "--output-tokens", 4, "--catalog", catalog)
    found = json.loads(abreast("tune", *flags, "--minutes", 60, "--bits", 16, "--json").stdout)
    assert found["status"] == "finished" and found["current"]["backend"] == "dashinfer"
    assert found["best"]["total_p50_s"] > found["best"]["ttft_p50_s"] > 0
    assert abreast("tune", *flags, "--goal", "price").returncode == 2

    skipped = [row for row in found["variants"] if row["skipped"]]
    assert [(row["skipped"], row["peak_rss_mb"], row["same_top_token"]) for row in skipped] == [
        (f"{name} changes the answers more than you accept.", None, None)
        for name in (
            "8-bit",
            "8-bit",
            "4-bit",
            "4-bit fast",
            "4-bit fast",
        )  # Two engines have some.
    ]
    # Which numbers of threads are tried, and whether bfloat16 is, depends on the machine.
    measured = [row for row in found["variants"] if not row["skipped"]]
    assert measured[0]["label"] == "tiny"
    assert "tiny, 16-bit (llamacpp)" in [row["label"] for row in measured]
    with closing(Workspace(catalog)) as workspace:
        run = workspace.speed_tests.store.get(found["run_id"])
        for row in measured:
            rounds, tried = run.rounds_of(row["variant"]), run.models[row["variant"]]
            if tried.is_finalist:  # Only its second measurement is reported.
                rounds = rounds[tried.search_rounds :]
            peaks = [record.peak_rss_mb for timed in rounds for record in timed.records]
            assert row["peak_rss_mb"] == max(peaks)
            assert row["same_top_token"] == min(tried.agreement.english, tried.agreement.chinese)
            assert row["same_top_token"] > (0.5 if tried.precision == "bfloat16" else 0.95)
