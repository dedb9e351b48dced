"""An admin in a conversation that a member began on the same browser."""

from contextlib import closing

import pytest

from access.roles import User
from access.tickets import user_id
from compare.chat.columns import Column
from files.documents import read_document
from manage.workspace import Workspace
from tests.sharing import set_passwords
from ui.chat import prompts

MEMBER = User(user_id("one"), admin=False)
SECRET = "Ann earns 91000"


@pytest.fixture
def members_chat(scripted_workspace, monkeypatch):
    set_passwords(monkeypatch)
    conversation = scripted_workspace.new_conversation([Column("a")], user=MEMBER)
    conversation.ask("The member's question", scripted_workspace.catalog(), user=MEMBER)
    assert conversation.wait(60)
    return conversation


def attach(page):
    page.all("chat_input")[0].upload("pay.txt", SECRET.encode(), "text/plain")


def set_system_prompt(page):
    page.part("settings-.*").widget("System prompt").set_value(SECRET)


@pytest.mark.parametrize("next_page", ["chat", "history"])
@pytest.mark.parametrize("change", [attach, set_system_prompt])
def test_what_an_admin_sets_without_asking_is_closed_to_the_member(
    scripted_workspace, members_chat, open_app, change, next_page
):
    workspace, chat = scripted_workspace, members_chat.id
    admin = open_app(workspace, role="admin", chat=chat)
    change(admin)
    admin.go(next_page)
    member = open_app(workspace, role="member", chat=chat)
    assert "The member's question" not in member.text
    assert SECRET not in member.as_sent() and "pay.txt" not in member.text
    with closing(Workspace(workspace.catalog_file)) as restarted:
        assert restarted.conversation(chat, MEMBER) is None
        again = open_app(restarted, role="admin", chat=chat)
        assert SECRET in again.as_sent() or "pay.txt" in again.text


def test_an_admins_file_is_closed_to_the_member_though_another_tab_stores_it(
    scripted_workspace, members_chat, open_app, monkeypatch
):
    def read_while_another_tab_is_drawn(name, content):
        members_chat.keep_next_turns()
        return read_document(name, content)

    monkeypatch.setattr(prompts, "read_document", read_while_another_tab_is_drawn)
    admin = open_app(scripted_workspace, role="admin", chat=members_chat.id)
    attach(admin)
    admin.all("chat_input")[0].upload("empty.txt", b" ", "text/plain")
    admin.run()
    assert [document.name for document in members_chat.documents] == ["pay.txt"]
    assert not members_chat.belongs_to(MEMBER)
    assert scripted_workspace.conversations.get(members_chat.id, MEMBER) is None


def test_reading_it_or_starting_afresh_from_it_leaves_it_the_members(
    scripted_workspace, members_chat, open_app
):
    admin = open_app(scripted_workspace, role="admin", chat=members_chat.id)
    admin.part("edit-system-.*").all("text_area")[0].set_value(SECRET)
    admin.click("Set it and clear the history")
    member = open_app(scripted_workspace, role="member", chat=members_chat.id)
    assert "The member's question" in member.text and SECRET not in member.as_sent()
