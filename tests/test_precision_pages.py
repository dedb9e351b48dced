"""Precisions and ready-made files on the pages, in Chromium."""

import re
from contextlib import closing

from playwright.sync_api import expect

from tests.browser import (
    FIRST_USE_MS,
    button,
    choose,
    click_both,
    dashboard,
    open_page,
    send,
    settle,
    turn,
)
from tests.checkpoints import described, write_catalog
from tests.ggufs import publish
from tests.hub_server import MODEL, Hub
from tests.test_chat_page import column, stored
from tests.test_gguf import keep_as_other_programs_do


def go_to(page, name):
    page.get_by_role("link", name=name).first.click()


def test_one_model_on_dashinfer_and_at_8_bits_side_by_side(browser, models, tmp_path, home):
    short = {"generation": {"max_new_tokens": 12, "temperature": 0}}
    entries = {"small": described(models.small, label="Smol", engine={"precision": "auto"})}
    with dashboard(write_catalog(tmp_path, entries, defaults=short)) as server:
        page = open_page(browser, server.url)
        button(page, "Add a column").click()
        expect(page.get_by_text("Needs about")).to_have_count(2)
        page.locator('[class*="st-key-settings-"] button:visible').nth(1).click()
        choose(
            page, page.get_by_test_id("stPopoverBody").get_by_role("combobox"), "8-bit on llamacpp"
        )
        settle(page)
        page.keyboard.press("Escape")
        send(page, "What is the capital of France?")
        expect(turn(page, 0).get_by_text("First token after")).to_have_count(
            2, timeout=FIRST_USE_MS
        )
        expect(column(page, 0, 0)).to_contain_text(re.compile(r"Smol\s+dashinfer.*Paris"))
        expect(column(page, 0, 1)).to_contain_text(re.compile(r"Smol, 8-bit\s+llamacpp.*Paris"))

        page.reload()
        send(page, "And of Italy?")
        expect(column(page, 1, 1)).to_contain_text(re.compile(r"Rome.*\d+ reused"))
        expect(turn(page, 1).locator(".js-plotly-plot")).to_contain_text("prompt reused")
        expect(column(page, 1, 0)).not_to_contain_text("reused")
        first, second = (row for row in stored(home) if row["backend"] == "llamacpp")
        assert second["cached_tokens"] >= first["prompt_tokens"] and second["precision"] == "q8_0"

        go_to(page, "Models")
        said = r"8-bit copy.*same next word as the original \d\d times in 100 in English"
        expect(page.locator(".st-key-card-small")).to_contain_text(re.compile(said))
        button(page.locator(".st-key-card-small"), "Settings").click()
        page.get_by_text("Advanced").click()
        expect(page.get_by_role("row").filter(has_text="q8_0")).to_contain_text("136 MB")


def test_a_newcomer_starts_on_what_runs_and_hears_of_a_refusal_once(browser, models, tmp_path):
    def on_the_hub(name):
        return {"backend": "dashinfer", "label": name, "source": {"huggingface": f"owner/{name}"}}

    entries = {"a": on_the_hub("Alpha"), "b": on_the_hub("Beta")}
    entries |= {name: described(models.tiny, label=name) for name in ("Near", "Here")}
    with closing(Hub({})) as hub:
        hub.refuses = True
        with dashboard(write_catalog(tmp_path, entries), HF_ENDPOINT=hub.url) as server:
            page = open_page(browser, server.url)
            expect(page.get_by_text("Needs about")).to_have_count(2)
            expect(page.get_by_test_id("stAlert")).to_have_count(0)
            for place, name in enumerate(("Alpha", "Beta")):
                choose(page, page.get_by_role("combobox").nth(place), f"{name} · cannot be reached")
                settle(page)
            alert = page.get_by_test_id("stAlert")
            expect(alert).to_contain_text(re.compile("refused to send.*The same goes for Beta"))
            expect(alert).to_have_count(1)
            click_both(button(page, "Use Near"), button(page, "Use Here"))
            expect(alert).to_have_count(0)
            expect(page.get_by_text("Needs about")).to_have_count(2)


def test_files_are_added_from_a_hub_and_from_ollama_and_timed(browser, models, tmp_path):
    [file] = publish(models.tiny, tmp_path / "Tiny-Q8_0.gguf")
    keep_as_other_programs_do(tmp_path / "user", file)
    folder = tmp_path / "user/elsewhere/Qwen/Tiny-GGUF"
    catalog = tmp_path / "models.yaml"
    catalog.write_text(
        "version: 1\ndefaults:\n  engine: {threads: 1}\nmodels:\n"
        f"  tiny:\n    backend: llamacpp\n    source: {{path: '{models.tiny}'}}\n"
    )
    with closing(Hub({"tiny-q8_0.gguf": file.read_bytes()})) as hub:
        env = {"HOME": str(tmp_path / "user"), "HF_HUB_CACHE": str(tmp_path / "hub")}
        with dashboard(catalog, HF_ENDPOINT=hub.url, **env) as server:
            page = open_page(browser, f"{server.url}/models")
            adding = page.locator(".st-key-adding")
            address = f"https://huggingface.co/{MODEL}/blob/main/tiny-q8_0.gguf"
            for typed, card in ((address, "tiny-q8_0"), (str(folder), "tiny-q8_0-2")):
                page.get_by_label("A hub id").fill(typed)
                button(page, "Look it up").click()
                expect(adding).to_contain_text("will run on llamacpp, 8-bit")
                button(adding, "Add").click()
                expect(page.locator(f".st-key-card-{card}")).to_contain_text("unchecked")
            adding.get_by_text("From LM Studio / Ollama (2)").click()
            choose(page, adding.get_by_role("combobox"), "Ollama · tiny:0.5b · 8 MB · fits")
            button(adding, "Add").click()
            expect(page.locator(".st-key-card-tiny-0-5b")).to_contain_text("llamacpp, 8-bit")
            assert not hub.sent

            go_to(page, "Speed")
            choose(page, page.get_by_role("combobox").nth(1), "16-bit on llamacpp")
            page.keyboard.press("Escape")
            settle(page)
            button(page, "Start").click()
            expect(button(page, "Repeat")).to_be_visible(timeout=FIRST_USE_MS)
            expect(
                page.get_by_text(re.compile("tiny, 8-bit; tiny, 16-bit; .")).first
            ).to_be_visible()
            expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
