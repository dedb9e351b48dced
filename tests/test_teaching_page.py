"""Teaching on Choose."""

import shutil
from contextlib import closing

import pytest

from common import clock
from compare import encoders
from compare.evaluation import teaching
from manage.workspace import Workspace
from tests.checkpoints import write_catalog
from tests.evaluating import reply_with
from tests.teaching import as_csv, catalog_with_encoder, tickets

SWITCH, SURE = "Also teach the models", "Unmarked rows right"


@pytest.mark.slow
def test_rows_are_taught_on_choose_and_the_result_is_saved(
    open_app, scripted, tmp_path, monkeypatch
):
    reply_with(scripted, lambda *_: "billing")
    with closing(Workspace(catalog_with_encoder(tmp_path, scripted))) as workspace:
        monkeypatch.setattr(encoders, "encoders_for", lambda _: [str(tmp_path / "encoder")])
        page = open_app(workspace, "choose")
        page.choose("Upload a file")
        page.upload("few.csv", as_csv(tickets(20), ("question", "answer")).encode())
        page.shows("Rows: 20,")
        page.expand("More settings")
        assert not (page.labelled(SWITCH) or page.labelled(SURE))

        page.upload("past.csv", as_csv(tickets(120), ("question", "answer")).encode())
        page.shows("Also measured: encoder, a small model that learns from your rows.")
        page.shows("into one of these 3: account, billing, delivery")
        page.shows("examples too, and so are not scored")
        page.choose("90%", SURE)
        page.shows("Models to teach: 1.")
        page.click("Measure")
        page.shows("Run encoder, taught, the smallest model that meets every need.")
        page.shows("rows an hour. It sorts")
        page.reload()
        page.shows("and at least 90% of those are right. You check the rest.")
        page.expand("Answers and details")
        page.open_tab("What it learned")
        page.shows("The score against the rows learned from")
        assert not {"Capacity", "Blind votes"} & {tab.label for tab in page.all("tab")}
        for tab in ("Details", "Scores", "Answers"):
            page.open_tab(tab)
        page.choose("Check this")
        report = page.download("Report")
        assert b"What it learned" in report and b"of which at least 90% right" in report
        page.click("Save")
        page.shows("Saved as past, version 1.")
        saved = workspace.assistants.get("past")
        assert (saved.assistant.method, saved.score.unmarked.sure) == ("taught", 0.9)

        page.expand("More settings")
        page.choose("99%", SURE)
        page.shows("Models to teach: 1.")
        page.fill(SWITCH, False)
        page.shows("Use this anyway")  # The prompted model alone, from its stored answers.
        assert "Models to teach" not in page.text and not page.labelled(SURE)


@pytest.mark.slow
def test_a_teaching_that_ran_out_of_time_is_done_by_measuring_the_rest(
    open_app, scripted, tmp_path, monkeypatch
):
    reply_with(scripted, lambda *_: "billing")
    catalog_with_encoder(tmp_path, scripted)
    encoder = tmp_path / "encoder"
    entries = {
        "b": {
            "backend": "scripted",
            "source": {"path": str(shutil.copytree(encoder, tmp_path / "b"))},
        },
        "encoder": {"backend": "transformers", "source": {"path": str(encoder)}},
    }
    original, now = teaching.teach, clock.now

    def too_slow_once(entry, cases, sure, registry, job):
        if entry.id == "b" and clock.now is now:
            monkeypatch.setattr(clock, "now", lambda: now() + 3600)
            job.pause(600)
        return original(entry, cases, sure, registry, job)

    monkeypatch.setattr(teaching, "teach", too_slow_once)
    monkeypatch.setattr(encoders, "encoders_for", lambda _: [str(encoder)])
    with closing(Workspace(write_catalog(tmp_path, entries))) as workspace:
        page = open_app(workspace, "choose")
        page.upload("past.csv", as_csv(tickets(60), ("question", "answer")).encode())
        page.expand("More settings")
        page.shows("Models to teach: 2.")
        page.click("Measure")
        page.shows("The time ran out before every model was taught.")
        page.reload()
        page.shows("Not taught, as the time ran out.")
        page.click("Measure the rest")
        page.shows("All is measured.")
        assert "time ran out" not in page.text
