"""Teaching on Choose."""

from contextlib import closing

import pytest

from compare import encoders
from manage.workspace import Workspace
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
