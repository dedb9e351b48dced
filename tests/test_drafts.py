"""Pages' drafts: what several tabs store, what a release stored, and what is damaged."""

import json
import random
import sqlite3
from base64 import urlsafe_b64decode
from contextlib import closing
from copy import deepcopy

import pytest

from access.roles import AT_THE_MACHINE
from catalog.editing import edited
from compare.chat.columns import Column
from files.documents import Attachment
from history.database import history_file
from history.page_drafts import LONG_TEXT, DraftAddress, StoredDraft
from tests.fill_pages import BROWSER_ID
from tests.test_earlier_files import EARLIER, printed, workspace  # noqa: F401 (fixtures)
from ui.state.drafts import DAMAGED, copy_changes
from ui.state.upgrades import upgraded

PAGES = ("chat", "speed", "choose", "assistants", "models", "settings", "history", "tune")
of_021f4ea = pytest.mark.parametrize(
    "printed", [folder for folder in EARLIER if folder.name == "021f4ea"], indirect=True
)


def stored_pages():
    with closing(sqlite3.connect(history_file())) as connection:
        rows = connection.execute("SELECT page, value FROM page_drafts")
        return {page: json.loads(value) for page, value in rows}


def value(page, label, nth=None):
    return page.widget(label, nth=nth).value


def rewrite(workspace, path, new):  # noqa: F811
    store = workspace.catalog_store
    store.replace(store.content(), edited(store.content().decode(), path, new).encode())


def test_looking_at_pages_stores_none_of_their_usual_values(open_app, varied):
    page = open_app(varied)
    for path in PAGES:
        page.go(path)
        assert "went wrong" not in page.text
    assert stored_pages() == {}


def test_two_tabs_on_different_models_keep_both_drafts(open_app, varied):
    first, second = open_app(varied, "settings"), open_app(varied, "settings")
    second.choose("medium", "Settings of")
    first.fill("Answer length", 11)
    second.fill("Answer length", 22)
    third = open_app(varied, "settings")
    assert value(third, "Answer length") == 22
    third.choose("small", "Settings of")
    assert value(third, "Answer length") == 11


def test_a_value_that_another_tab_saved_too_is_no_conflict(open_app, varied):
    first = open_app(varied, "settings")
    first.fill("Answer length", 11)
    second = open_app(varied, "settings")
    second.fill("Instructions", "Mine.")
    first.click("Save")
    second.run()
    assert "changed elsewhere" not in second.text
    second.click("Save")
    entry = varied.catalog().entry("small")
    assert (entry.generation.max_new_tokens, entry.system_prompt) == (11, "Mine.")


def test_a_refused_value_stops_the_save_that_may_have_come_with_it(open_app, varied):
    page, before = open_app(varied, "settings"), varied.catalog().content
    page.choose("Creative", "Style")
    page.widget("How much of the conversation").set_value(3)
    page.click("Save")
    assert "Nothing was saved" in page.text and varied.catalog().content == before
    page.click("Save")
    assert varied.catalog().entry("small").generation.temperature == 1.1


@pytest.mark.parametrize("come_back", ["run", "reload"])
def test_a_removed_models_draft_does_not_pass_to_the_next_with_its_id(open_app, varied, come_back):
    page = open_app(varied, "settings")
    page.choose("medium", "Settings of")
    page.fill("Answer length", 11)
    page.choose("small", "Settings of")
    page.fill("Answer length", 22)
    same_again = varied.catalog().written["models"]["small"]
    rewrite(varied, ("models", "small"), None)
    rewrite(varied, ("models", "small"), same_again)
    getattr(page, come_back)()
    assert value(page, "Answer length") != 22 and not page.labelled("Discard")
    page.shows("Changes not saved yet: medium.")


def test_a_new_tab_keeps_a_columns_precision_and_history_names_it(open_app, varied):
    page = open_app(varied)
    page.choose("small", "Model", nth=1)
    page.choose("8-bit on scripted", "Precision", nth=1)
    page.fill("Answer length", 11, nth=1)
    page.send("Hi")
    page.shows("Tie")
    new_tab = open_app(varied)
    assert [new_tab.chosen("Precision", nth) for nth in (0, 1)] == [
        "As in the catalogue",
        "8-bit on scripted",
    ]
    assert "Answer length: 11" not in new_tab.text
    new_tab.go("history")
    new_tab.shows("small · small, 8-bit")


def test_an_edit_finds_its_wording_after_another_has_been_removed(open_app, varied):
    page = open_app(varied, "choose")
    page.choose("Starter and saved sets")
    page.expand("Change the job")
    page.widget("Instructions", ("text_area",)).set_value("First.")
    page.click("Add a wording")
    page.click("Add a wording")
    page.widget("Wording 3").set_value("Third.")
    page.click("Remove", nth=1)
    assert [value(page, f"Wording {name}") for name in "12"] == ["First.", "Third."]


def test_examples_come_from_the_questions_as_the_click_left_them(open_app, varied):
    def questions(word):
        return "question\tanswer\n" + "".join(f"{word} {n}?\t{word}{n}\n" for n in range(3))

    page = open_app(varied, "choose")
    page.choose("Type or paste")
    page.fill("Your questions", questions("old"))
    page.expand("Change the job")
    page.widget("Your questions").set_value(questions("new"))
    page.click("of my questions as examples")
    assert value(page, "Example 1: Question") == "new 0?"


def test_a_refused_files_notice_goes_when_another_is_taken(open_app, varied):
    page = open_app(varied, "choose")
    page.choose("Starter and saved sets")
    page.click("Add a document")
    page.part("task").upload("empty.txt", b" ")
    page.run()
    assert "has no text in it" in page.text
    page.part("task").upload("rules.txt", b"Thirty days.")
    assert "rules.txt" in page.text and "has no text in it" not in page.text


def test_a_conversation_brings_its_document_after_a_namesake_with_none(open_app, varied):
    for documents in ([Attachment("rules.txt", "Thirty days.")], []):
        conversation = varied.new_conversation([Column("small")])
        conversation.documents = documents
        conversation.waiting.append("Hi")
        conversation.ask_next(varied.catalog(), AT_THE_MACHINE)
        conversation.wait(timeout=30)
        conversation.keep_next_turns()
        with varied.database.transaction() as connection:  # So that the list tells them apart.
            connection.execute("UPDATE conversations SET updated_at = updated_at - 3600")
    page = open_app(varied, "choose")
    page.choose("From a conversation")
    for place, has_document in enumerate([False, True]):
        page.widget("Conversation").set_value(
            varied.conversations.latest(AT_THE_MACHINE, 2)[place].id
        )
        page.run()
        assert ("rules.txt" in page.text) == has_document


def test_an_uploaded_sheet_is_stored_once_for_its_browser_until_it_is_removed(open_app, varied):
    def long_texts():
        with closing(sqlite3.connect(history_file())) as connection:
            return [text for (text,) in connection.execute("SELECT content FROM texts")]

    content = b"question,answer,notes\nWhy?,1,x\nHow?,2,y" + b"\n,," * LONG_TEXT
    page = open_app(varied, "choose")
    page.upload("private.csv", content)
    page.fill("notes", True)
    assert list(map(urlsafe_b64decode, long_texts())) == [content]
    assert len(json.dumps(stored_pages())) < LONG_TEXT
    assert "private.csv" not in open_app(varied, "choose", browser="another").text
    page.click("Remove")
    assert long_texts() == [] and "Why?" not in json.dumps(stored_pages())


def test_a_released_draft_that_never_left_the_sets_opens_on_them():
    assert upgraded("choose", {"search": False}, 1, 2) == {"search": False, "source": "sets"}
    assert upgraded("choose", {"source": "typed"}, 1, 2) == {"source": "typed"}


UNREADABLE = [StoredDraft(1, "{half"), StoredDraft(0, "[]"), StoredDraft(99, "{}")]


@pytest.mark.parametrize("damaged", UNREADABLE)
def test_an_open_tabs_draft_replaces_one_that_was_damaged_meanwhile(open_app, varied, damaged):
    page = open_app(varied, "models")
    page.fill("A hub id", "/no/such/folder")
    varied.page_drafts.change(DraftAddress("local", "one", "models"), lambda _: damaged)
    page.choose("Add a LoRA adapter")
    page.reload()
    assert (value(page, "What to add"), value(page, "A hub id")) == ("adapter", "/no/such/folder")


@pytest.mark.parametrize("damaged", [*UNREADABLE, StoredDraft(1, '{"custom_rounds": "many"}')])
def test_only_a_damaged_draft_is_reset_and_the_page_says_so(open_app, varied, damaged):
    open_app(varied, "history").fill("Search", "kept")
    varied.page_drafts.change(DraftAddress("local", "one", "speed"), lambda _: damaged)
    page = open_app(varied, "speed")
    assert str(DAMAGED) in page.text and page.widget("Start")
    page.reload()
    assert str(DAMAGED) not in page.text
    page.go("history")
    assert value(page, "Search") == "kept"


def test_tabs_that_change_different_things_lose_none_of_them():
    chance = random.Random(0)
    for _ in range(200):
        first = {"field": 0, "other": 0, "table": dict.fromkeys(chance.sample("abcdef", 3), 0)}
        stored, expected = deepcopy(first), deepcopy(first)
        for field, keys in chance.sample([("field", "abc"), ("other", "def")], 2):
            now = deepcopy(first)
            now[field] = expected[field] = chance.randrange(2)
            for key in keys:
                change = chance.randrange(3)
                for table in (now["table"], expected["table"]):
                    if change == 1:
                        table[key] = field
                    elif change == 2:
                        table.pop(key, None)
            copy_changes(first, now, stored, tables={"table"})
        assert stored == expected


@pytest.fixture
def open_released(open_app, workspace):  # noqa: F811
    """Opens a page in the browser that `tests/fill_pages.py` typed in."""

    def open_page(path, **query):
        page = open_app(workspace, path, browser=BROWSER_ID, **query)
        assert str(DAMAGED) not in page.text and "went wrong" not in page.text
        return page

    return open_page


@of_021f4ea
def test_a_releases_chat_and_choose_are_as_they_were_left(open_released):
    chat = open_released("chat")
    for text in (
        "Answer length: 33",
        "8-bit on llamacpp · Seed: 7",
        "hours.txt",
        "slow each other",
    ):
        chat.shows(text)
    assert value(chat, "Blind") and "Speak like a pirate." in [
        box.value for box in chat.all("text_area")
    ]

    page = open_released("choose")
    page.expand("More settings")
    page.fill("People at once", 4)  # Storing one change must keep all the rest.
    assert len(stored_pages()["choose"]["answers_seen"]) == 8
    page.reload()
    page.shows("Rows: 4, 3 of them with a right answer · They will be saved")
    page.expand("More settings")
    page.expand("Change the job")
    page.expand("More about the file")
    left = {
        "Name of the set": "Tickets, edited",
        "Wording 1": "Sort the message.",
        "Wording 2": "请分类：{{question}}",
        "Models": ["small", "imported"],
        "Judge for open": "small",
        "Right answers": 65,
        "First word": 4.5,
        "Speed, at least": 3,
        "Whole answer": 20,
        "People at once": 4,
        "Memory to spare": 6,
        "Try faster settings": False,
    }
    assert {label: value(page, label) for label in left} == left
    assert page.all("text_area")[-1].value == "billing\nshipping\nother"
    assert page.all("dataframe")[0].value["expected"][3] == "shipping"
    page.open_tab("Examples ✓")
    assert [value(page, f"Example 1: {part}") for part in ("Question", "Answer")] == [
        "Refund me.",
        "billing",
    ]
    page.open_tab("Temperature and repeats ✓")
    assert (value(page, "Temperature"), value(page, "Times that")) == (0.3, 2)
    page.shows("rules.md")
    page.choose("Type or paste")
    assert value(page, "Your questions").startswith("alpha\tbeta")
    page = open_released("choose", set="首都", version="2")
    page.expand("More about the questions")
    assert page.all("dataframe")[0].value["expected"][1] == "Lyon"

    verdict = open_released("choose", run="45a983ca7222438da28f55933c5503f6")
    left = {"Right answers": 25, "It goes into": "Ask 小李 before Friday.", "Show": "failed"}
    assert {label: value(verdict, label) for label in left} == left


@of_021f4ea
def test_a_releases_other_pages_are_as_they_were_left(open_released):
    left = {
        "speed": {
            "Models": ["small", "shop-helper"],
            "Also measure": ["llamacpp q8_0"],
            "Prompt length": "40, 80",
            "Rounds": 7,
        },
        "tune": {
            "Goal": "users",
            "People at once": 5,
            "What it will be asked": "set 首都",
            "Change to the answers": 4,
            "How long": 15,
        },
        "models": {"What to add": "adapter", "A hub id": "/no/such/folder"},
    }
    folds = {"speed": "New test", "tune": "Tune again"}
    for path, values in left.items():
        page = open_released(path)
        if path in folds:
            page.expand(folds[path])
        assert {label: value(page, label) for label in values} == values

    speed = open_released("speed")
    speed.expand("or your limits")
    assert value(speed, "Longest wait") == 2.5

    settings = open_released("settings")
    assert value(settings, "models.yaml").startswith("# 还没保存\n")
    settings.open_tab("Import or export")
    assert value(settings, "Or paste it") == "{half"
    settings.open_tab("Settings")
    assert value(settings, "Instructions") == "Be brief."
    settings.choose("小模型", "Settings of")
    assert value(settings, "Style") == "creative"
    settings.choose("All models (the defaults)", "Settings of")
    assert value(settings, "Answer length") == 20

    history = open_released("history")
    history.shows("Blind votes")
    history.open_tab("Conversations")
    assert value(history, "Search") == "你好"
    history.open_tab("Chat timings")
    assert value(history, "Period") == 0
    for tab in ("Speed tests", "Evaluations"):
        history.open_tab(tab)
        history.shows("Tick one more")
