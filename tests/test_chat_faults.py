"""What may befall a reply while it is being written."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from access.roles import User
from compare.chat import answering
from compare.chat.columns import Column, mend
from manage.workspace import Workspace
from tests.browser import button, dashboard, open_page, send, turn, wait_for
from tests.checkpoints import described, write_catalog
from tests.servers import HANG, OpenAi, delta


def endings(workspace, conversation_id):
    return [
        (r.text, r.finish_reason) for r in workspace.conversations.records(conversation_id, User())
    ]


def test_a_killed_dashboard_leaves_its_reply_interrupted_and_no_other(browser, tmp_path):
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
            page.context.close()

            with dashboard(catalog) as restarted:
                page = open_page(browser, f"{restarted.url}/history")
                row = page.locator(f".st-key-conversation-{lost}")
                expect(row).to_contain_text("Interrupted")
                live_row = page.locator(f".st-key-conversation-{alive.id}")
                expect(button(live_row, "Open")).to_be_visible()
                expect(live_row).not_to_contain_text("Interrupted")
                button(row, "Export").click()
                for name, mark in (("Text", "Interrupted"), ("Everything (JSON)", '"interrupted"')):
                    with page.expect_download() as download:
                        button(page.get_by_test_id("stPopoverBody"), name).click()
                    assert mark in download.value.path().read_text("utf-8")

                page.goto(f"{restarted.url}/?chat={alive.id}")
                expect(turn(page, 0)).to_contain_text("Another Abreast is still writing")
                alive.stop()
                assert alive.wait(60)
                page.reload()
                expect(turn(page, 0)).to_contain_text("Stopped")

                page.goto(f"{restarted.url}/?chat={lost}")
                for text in ("Do not lose this", "Half of it", "was closed during this reply"):
                    expect(turn(page, 0)).to_contain_text(text)
                send(page, "And now?")
                expect(turn(page, 1)).to_contain_text("Finished")
                page.context.close()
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
            told = [mend(one.columns[0], workspace.catalog()) for one in (long, other)]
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
