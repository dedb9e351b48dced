"""Precisions and ready-made files on the pages."""

import re
from contextlib import closing

from playwright.sync_api import expect

from tests.browser import button, choose, click_both, dashboard, open_page, settle
from tests.checkpoints import described, write_catalog
from tests.ggufs import publish
from tests.hub_server import MODEL, Hub
from tests.test_chat_page import stored
from tests.test_gguf import keep_as_other_programs_do


def test_one_model_on_dashinfer_and_at_8_bits_side_by_side(open_app, models, tmp_path, home):
    short = {"generation": {"max_new_tokens": 12, "temperature": 0}}
    entries = {"tiny": described(models.tiny, label="Tiny", engine={"precision": "auto"})}
    page = open_app(write_catalog(tmp_path, entries, defaults=short))
    page.click("Add a column")
    page.shows("Needs about", times=2)
    page.choose("8-bit on llamacpp", nth=1)
    page.send("What is the capital of France?")
    first_turn, second_turn = page.part("turn-0"), page.part("turn-1")
    first_turn.shows("First word after", times=2, seconds=600)
    first_turn.column(0).shows("Tiny run by dashinfer")
    first_turn.column(1).shows("Tiny, 8-bit run by llamacpp")

    page.reload()
    page.send("And of Italy?")
    second_turn.shows("Retry", times=2)
    first, second = (row for row in stored(home) if row["backend"] == "llamacpp")
    assert second["cached_tokens"] >= first["prompt_tokens"] and second["precision"] == "q8_0"
    assert f"\n{second['cached_tokens']} remembered" in second_turn.column(1).text
    assert "had less to read" in str(second_turn.charts())
    assert "remembered" not in second_turn.column(0).text

    page.go("models")
    card = page.part("card-tiny")
    said = r"8-bit copy.*same next word as the original \d\d times in 100 in English"
    card.wait_for(lambda: re.search(said, card.tooltips))
    card.click("Settings")
    page.expand("Advanced")
    page.shows(re.compile(r"q8_0: .* \| 7 MB\n"))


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


def test_files_are_added_from_a_hub_and_from_ollama_and_timed(
    open_app, models, hubs, tmp_path, monkeypatch
):
    [file] = publish(models.tiny, tmp_path / "Tiny-Q8_0.gguf")
    keep_as_other_programs_do(tmp_path / "user", file)
    folder = tmp_path / "user/elsewhere/Qwen/Tiny-GGUF"
    catalog = tmp_path / "models.yaml"
    catalog.write_text(
        "version: 1\ndefaults:\n  engine: {threads: 1}\nmodels:\n"
        f"  tiny:\n    backend: llamacpp\n    source: {{path: '{models.tiny}'}}\n"
    )
    hub = hubs["huggingface"]
    hub.replace("tiny-q8_0.gguf", file.read_bytes())
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    page = open_app(catalog, "models")
    adding = page.part("adding")
    address = f"https://huggingface.co/{MODEL}/blob/main/tiny-q8_0.gguf"
    for typed, card in ((address, "tiny-q8_0"), (str(folder), "tiny-q8_0-2")):
        page.fill("A hub id", typed)
        page.click("Look it up")
        adding.shows("will run on llamacpp, 8-bit")
        adding.click("Add")
        assert "unchecked" in page.part(f"card-{card}").tooltips
    adding.choose("From LM Studio / Ollama (2)")
    adding.choose("Ollama · tiny:0.5b · 8 MB · fits")
    adding.click("Add")
    added = page.part("card-tiny-0.5b")
    added.wait_for(lambda: "llamacpp, 8-bit" in added.tooltips)
    assert not hub.sent

    page.go("speed")
    page.choose("16-bit on llamacpp")
    page.choose("Custom")
    page.fill("Rounds", 1)
    page.click("Start")
    page.shows("Repeat", seconds=600)
    page.shows(re.compile("tiny, 8-bit; tiny, 16-bit; ."))
    assert not page.all("error")
