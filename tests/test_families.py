"""Finding a catalogue's families, and picking all their sizes with one click."""

import threading
from unittest.mock import Mock

import pytest

from backends.contract import Footprint
from backends.kinds import BACKENDS, backend_rules
from backends.preview import Preview
from backends.registry import Registry
from catalog.reading import SHIPPED, read_catalog
from catalog.schema import Entry
from common.errors import UserError
from common.i18n import msg
from common.units import GB
from compare.families import families_of, name_of, sizes_that_fit
from compare.previews import Previews
from tests.checkpoints import write_catalog
from tests.scripted import ScriptedBackend

HERE = {"source": {"path": "/weights"}}


def entry(model="mine", **settings):
    if "remote_model" in settings:
        settings["url"] = "http://127.0.0.1:11434"
    return Entry.model_validate({"id": model, "backend": "llamacpp", **settings})


def sizes_by_family(entries):
    return {family.name: list(family.sizes) for family in families_of(entries)}


def test_the_shipped_catalogue_has_four_families():
    assert sizes_by_family(read_catalog(SHIPPED, backend_rules()).models.values()) == {
        "Qwen2.5": ["0.5B", "1.5B", "3B", "7B"],
        "Qwen3": ["0.6B", "1.7B", "4B", "8B"],
        "Qwen3.5": ["0.8B", "2B", "4B"],
        "SmolLM2": ["135M", "360M", "1.7B"],
    }


@pytest.mark.parametrize(
    ("settings", "family", "size"),
    [
        ({"remote_model": "qwen2.5:7b"}, "qwen2.5", "7B"),
        ({"remote_model": "qwen2.5:7b-instruct-q4_K_M"}, "qwen2.5", "7B"),
        ({"remote_model": "qwen2.5-coder:1.5b"}, "qwen2.5coder", "1.5B"),
        ({"remote_model": "a", "source": {"path": "/Q-1B"}, "label": "Q 7B (ours)"}, "q", "7B"),
        ({"remote_model": "llama3.2:3b"}, "llama3.2", "3B"),
        ({"source": {"huggingface": "meta-llama/Llama-3.2-1B-Instruct"}}, "llama3.2", "1B"),
        ({"source": {"huggingface": "Qwen/Qwen3-30B-A3B"}}, "qwen3", "30B"),
        ({"source": {"huggingface": "Qwen/Qwen3-4B-Base"}}, "qwen3 base", "4B"),
        ({"source": {"huggingface": "Qwen/Qwen2.5-14B-Instruct-1M"}}, "qwen2.5 1m", "14B"),
        ({"source": {"huggingface": "Qwen/Qwen2.5-3B-Instruct-GPTQ-Int4"}}, "qwen2.5", "3B"),
        ({"source": {"path": "/models/Qwen2___5-0___5B-Instruct/"}}, "qwen2.5", "0.5B"),
        ({"source": {"path": "D:\\models\\qwen2_7b"}}, "qwen2", "7B"),
        ({"source": {"path": "/m/qwen2-1_5b-instruct-q5_k_m.gguf"}}, "qwen2", "1.5B"),
        ({"source": {"path": "/m/qwen1_5-7b-chat-fp16.gguf"}}, "qwen1.5", "7B"),
        ({"gguf": "qwen2.5-7b-instruct-q4_0-00001-of-00002.gguf"}, "qwen2.5", "7B"),
        ({"source": {"path": "/blobs/sha256-7b01"}, "label": "SmolLM2 360M"}, "smollm2", "360M"),
    ],
)
def test_a_name_tells_the_family_and_the_size(settings, family, size):
    name = name_of(entry(**settings))
    assert (" ".join(name.family_key), name.size) == (family, size)


def test_base_models_fine_tunes_and_second_entries_of_a_size_are_no_further_sizes():
    hub_ids = ["Qwen2.5-7B-Instruct", "Qwen2.5-3B", "Qwen2.5-0.5B", "Qwen2.5-Coder-3B-Instruct"]
    entries = [entry(source={"huggingface": f"Qwen/{name}"}) for name in hub_ids]
    entries += [entry(remote_model=name) for name in ("qwen2.5:7b", "qwen2.5:14b", "qwen-plus")]
    entries.append(entry(source={"huggingface": "Qwen/Qwen2.5-1.5B-Instruct"}, adapter="me/lora"))
    assert sizes_by_family(entries) == {"Qwen2.5": ["7B", "14B"], "Qwen2.5 Base": ["0.5B", "3B"]}


def test_a_servers_chat_model_does_not_make_base_models_of_those_on_a_hub():
    entries = [entry(source={"huggingface": f"Qwen/Qwen3-{size}"}) for size in ("0.6B", "8B")]
    entries.append(entry(remote_model="qwen3:4b-instruct"))
    assert sizes_by_family(entries) == {"Qwen3": ["0.6B", "4B", "8B"]}


@pytest.mark.parametrize("early_looks", range(8))
def test_a_pick_is_not_final_with_a_size_whose_problem_was_found_meanwhile(early_looks):
    too_large = Preview(Mock(), Mock(), problem=msg("will not fit"))
    previews = Previews(Mock(loaded=lambda _: None))
    previews.get = Mock(side_effect=[None] * early_looks + [too_large] * 8)
    [family] = families_of([entry("fam-1b", **HERE), entry("fam-2b", **HERE)])
    sizes = sizes_that_fit(family, previews, most=2)
    assert not (sizes.picked and sizes.is_final)


@pytest.fixture
def may_look():
    event = threading.Event()
    event.set()
    yield event
    event.set()


@pytest.fixture
def open_with(open_app, tmp_path, monkeypatch, may_look):
    """Opens a page on a machine with 10 GB, where a model takes 1 GB for each B in its name."""

    class Sized(ScriptedBackend.fresh()):
        def footprint(self, job):
            may_look.wait()
            if self.entry.id.endswith(("4b", "5b")):
                raise UserError("Nobody answers.")
            size = int(name_of(self.entry).parameters / 1e9 * GB)
            return Footprint(download=size, peak_memory=size)

    monkeypatch.setitem(BACKENDS, "scripted", Sized)
    monkeypatch.setattr(Registry, "capacity", lambda _: 10 * GB)

    def open_page(path, *models):
        entries = {m: {"backend": "scripted", "source": {"path": f"/{m}/"}} for m in models}
        return open_app(write_catalog(tmp_path, entries), path)

    return open_page


def test_one_click_picks_the_sizes_that_run_even_before_that_is_known(open_with, may_look):
    may_look.clear()
    page = open_with("speed", "x-1b", "fam-9b", "fam-20b", "fam-2b", "fam-4b")
    page.click("fam")
    assert page.widget("Models").value == ["fam-2b", "fam-4b", "fam-9b", "fam-20b"]
    may_look.set()
    page.shows("Left out: 4B (cannot be reached), 20B (will not fit).")
    page.shows("Downloading 11")
    assert page.widget("Models").value == ["fam-2b", "fam-9b"]

    page.choose("x-1b · needs a download")
    assert "Left out" not in page.text


@pytest.mark.parametrize(
    ("sizes", "picked", "left_out"),
    [
        ("9 1 2", "1 2", "9B (no room beside the smaller ones)"),
        ("0.6 1 1.7 2 3", "0.6 1 1.7 2", "3B (4 at most)"),
    ],
)
def test_chat_takes_the_sizes_that_it_can_hold_at_once(open_with, sizes, picked, left_out):
    page = open_with("chat", *(f"fam-{size}b" for size in sizes.split()))
    page.click("fam")
    page.shows(f"Left out: {left_out}.")
    page.shows("Your first message downloads it", times=len(picked.split()))
    assert [box.value for box in page.all("selectbox") if box.label == "Model"] == [
        f"fam-{size}b" for size in picked.split()
    ]


def test_the_models_come_back_if_no_size_proves_to_run(open_with, may_look):
    may_look.clear()
    page = open_with("speed", "one-1b", "other-2b", "fam-4b", "fam-5b")
    page.click("fam")
    assert page.widget("Models").value == ["fam-4b", "fam-5b"]
    may_look.set()
    page.shows("Left out: 4B, 5B (cannot be reached).")
    assert page.widget("Models").value == ["one-1b", "other-2b"]


def test_a_catalogue_with_no_family_has_no_such_row(open_with):
    assert "all sizes" not in open_with("speed", "one-1b", "other-2b").text
