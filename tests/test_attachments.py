"""A conversation's documents, on the page, in the history and in exports."""

import json
import sqlite3
from contextlib import closing

import pytest

from access.roles import User
from common.errors import UserError
from compare.chat.columns import Column
from compare.chat.exports import conversation_json, conversation_text
from files.attachments import MAX_DOCUMENTS, combined, with_attached
from files.documents import MAX_CHARACTERS, Attachment
from history.database import history_file
from manage.workspace import Workspace
from tests.browser import ROOT
from tests.test_chat import reopened

PRICES, HOURS = Attachment("prices.txt", "Tea costs 3."), Attachment("hours.txt", "九点开门。")


def send(page, *documents, prompt=""):
    (box,) = page.all("chat_input")
    box.set_value(prompt)
    for document in documents:
        box.upload(document.name, document.text.encode(), "text/plain")
    page.run()


def ask(workspace, chat, prompt):
    chat.ask(prompt, workspace.catalog())
    assert chat.wait(60)


def exports_of(workspace, chat_id):
    stored = workspace.conversations.get(chat_id, User())
    records = workspace.records_to_export(stored, User())
    text = conversation_text(stored, records).decode()
    return text, json.loads(conversation_json(stored, records))


def test_each_attachment_stays_until_it_is_removed(open_app, scripted_workspace, scripted):
    page = open_app(scripted_workspace, model="a")
    send(page, PRICES)
    send(page, HOURS)
    page.reload()
    assert "prices.txt" in page.text and "hours.txt" in page.text
    page.send("When?")
    page.shows("Finished")
    assert (
        scripted.requests[-1][1]
        .messages[0]["content"]
        .startswith(
            '<document>\n<file name="prices.txt">\nTea costs 3.\n</file>\n\n'
            '<file name="hours.txt">\n九点开门。\n</file>\n</document>'
        )
    )
    chat = scripted_workspace.conversation(page.query["chat"])
    assert reopened(scripted_workspace, chat).documents == [PRICES, HOURS]
    page.click("Remove prices.txt")
    page.send("And now?")
    page.shows("Finished", times=2)
    assert scripted.requests[-1][1].messages[0]["content"].startswith(HOURS.ahead_of(""))
    assert reopened(scripted_workspace, chat).documents == [HOURS]


def test_a_refused_file_holds_the_question_back_and_spares_the_others(
    open_app, scripted_workspace, scripted
):
    page = open_app(scripted_workspace, model="a")
    send(page, PRICES, Attachment("empty.txt", " "), HOURS, prompt="When?")
    for text in ("prices.txt", "hours.txt", "empty.txt has no text", "Not sent yet: When?"):
        assert text in page.text
    assert not scripted.requests
    page.click("Send")
    page.shows("a says When?")


def test_a_namesake_is_numbered_and_the_same_file_is_not_added_twice():
    documents = []
    for text in ("old", "new", "old", "new", "newest"):
        documents = with_attached(documents, Attachment("a.txt", text))
    assert [document[:2] for document in documents] == [
        ("a.txt", "old"),
        ("a (2).txt", "new"),
        ("a (3).txt", "newest"),
    ]


def test_the_limits_hold_for_all_documents_together():
    many = [Attachment(str(number), "a") for number in range(MAX_DOCUMENTS)]
    with pytest.raises(UserError, match=r"prices\.txt was not attached.* at most 20"):
        with_attached(many, PRICES)
    long = Attachment("long", "a" * (MAX_CHARACTERS - len(PRICES.text)))
    full = with_attached([long], PRICES)
    with pytest.raises(UserError, match=r"hours\.txt was not attached.* in all"):
        with_attached(full, HOURS)


def test_what_was_not_read_of_each_document_is_still_told_of_them_all():
    scan = Attachment("scan.pdf", "a", "2", "3", "4", pictures=1, objects=2, comments=3)
    both = combined([scan, PRICES, scan._replace(name="b.pdf", pages_with_pictures="")])
    pages = ("2 (scan.pdf); 2 (b.pdf)", "3 (scan.pdf)", "4 (scan.pdf); 4 (b.pdf)")
    assert both[2:8] == (*pages, 2, 4, 6)


def test_all_documents_go_with_the_questions_to_choose(open_app, scripted_workspace):
    chat = scripted_workspace.new_conversation([Column("a")])
    chat.documents = [PRICES, HOURS]
    ask(scripted_workspace, chat, "When?")
    page = open_app(scripted_workspace, "choose")
    page.choose("From a conversation")
    page.widget("Conversation").set_value(chat.id)
    page.run()
    for document in (PRICES, HOURS):
        page.open_popover(document.name)
        assert document.text in page.text
    page.click("Remove prices.txt")
    assert "prices.txt" not in page.text and "hours.txt" in page.text


def test_exports_have_each_system_prompt_and_document_that_was_sent(scripted_workspace):
    columns = [Column("a"), Column("b", {"system_prompt": "Be brief."})]
    chat = scripted_workspace.new_conversation(columns, "Be kind.")
    for prompt, documents in (("one", [PRICES]), ("two", [PRICES]), ("three", [HOURS])):
        chat.documents = documents
        ask(scripted_workspace, chat, prompt)
    chat.documents, columns[1].overrides = [], {}
    ask(scripted_workspace, chat, "four")
    text, exported = exports_of(scripted_workspace, chat.id)
    assert "== b (scripted) ==\n[System prompt]\nBe brief.\n\nb says one" in text
    assert "== b (scripted) ==\n[System prompt]\nBe kind.\n\nb says four" in text
    assert text.count("[System prompt]") == 2
    assert text.count("[Attachment 1: prices.txt]") == 4 and text.count(PRICES.text) == 1
    assert text.endswith("== Attachment 2: hours.txt ==\n九点开门。\n")
    assert exported["documents"] == [
        {"names": [document.name], "text": document.text} for document in (PRICES, HOURS)
    ]
    second_column = [(r["system_prompt"], r["documents"]) for r in exported["replies"][1::2]]
    assert second_column[2:] == [("Be brief.", ["hours.txt"]), ("Be kind.", [])]


def test_a_released_conversation_keeps_its_document_and_exports_it_by_name(scripted_workspace):
    script = (ROOT / "tests/earlier/021f4ea/history.sql").read_text("utf-8")
    with closing(sqlite3.connect(history_file())) as connection:
        connection.executescript(script)
        query = "SELECT conversation_id FROM next_turns WHERE document != 'null'"
        [(chat_id,)] = connection.execute(query)
    with closing(Workspace(scripted_workspace.catalog_file)) as workspace:
        (document,) = workspace.conversation(chat_id).documents
        text, _ = exports_of(workspace, chat_id)
    assert document.name == "shop.md" and "The shop is in Oslo." in document.text
    assert text.endswith(f"== Attachment 1: shop.md ==\n{document.text}\n")
