"""Whose a conversation is, and what a member may do in it."""

import threading
from contextlib import closing

import pytest
from playwright.sync_api import expect

from access.roles import User
from common.errors import UserError
from compare.chat.columns import Column, require_allowed
from manage.workspace import Workspace
from tests import sharing
from tests.browser import button, send, turn, wait_for
from tests.checkpoints import write_catalog
from tests.scripted_dashboard import scripted_dashboard
from tests.servers import OpenAi, delta, described, usage

MACHINE, ADMIN, OTHER_ADMIN = User(), User("admin"), User("other admin")
MEMBER, OTHER_MEMBER = User("member", admin=False), User("other member", admin=False)
EVERYONE = (MACHINE, ADMIN, OTHER_ADMIN, MEMBER, OTHER_MEMBER)


def chat(workspace, user, **overrides):
    conversation = workspace.new_conversation([Column("a", overrides)], user=user)
    conversation.ask(f"from {user.id}", workspace.catalog(), user=user)
    assert conversation.wait(60)
    return conversation


@pytest.mark.parametrize(
    ("owner", "readers"),
    [(MACHINE, {MACHINE, ADMIN, OTHER_ADMIN}), (ADMIN, {ADMIN}), (MEMBER, {MEMBER})],
)
def test_a_conversation_opens_only_for_its_browser(scripted_workspace, owner, readers):
    workspace, store = scripted_workspace, scripted_workspace.conversations
    made = chat(workspace, owner)
    stored, strangers = store.get(made.id, owner), set(EVERYONE) - readers
    for user in strangers:
        workspace.delete_conversation(made.id, user)
        workspace.delete_history(user)
        with pytest.raises(UserError, match="another browser"):
            made.ask("mine now", workspace.catalog(), user=user)
        with pytest.raises(UserError, match="another browser"):
            made.retry(made.columns[0], workspace.catalog(), user)
    with closing(Workspace(workspace.catalog_file)) as restarted:
        for user in EVERYONE:
            ways_in = (
                workspace.conversation(made.id, user),
                restarted.conversation(made.id, user),
                workspace.records_to_export(stored, user),
                store.get(made.id, user),
                store.records(made.id, user),
                store.latest(user, 9, words=["from"]),
                store.timings(user, 0),
                store.count(user),
            )
            assert set(map(bool, ways_in)) == {user in readers}


@pytest.mark.parametrize(
    "overrides",
    [{"chat_format": "{{ 1 }}"}, {"backend": "transformers"}, {"threads": 64}, {"url": "x"}],
)
def test_a_members_column_takes_only_harmless_settings(scripted_workspace, scripted, overrides):
    workspace = scripted_workspace
    made = chat(workspace, MEMBER, temperature=0, system_prompt="Be brief.", context_length=64)
    made.columns[0].overrides |= overrides
    with pytest.raises(UserError, match="Only an admin"):
        made.ask("again", workspace.catalog(), user=MEMBER)
    with pytest.raises(UserError, match="Only an admin"):
        made.retry(made.columns[0], workspace.catalog(), MEMBER)
    assert len(scripted.requests) == len(made.turns) == 1


def test_the_lighter_offer_lets_nothing_else_in(scripted_workspace, scripted):
    scripted.fallback, offer = "transformers", {"backend": "transformers", "precision": "bfloat16"}
    asking = scripted_workspace.catalog(), MEMBER, scripted_workspace.registry
    require_allowed(Column("a", dict(offer)), *asking)
    with pytest.raises(UserError, match="Only an admin"):
        require_allowed(Column("a", offer | {"chat_format": "chatml"}), *asking)


def test_a_reply_queues_under_whoever_asked(scripted_workspace):
    made = chat(scripted_workspace, MACHINE)
    (reply,) = made.ask("hi", scripted_workspace.catalog(), user=ADMIN).replies.values()
    assert reply.job.owner == ADMIN.id


def test_deleting_all_takes_a_running_reply_and_spares_others(scripted_workspace, scripted):
    workspace = scripted_workspace
    kept, doomed = chat(workspace, ADMIN), [chat(workspace, MEMBER) for _ in range(2)]
    scripted.may_finish.clear()
    (reply,) = doomed[0].ask("from member", workspace.catalog(), user=MEMBER).replies.values()
    wait_for(lambda: reply.record.text)
    workspace.delete_history(MEMBER)
    assert reply.job.wait(60) and [conversation.turns for conversation in doomed] == [[], []]
    assert [workspace.conversations.count(user) for user in (MEMBER, ADMIN)] == [0, 1]
    assert kept.turns and b"from member" not in workspace.database.file.read_bytes()


def test_two_browsers_queue_for_one_engine_and_keep_their_own(browser, serve, tmp_path):
    far, may_finish = serve(OpenAi), threading.Event()
    far.scripts = [None, [may_finish, delta("stop", content="At last"), usage(9, 2), "[DONE]"]]
    catalog = write_catalog(tmp_path, {"far": described(far, engine={"max_batch": 1})})
    with scripted_dashboard(catalog, **sharing.SECRETS) as server:
        member = sharing.signed_in(browser, server.url, sharing.MEMBER)
        send(member, "A private matter")
        expect(turn(member, 0)).to_contain_text("Finished")
        admin = sharing.signed_in(browser, member.url, sharing.ADMIN)
        expect(admin.get_by_text("belongs to another browser")).to_be_visible()
        assert "private matter" not in admin.content()

        send(member, "And another")
        expect(button(member, "Stop")).to_be_visible()
        wait_for(lambda: len(far.bodies) == 2)  # That reply now holds the engine's one place.
        send(admin, "Named")
        expect(turn(admin, 0)).to_contain_text("number 1 in its queue")
        button(admin, "Stop").click()
        expect(turn(admin, 0)).to_contain_text("Stopped")
        button(admin, "Add a column").click()
        expect(admin.get_by_role("switch")).to_be_enabled()
        admin.get_by_text("Blind", exact=True).click()
        expect(admin.get_by_text("Models taking part (2)")).to_be_visible()
        send(admin, "Blind")
        expect(turn(admin, 1)).to_contain_text("number 1 in its queue")
        may_finish.set()
        button(turn(admin, 1), "Tie").click()
        expect(turn(admin, 1)).to_contain_text("It moves no rating")
        expect(turn(member, 1)).to_contain_text("At last")
        expect(turn(member, 1)).to_contain_text("Finished")
