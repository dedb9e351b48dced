"""What may befall a reply while it is being written."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from access.roles import User
from compare.chat import answering
from compare.chat.columns import Column, mend
from manage.workspace import Workspace
from tests.browser import dashboard, open_page, send, turn, wait_for
from tests.checkpoints import described, write_catalog
from tests.servers import HANG, OpenAi, delta


def endings(workspace, conversation_id):
    return [
        (r.text, r.finish_reason) for r in workspace.conversations.records(conversation_id, User())
    ]


def test_a_killed_dashboard_leaves_its_reply_interrupted_and_no_other(browser, open_app, tmp_path):
    with closing(OpenAi()) as server:
        catalog = write_catalog(tmp_path, {"far": {"backend": "openai", "url": server.url}})
        server.scripts = [[delta(content="Elsewhere"), HANG], [delta(content="Half of it"), HANG]]
        with closing(Workspace(catalog)) as other:
            alive = other.new_conversation([Column("far")])
            (reply,) = alive.ask("Still going", other.catalog()).replies.values()
            wait_for(lambda: reply.record.text)
            with dashboard(catalog) as killed:
                page = open_page(browser, killed.url)
                send(page, "Do not lose this")
                expect(turn(page, 0)).to_contain_text("Half of it")
                lost = other.conversations.latest(User(), 1, words=["lose"])[0].id
                wait_for(lambda: endings(other, lost) == [("Half of it", None)])
                killed.kill()
            page.close()

            page = open_app(catalog, "history")
            row, live_row = (page.part(f"conversation-{id_}") for id_ in (lost, alive.id))
            assert "Interrupted" in row.text
            assert live_row.labelled("Open") and "Interrupted" not in live_row.text
            assert b"Interrupted" in row.download("Text")
            assert b'"interrupted"' in row.download("Everything (JSON)")

            page = open_app(catalog, chat=alive.id)
            page.part("turn-0").shows("Another Abreast is still writing")
            alive.stop()
            assert alive.wait(60)
            page.reload()
            page.part("turn-0").shows("Stopped")

            page = open_app(catalog, chat=lost)
            for text in ("Do not lose this", "Half of it", "was closed during this reply"):
                page.part("turn-0").shows(text)
            page.send("And now?")
            page.part("turn-1").shows("Finished")
            assert [ending for _, ending in endings(other, lost)] == ["interrupted", "stop"]


def test_the_prompt_is_stored_before_any_model_has_loaded(scripted_workspace, scripted):
    scripted.may_load.clear()
    conversation = scripted_workspace.new_conversation([Column("a"), Column("b")])
    conversation.ask("hi", scripted_workspace.catalog())
    assert endings(scripted_workspace, conversation.id) == [("", None)] * 2


def test_closing_interrupts_a_reply_and_a_retry_mends_it(scripted_workspace, scripted, monkeypatch):
    monkeypatch.setattr(answering, "KEEP_EVERY_S", 0)
    scripted.may_finish.clear()
    with closing(Workspace(scripted_workspace.catalog_file)) as earlier:
        conversation = earlier.new_conversation([Column("a")])
        conversation.ask("hi", earlier.catalog())
        wait_for(lambda: endings(earlier, conversation.id) == [("a says ", None)])
    workspace, store = scripted_workspace, scripted_workspace.conversations
    assert endings(workspace, conversation.id) == [("a says ", "interrupted")]
    assert store.interrupted(stored := store.get(conversation.id, User()))
    scripted.may_finish.set()
    again = workspace.conversation(conversation.id)
    again.retry(again.columns[0], workspace.catalog())
    assert again.wait(60) and not store.interrupted(stored)


@pytest.mark.parametrize(
    ("change", "notice"), [("settings", "settings changed"), ("removal", "left the catalogue")]
)
def test_a_real_reply_outlasts_a_change_to_the_catalogue(models, tmp_path, change, notice):
    def written(name, context, tokens):
        generation = {"max_new_tokens": tokens, "ignore_eos": True, "temperature": 0}
        entry = described(models.tiny, context=context, generation=generation)
        return write_catalog(tmp_path, {name: entry})

    with closing(Workspace(written("first", 1024, 600))) as workspace:
        long, other = (workspace.new_conversation([Column("first")]) for _ in range(2))
        with workspace.catalog_store._lock:  # The reply cannot be done before the file has changed.
            (reply,) = long.ask("hi", workspace.catalog()).replies.values()
            wait_for(lambda: reply.record.text or reply.record.error, seconds=600)
            written("first" if change == "settings" else "second", 256, 4)
            told = [mend(chat.columns[0], workspace.catalog()) for chat in (long, other)]
            other.ask("meanwhile", workspace.catalog())
        assert long.wait(600) and other.wait(600)
        assert ("no longer in the catalogue" in "".join(map(str, told[0]))) == (change == "removal")
        long.ask("next", workspace.catalog())
        assert long.wait(600)
        whole, following = workspace.conversations.records(long.id, User())
        (meanwhile,) = workspace.conversations.records(other.id, User())
    found = [
        (record.finish_reason, record.output_tokens, record.settings["context_length"])
        for record in (whole, meanwhile, following)
    ]
    assert found == [("length", 600, 1024), ("length", 4, 256), ("length", 4, 256)]
    assert notice in str(whole.notices[-1]) and meanwhile.notices == whole.notices[:-1]


def test_a_column_whose_settings_no_longer_fit_is_reset(tmp_path):
    served = {"a": {"backend": "openai", "url": "http://127.0.0.1:9/v1"}}
    with closing(Workspace(write_catalog(tmp_path, served))) as workspace:
        column = Column("a", {"backend": "transformers"})
        (told,) = mend(column, workspace.catalog())
    assert "were reset" in str(told) and column.overrides == {}


def test_a_conversation_goes_on_in_a_new_history(scripted_workspace):
    workspace = scripted_workspace
    conversation = workspace.new_conversation([Column("a")])
    for prompt in ("lost with the old file", "kept"):
        workspace.conversations.delete(conversation.id, User())
        assert conversation.ask(prompt, workspace.catalog()).job.wait(60)
    with closing(Workspace(workspace.catalog_file)) as later:
        restored = later.conversation(conversation.id)
    assert [len(turn.replies) for turn in restored.turns] == [0, 1]
