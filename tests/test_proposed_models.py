"""The chat models that Choose proposes."""

import threading
from contextlib import closing
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backends.kinds import backend_rules
from catalog.reading import SHIPPED, read_catalog
from common.errors import UserError
from compare.previews import Readiness
from compare.proposed_models import proposed_models
from manage.workspace import Workspace
from tests.checkpoints import write_catalog
from weights.encoders import names_a_shipped_encoder

ALL = read_catalog(SHIPPED, backend_rules()).models.values()
WRITERS = [entry for entry in ALL if not names_a_shipped_encoder(entry)]
ENGLISH, CHINESE = ["Where is my card?"], ["我的卡在哪里？", "Refund, please"]
QWEN, SMOL = ["qwen2.5-0.5b", "qwen2.5-1.5b"], ["smollm2-135m", "smollm2-360m"]
NO_QWEN = {entry.id: Readiness.UNREACHABLE for entry in WRITERS if "qwen" in entry.id}


def on_disk(*models):
    return dict.fromkeys(models, Readiness.READY)


def proposed(states, texts=ENGLISH, last_used=(), writers=WRITERS):
    previews = SimpleNamespace(
        readiness=lambda entry: states.get(entry.id, Readiness.TO_DOWNLOAD), get=lambda *_: None
    )
    return proposed_models(writers, texts, last_used, previews)


@pytest.mark.parametrize(
    ("states", "texts", "last_used", "models"),
    [
        ({}, ENGLISH, [], QWEN),
        (NO_QWEN, ENGLISH, [], SMOL),
        (NO_QWEN, ENGLISH, QWEN, SMOL),
        (NO_QWEN, CHINESE, [], SMOL),
        (on_disk(*SMOL), ENGLISH, [], SMOL),
        (on_disk(*SMOL), CHINESE, SMOL, QWEN),
        (on_disk(SMOL[0], QWEN[0]), ENGLISH, [], QWEN),
        (on_disk("qwen3-4b"), ENGLISH, [], ["qwen3-0.6b", "qwen3-4b"]),
        (on_disk(*SMOL), ENGLISH, ["qwen2.5-3b"], [QWEN[0], "qwen2.5-3b"]),
        ({}, ENGLISH, [SMOL[0], QWEN[1], "gone"], [SMOL[0], QWEN[1]]),
        ({QWEN[1]: Readiness.TOO_LARGE}, ENGLISH, [], [QWEN[0], "qwen2.5-3b"]),
    ],
)
def test_two_sizes_of_the_family_that_is_nearest_to_hand(states, texts, last_used, models):
    assert proposed(states, texts, last_used) == models


def test_qwen_comes_first_wherever_the_catalogue_lists_it():
    assert all("qwen" in model for model in proposed({}, writers=WRITERS[::-1]))


@given(st.lists(st.sampled_from(Readiness), min_size=len(WRITERS), max_size=len(WRITERS)))
def test_a_model_that_cannot_run_is_proposed_only_if_none_can(readiness):
    states = dict(zip((entry.id for entry in WRITERS), readiness, strict=True))
    can_run = {model for model, state in states.items() if state <= Readiness.UNKNOWN}
    models = proposed(states, CHINESE)
    assert models and set(models) <= (can_run or set(states))
    if any("qwen" in model for model in can_run):
        assert all("qwen" in model for model in models)


def test_the_page_follows_what_is_found_out_until_the_user_picks(open_app, scripted, tmp_path):
    hub_has_answered, footprint = threading.Event(), scripted.footprint

    def unless_qwen(self, job):
        if "Qwen" in self.entry.name:
            hub_has_answered.wait(120)
            raise UserError("The hub cannot be reached.")
        return footprint(self, job)

    scripted.footprint = unless_qwen
    names = ["Qwen-1B", "Qwen-2B", "Other-1B", "Other-2B", "Other-4B"]
    entries = {
        name.lower(): {"backend": "scripted", "source": {"path": name}, "label": name}
        for name in names
    }
    with closing(Workspace(write_catalog(tmp_path, entries))) as workspace:
        page = open_app(workspace, "choose")
        page.choose("Type or paste")
        page.fill("Your questions", "Why?")

        def models():
            return page.widget("Models", ("multiselect",)).value

        assert models() == ["qwen-1b", "qwen-2b"] and not page.labelled("Measure")
        hub_has_answered.set()
        page.wait_for(lambda: models() == ["other-1b", "other-2b"])
        page.click("Other")
        page.reload()
        assert models() == ["other-1b", "other-2b", "other-4b"]
