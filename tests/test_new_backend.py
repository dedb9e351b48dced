"""The backend in docs/backends.md, with nothing else changed, through the whole product."""

import re
from contextlib import closing

import openai
import pytest

from backends.kinds import BACKENDS
from common.errors import UserError
from compare.chat.columns import Column, entry_in
from compare.speed.cells import Limits, cells_of
from compare.speed.grid import Grid
from compare.speed.plan import Plan
from compare.verdict.needs import Needs
from manage.workspace import Workspace
from scoring.case import Case
from tests.asking import user
from tests.browser import ROOT
from tests.evaluating import evaluate
from tests.test_api import in_this_process


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    page = (ROOT / "docs" / "backends.md").read_text("utf-8")
    the_class, registration, catalog = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    monkeypatch.setitem(BACKENDS, "parrot", None)  # So that it goes again.
    exec(the_class + registration, {"BACKENDS": BACKENDS})
    (tmp_path / "models.yaml").write_text(catalog)
    with closing(Workspace(tmp_path / "models.yaml")) as opened:
        yield opened


def test_it_chats_and_its_reply_is_stored(workspace):
    conversation = workspace.new_conversation([Column("polly", {"top_k": 3})])
    (reply,) = conversation.ask("Pieces of eight", workspace.catalog()).replies.values()
    assert conversation.wait(60)
    record = reply.record
    assert (record.backend, record.text, record.output_tokens) == ("parrot", "Pieces of eight ", 3)
    assert record.ignored == ["top_k"]
    assert workspace.model_manager.status(workspace.catalog().entry("polly")).state == "loaded"
    with workspace.database.transaction() as connection:
        assert [row[0] for row in connection.execute("SELECT text FROM requests")] == [record.text]


def test_it_takes_a_speed_test(workspace):
    plan = Plan(("polly",), Grid((40,), (8,), (1, 12), rounds=2))
    test = workspace.runner.start(workspace.speed_tests.prepare(plan, workspace.catalog()))
    assert test.job.wait(120) and test.result.status == "finished"
    rows = [cell.row(Limits()) for cell in cells_of(test.result)]
    assert [(row["requests"], row["errors"], row["exact"]) for row in rows] == [
        (2, 0, True),
        (24, 0, True),
    ]
    assert all(0 < row["decode_tokens_per_s"] <= 1000 for row in rows)


def test_it_answers_through_the_api(workspace):
    with in_this_process(workspace) as port:
        client = openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="none")
        asked = {"model": "polly", "messages": [user("Pieces of eight")], "max_tokens": 2}
        (choice,) = client.chat.completions.create(**asked).choices
        chunks = client.chat.completions.create(**asked, stream=True)
        streamed = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    assert (choice.message.content, choice.finish_reason) == (streamed, "length")
    assert streamed == "Pieces of "


def test_a_precision_is_known_once_a_backend_declares_it(workspace, monkeypatch):
    text = b"defaults:\n  engine: {precision: Q8}\n"
    text += b"models:\n  polly:\n    backend: parrot\n    engine: {precision: q8}\n"
    with pytest.raises(UserError) as refusal:
        workspace.catalog_store.parse(text)
    for line, value in ((2, "Q8"), (6, "q8")):
        said = f"Line {line}: precision cannot be “{value}”. Use one of: auto, float32, float16,"
        assert said in str(refusal.value)
    with pytest.raises(UserError, match="precision cannot be “q8”"):
        entry_in(Column("polly", {"precision": "q8"}), workspace.catalog())
    monkeypatch.setattr(BACKENDS["parrot"], "precisions", ("q8",))
    assert workspace.catalog_store.parse(text).entry("polly").engine.precision == "q8"


def test_it_is_evaluated(workspace):
    verdict = evaluate(
        workspace, [Case("Pieces of eight", "eight", "contains")], ["polly"], Needs(wait_s=60)
    )
    assert verdict.winner.variant.id == "polly"
