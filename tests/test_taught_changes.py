"""A taught assistant learns again from a change, and is checked on rows that it did not learn."""

import json
from contextlib import closing
from itertools import product
from pathlib import Path

import pytest

from access.roles import AT_THE_MACHINE as ME
from assistants.assistant import Assistant
from assistants.changes.change import Change, Correction
from assistants.changes.changed_assistant import with_other_fields_from
from assistants.columns import Columns
from assistants.other_fields import entry_for_fields
from catalog.schema import Entry
from manage.workspace import Workspace
from tests import test_eval_command
from tests.checkpoints import write_catalog
from tests.filling import filled, labelled, records_in, run_sheet
from tests.tiny_encoders import write_encoder

abreast = test_eval_command.abreast
TEAMS = {"invoice": "billing", "crash": "technical", "parcel": "shipping"}
OPENINGS = ("my", "the", "this", "our", "that", "your", "one", "any", "each", "some", "no", "its")


@pytest.mark.slow
def test_it_learns_a_new_label_and_a_new_name(abreast, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encoder = write_encoder(tmp_path / "encoder", words=[*TEAMS, *OPENINGS, "price"])
    catalog = write_catalog(
        tmp_path, {"e": {"backend": "transformers", "source": {"path": str(encoder)}}}
    )
    lines = [f"{first} {word} {word},{TEAMS[word]}" for first, word in product(OPENINGS, TEAMS)]
    Path("past.csv").write_text("\n".join(["Message,Team", *lines]))
    columns = ("--prompt-column", "Message", "--expected-column", "Team")
    taught = ("--teach", "--sure", "80%", "--save", "sorter")
    assert abreast("eval", "past.csv", "-m", "e", *columns, *taught).returncode == 0

    with closing(Workspace(catalog)) as workspace:
        week = "\n".join(["Message", *(f"{first} price price" for first in OPENINGS)])
        for row in workspace.sheets.rows_of(run_sheet(workspace, week)):
            assert row.cells["Team"] in TEAMS.values()
            workspace.changes.correct("sorter", row, {"Team": "sales"}, ME)
        workspace.changes.rename("sorter", "Team", "billing", "money", ME)
        run = workspace.changes.check_again("sorter", ME)
        assert run.job.wait(300) and run.result.problem is None
        comparison = workspace.changes.pending("sorter").comparison
        assert comparison.saved.fraction == comparison.changed.fraction == "36/36"

        before, after = workspace.assistants.get("sorter"), workspace.changes.save("sorter", ME)
        assert after.assistant.learned not in (before.assistant.learned, "", None)
        assert (after.row_count, after.score.unmarked.sure) == (48, 0.8)
        for header in workspace.evaluations.store.evaluations.latest(10):
            workspace.evaluations.delete(header, ME)  # The version keeps what it learned.
        written = filled(workspace, "Message\nprice price\ninvoice invoice\n")
    assert [row["Team"] for row in records_in(written)] == ["sales", "money"]


def test_a_correction_reaches_the_examples_for_the_fields_that_are_prompted():
    def rows_of(lines):
        return labelled(f"Message,Team,Summary\n{lines}", expected="Team,Summary")

    rows = rows_of("It broke,technical,A fault\nPay me,billing,Wrong\n")
    chat = Entry(id="e", backend="transformers", source={"path": "nowhere"})
    other = entry_for_fields(chat, ["Summary"], rows)
    taught = Assistant(chat.with_values({"learned": "0" * 64, "for_other_fields": other.to_json()}))
    assert with_other_fields_from(taught, rows).entry.to_json() == taught.entry.to_json()

    [corrected] = rows_of("Pay me,billing,A refund\n")
    change = Change(Columns("Message"), (Correction(corrected, was_wrong=True),))
    changed = with_other_fields_from(taught, change.applied_to(rows)).entry.other_fields_entry
    summaries = {json.loads(example.answer)["Summary"] for example in changed.examples}
    assert summaries == {"A fault", "A refund"}
