"""A setting that hands a model to another backend is shown with that backend's memory and notes."""

from contextlib import closing

import pytest

from common.jobs import Job
from common.units import size_text
from compare.cost import costs
from manage.settings.values import Values
from manage.workspace import Workspace
from tests.browser import wait_for
from tests.checkpoints import described, write_catalog
from tests.test_settings import proposed


@pytest.fixture
def workspace(models, tmp_path):
    entries = {"m": described(models.tiny, engine={"precision": None})}
    with closing(Workspace(write_catalog(tmp_path, entries))) as opened:
        yield opened


def settled_cost(workspace, new):
    saved, previews = workspace.catalog(), workspace.previews
    costs(saved, new, previews)
    wait_for(lambda: previews.answered() == previews.asked)
    (cost,) = costs(saved, new, previews)
    return cost


@pytest.mark.parametrize(
    ("scope", "change", "backend"),
    [
        ("m", {"precision": "q8_0"}, "llamacpp"),
        ("m", {"precision": "float16", "context_length": 512}, "llamacpp"),
        (None, {"precision": "q4_0"}, "llamacpp"),
        ("m", {"backend": "transformers"}, "transformers"),
        ("m", {"context_length": 512}, "dashinfer"),
    ],
    ids=str,
)
def test_the_cost_is_that_of_the_backend_that_will_run(workspace, scope, change, backend):
    new = proposed(workspace, scope, **change)[1]
    cost, entry = settled_cost(workspace, new), new.models["m"]
    preview = workspace.registry.preview(entry, Job())
    needed = preview.unloaded.memory_with(entry.engine, entry.engine.max_batch)
    assert preview.variant.backend == backend and f"up to {size_text(needed)} of" in str(cost.text)
    if backend == "dashinfer":
        assert cost.engine_change is None
    else:
        assert f"from dashinfer to {backend}." in str(cost.engine_change)


@pytest.mark.parametrize("scope", ["m", None])
def test_the_notes_follow_the_precision_before_any_file_is_read(workspace, scope):
    notes = Values(proposed(workspace, scope, precision="q8_0")[1], scope).caveats()
    assert "llamacpp ignores" in str(notes["frequency_penalty"])
    assert not {"json_schema", "choices", "speculation"} & notes.keys()


def test_the_page_says_that_the_engine_changes(workspace, open_app):
    page = open_app(workspace, "settings")
    page.expand("Advanced")
    page.shows("dashinfer ignores")
    page.choose("q8_0")
    page.part("review").shows("from dashinfer to llamacpp. dashinfer has no precision q8_0. Needs")
    page.part("setting-precision").shows("so the model runs on llamacpp")
    assert "dashinfer ignores" not in page.text and "dashinfer cannot" not in page.text
