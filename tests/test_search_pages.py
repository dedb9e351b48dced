"""Make it faster, and from a searched verdict through Use this to the API, in Chromium."""

import json
import subprocess
import sys

from playwright.sync_api import expect

from tests.asking import abreast
from tests.browser import (
    FIRST_USE_MS,
    button,
    choose,
    dashboard,
    open_page,
    send,
    settle,
    turn,
    wait_for,
)
from tests.checkpoints import described, write_catalog
from tests.test_choose_page import state
from tests.test_question_picker import shows, upload

# SmolLM2-360M gets these right, and 135M does not.
QUESTIONS = """Question,Answer
"Which number comes next: 2, 4, 8, 16? Give only the number.",32
What is 15% of 240? Give only the number.,36
"Translate ""thank you"" into Spanish. Answer briefly.",gracias
"""


def test_from_a_faster_variant_to_an_answer_from_the_api(models, browser, tmp_path):
    """The need is for memory, which tells variants apart as speed does, and on any machine."""
    entries = {
        "small": described(
            models.small, label="Small", backend="llamacpp", engine={"precision": "q8_0"}
        ),
        "medium": described(models.medium, label="Medium", engine={"precision": "auto"}),
    }
    catalog = write_catalog(
        tmp_path, entries, defaults={"generation": {"temperature": 0, "max_new_tokens": 24}}
    )
    with dashboard(catalog) as server:
        page = open_page(browser, f"{server.url}/choose", height=1500)
        upload(page, "quiz.csv", QUESTIONS.encode())
        for need, value in {
            "First word within": "",
            "Speed, at least": "",
            "Memory to spare": "0.7",
        }.items():
            state(page, need, value)
            settle(page)
        state(page, "Right answers", "60")
        settle(page)
        button(page, "Measure").click()
        verdict = page.locator(".st-key-verdict")
        expect(verdict).to_contain_text("Run Medium, 8-bit, the smallest", timeout=FIRST_USE_MS)
        for words in (
            "backend=llamacpp, precision=q8_0",
            "these settings fixed",
            "answers an hour",
        ):
            expect(verdict).to_contain_text(words)

        page.get_by_text("Use this").click()
        page.get_by_role("textbox", name="Name").fill('Our bot\'s "name"')
        button(verdict, "Save").click()
        shows(page, "It is in the catalogue as Our bot's")
        expect(verdict.locator("code")).to_have_count(2)
        curl, python = verdict.locator("code").all_inner_texts()
        answered = json.loads(subprocess.check_output(["bash", "-c", curl]))
        text = answered["choices"][0]["message"]["content"]
        assert (
            text
            and subprocess.check_output([sys.executable, "-c", python], text=True) == f"{text}\n"
        )

        page.goto(page.get_by_role("link", name="Chat with it").get_attribute("href"))
        expect(page.get_by_role("combobox")).to_have_count(1)
        send(page, "Hello")
        expect(turn(page, 0)).to_contain_text("llamacpp, 8-bit")
        expect(turn(page, 0)).to_contain_text(text)
        page.context.close()


def test_a_model_is_made_smaller_tried_applied_and_undone(
    models, browser, tmp_path, own_conversions
):
    entry = described(
        models.small, label="Small", backend="llamacpp", engine={"precision": "float16"}
    )
    catalog = write_catalog(tmp_path, {"small": entry})
    before = catalog.read_text()
    with dashboard(catalog) as server:
        page = open_page(browser, f"{server.url}/models")
        button(page, "Make it faster").click()
        page.get_by_text("Least memory").click()
        settle(page)
        choose(page, page.get_by_role("combobox", name="What it will be asked"), "Short questions")
        shows(page, "Prompts of 96 tokens")
        shows(page, "The converted copies take")
        button(page, "Start").click()
        button(page, "Cancel").click()
        button(page, "Go on with it").click()
        expect(page.locator(".st-key-tuning")).to_be_visible()
        page.reload()
        result = page.locator(".st-key-tuned")
        expect(result).to_contain_text("Small, 8-bit", timeout=FIRST_USE_MS)
        expect(result).to_contain_text("the same next word")
        expect(page.locator(".st-key-chart-tuning .scatterlayer .point")).to_have_count(3)
        button(page, "Apply").click()
        shows(page, "In use")
        assert "q8_0" in catalog.read_text()
        button(page, "Undo").click()
        wait_for(lambda: catalog.read_text() == before)
        button(page, "of copies that lost").click()
        shows(page, "Freed")
        assert len(list(own_conversions.glob("converted/*/"))) == 2  # The current, and the best.
        button(page, "Try it").click()
        shows(page, "8-bit on llamacpp")
        page.get_by_role("link", name="History").click()
        page.get_by_role("tab", name="Tuning").click()
        button(page, "Open").click()
        expect(result).to_contain_text("Small, 8-bit")
        page.context.close()


def test_the_command_prints_every_variant(models, tmp_path):
    catalog = write_catalog(tmp_path, {"tiny": described(models.tiny)})
    flags = ("-m", "tiny", "--input-tokens", 64, "--output-tokens", 4, "--catalog", catalog)
    found = json.loads(abreast("tune", *flags, "--minutes", 0.02, "--bits", 16, "--json").stdout)
    assert found["status"] == "finished" and found["current"]["backend"] == "dashinfer"
    assert found["best"]["total_p50_s"] > found["best"]["ttft_p50_s"] > 0
    for one in found["variants"]:
        assert one["skipped"] or (one["peak_rss_mb"] and 0 <= one["same_top_token"] <= 1)
    assert abreast("tune", *flags, "--goal", "price").returncode == 2
