"""Tasks, documents and forced answers on the pages."""

import csv
import re
from contextlib import closing
from dataclasses import replace

import pytest
import streamlit as st
from playwright.sync_api import expect

from access.roles import User
from manage.workspace import Workspace
from pages import choose
from tests import servers
from tests.browser import (
    FIRST_USE_MS,
    attach,
    button,
    click_both,
    column,
    dashboard,
    open_column_settings,
    open_page,
    open_tab,
    send,
    settle,
    shows,
    unfold,
    wait_for,
)
from tests.checkpoints import described, write_catalog
from tests.documents import docx, paragraph, pdf
from tests.servers import OpenAi, delta, usage
from tests.test_chat_page import stored

LABELS = ("billing", "shipping", "returns")
ROWS = "message,customer,answer\n" + "".join(
    f"m{n} {LABELS[n % 3]},Ada,{LABELS[n % 3]}\n" for n in range(9)
)


def write(page, name, text):
    box = page.get_by_role("textbox", name=name, exact=True)
    box.fill(text)
    box.press("Control+Enter")
    settle(page)


@pytest.fixture
def far(serve):
    return serve(OpenAi)


@pytest.fixture
def catalog(far, tmp_path):
    entries = {
        name: servers.described(far, label=name.title(), remote_model=name)
        for name in ("one", "two")
    }
    return write_catalog(tmp_path, entries)


def careful_when_asked(body):
    is_careful = "careful" in body["messages"][0]["content"]
    text = body["messages"][-1]["content"].split()[-1] if is_careful else "billing"
    return [delta("stop", content=text), usage(9, 2), "[DONE]"]


@pytest.mark.slow
def test_from_instructions_to_a_filled_sheet(open_app, catalog, far):
    far.answer = careful_when_asked
    page = open_app(catalog, "choose")
    page.choose("Upload a file")
    page.upload("inbox.csv", ROWS.encode())
    page.shows("Rows: 9, all with a right answer")
    page.expand("Change the job")
    task = page.part("task")
    task.fill("Instructions", "Sort it.\n\n{{client}}: {{message}}")
    page.shows("the column “client”, which is not there")
    task.fill("Instructions", "Sort it.\n\n{{customer}}: {{message}}")
    page.wait_for(lambda: not page.widget("Measure").disabled)
    page.click("Measure")
    page.part("verdict").shows("does better than always answering “billing”, which scores 33.3%")
    page.shows("All is measured")

    page.click("Add a wording")
    page.fill("Wording 2", "Be careful.\n\n{{customer}}: {{message}}")
    page.click("Use 3 of my questions as examples")
    page.expand("More settings")
    page.shows("examples too, and so are not scored: 3")
    page.open_tab("Document")
    task.upload("scan.pdf", pdf(""))
    page.shows("probably a scan")
    task.upload("policy.docx", docx(paragraph("Thirty days")))
    page.shows("One: The whole text is sent.")
    page.open_tab("The first prompt")

    def first_prompt(page):
        return [code.value for code in page.part("first-prompt-2").all("code")]

    messages = [
        "<document>\nThirty days\n</document>\n\nBe careful.",
        *(text for n, label in enumerate(LABELS) for text in (f"Ada: m{n} {label}", label)),
        "Ada: m3 billing",
    ]
    assert first_prompt(page) == messages
    page.reload()
    page.expand("Change the job")
    assert first_prompt(page) == messages
    page = open_app(catalog, "choose", **page.query)  # As after a restart.
    page.expand("Change the job")
    assert first_prompt(page) == messages
    page.shows("Answers to get: 24")
    page.click("Measure")
    verdict = page.part("verdict")
    verdict.shows("Use One with wording 2")
    page.expand("Answers and details")
    page.open_tab("Scores")
    page.shows("Which label Two with wording 1 took for which")

    verdict.upload("new.csv", "customer,message\nHélène,lost shipping\nTotal,1\n".encode("cp1252"))
    page.choose("Western European (Windows-1252)", "The file's encoding")
    page.shows("Rows with totals, which are not asked: 3.")
    page.click("Answer 1 rows")
    page.shows("One: 1 of 1 answered.")
    page.reload()
    filled = page.download("The sheet with its answers").decode("cp1252")
    assert list(csv.reader(filled.splitlines()))[1] == ["Hélène", "lost shipping", "shipping", ""]
    assert far.bodies[-1]["messages"][-1]["content"] == "Hélène: lost shipping"

    page.go("history")
    page.open_tab("Evaluations")
    page.part("run-.*", nth=1).shows("One with wording 2: 100% (6/6)")
    page.part("run-.*", nth=1).fill("Compare", True)
    page.shows("Tick one more")
    page.part("run-.*", nth=2).fill("Compare", True)
    page.shows(re.compile(r"Instructions \| [^|]* \| [^|]*Be careful\."))
    page.shows("Fixed in B: 4")


@pytest.fixture
def ready_to_answer(open_app, catalog, far):
    """Choose, with a winner and a sheet of one row."""
    far.answer = lambda body: [delta("stop", content="yes"), usage(9, 2), "[DONE]"]
    page = open_app(catalog, "choose")
    page.choose("Upload a file")
    page.upload("a.csv", b"question,answer\nIs it?,yes\n")
    page.fill("First word within", None)
    page.click("Measure")
    page.shows("Use this")
    page.part("verdict").upload("new.csv", b"question\nAnd this?\n")
    return page


@pytest.mark.slow
def test_a_sheet_opens_though_the_run_of_its_click_is_ended(ready_to_answer, monkeypatch):
    page, old_address = ready_to_answer, dict(ready_to_answer.query)
    with monkeypatch.context() as patch:
        patch.setattr("pages.choose.draw_filled", lambda _: st.stop())
        page.click("Answer 1 rows")
    page.go("choose", **old_address)  # As a second click does, from a browser that lags.
    assert "run" in page.query
    page.shows("1 of 1 answered.")
    page.go("choose", **old_address)  # As Back does.
    assert "run" not in page.query


@pytest.mark.slow
def test_a_sheet_that_ends_while_it_is_drawn_is_not_called_running(ready_to_answer, monkeypatch):
    page = ready_to_answer
    page.click("Answer 1 rows")
    page.shows("1 of 1 answered.")
    draw = choose._stored_run
    monkeypatch.setattr(
        choose, "_stored_run", lambda run, catalog: draw(replace(run, status="running"), catalog)
    )
    page.run()
    assert "1 of 1 answered." in page.text and "Still running" not in page.text


@pytest.mark.slow
def test_an_uploads_encoding_is_shown_and_can_be_corrected(open_app, catalog):
    page = open_app(catalog, "choose")
    page.choose("Upload a file")
    page.upload("a.csv", "question,answer\n退貨?,好\n".encode())
    assert "encoding" not in page.text
    page.upload("b.csv", "問題,答案\n退貨?,好\n".encode("big5"))
    page.shows("If that looks wrong")
    page.choose("Traditional Chinese (Big5)", "The file's encoding")
    page.shows("It reads “問題,答案”")
    page.shows("Rows: 1, all with a right answer")


def test_what_was_removed_does_not_come_back_with_a_quick_second_click(visit):
    page = visit.open("choose")
    page.get_by_text("Starter and saved sets").click()
    unfold(page, "Change the job")
    write(page, "Instructions", "First.")
    button(page, "Add a wording").click()
    write(page, "Wording 2", "Second.")
    click_both(button(page, "Remove").first, button(page, "Add an example"))
    write(page, "Example 1: Question", "One?")
    button(page, "Add an example").click()
    write(page, "Example 2: Question", "Two?")
    remove = page.locator("[class*=st-key-remove-example-] button:visible").first
    click_both(remove, page.get_by_role("tab", name="The first prompt"))
    shows(page, "System prompt")
    open_tab(page, "Examples")
    boxes = page.locator(".st-key-task textarea").all()
    assert [box.input_value() for box in boxes] == ["Second.", "Two?", ""]


def test_a_chat_with_a_document_and_a_forced_column(browser, models, tmp_path, home):
    entries = {"tiny": described(models.tiny), "cpp": described(models.tiny, "llamacpp", 2048)}
    catalog = write_catalog(tmp_path, entries, defaults={"generation": {"max_new_tokens": 8}})
    with dashboard(catalog) as server:
        page = open_page(browser, server.url, height=1100)
        expect(page.get_by_text("Needs about")).to_have_count(2)
        settle(page)
        open_column_settings(page, 0)
        page.get_by_text("Prompt and answer's form").click()
        write(page, "System prompt", "Mine alone.")
        write(page, "The answer follows this schema", '{"type": "text"}')
        shows(page, "not a valid JSON Schema")
        expect(page.get_by_role("textbox", name="The answer follows")).to_have_value(
            '{"type": "text"}'
        )
        write(page, "The answer is one of", "是\n否")
        page.keyboard.press("Escape")
        shows(page, "dashinfer cannot force the answer's form")
        button(page, "Use 8-bit on llamacpp").click()
        expect(page.get_by_text("cannot force")).to_have_count(0)
        expect(page.get_by_text("Needs about")).to_have_count(2)

        attach(page, "policy.md", b"Thirty days. " * 100)
        expect(page.get_by_test_id("stChatInputSubmitButton")).to_be_enabled()
        send(page, "May I?")
        said = page.get_by_test_id("stMarkdown").filter(has_text="The model gets the whole text.")
        said.first.get_by_role("button", name="Help").hover()
        shows(page, "of the context's 1,024 tokens.")  # Raised from 256.
        expect(column(page, 0, 0)).to_contain_text("Finished", timeout=FIRST_USE_MS)
        expect(column(page, 0, 1)).to_contain_text("Reached the length limit", timeout=FIRST_USE_MS)
        forced, free = wait_for(
            lambda: all(row["finish_reason"] for row in stored(home)) and stored(home)
        )
        with closing(Workspace(catalog)) as workspace:
            records = workspace.conversations.records(forced["conversation_id"], User())
        sent = {record.id: record.messages for record in records}
        systems = [sent[row["id"]][0]["content"] for row in (forced, free)]
        assert forced["text"] in ("是", "否") and systems[0] == f"{systems[1]}\n\nMine alone."
        assert systems[1].count("Thirty days.") == 100
        send(page, "And now?")
        for place in (0, 1):
            expect(column(page, 1, place)).to_contain_text(re.compile(r"\d{3} remembered"))


@pytest.mark.slow
def test_a_form_and_examples_are_saved_from_settings(open_app, catalog):
    page = open_app(catalog, "settings")
    page.expand("Advanced")
    page.fill("The answer is one of", "yes\n007")
    page.shows("Not saved")
    page.click("Add an example")
    page.fill("Example 1: Question", "Agent?")
    page.shows("Agent? →")
    page.fill("Example 1: Answer", "007")
    page.shows("Agent? → 007")
    page.click("Save")
    page.shows("Saved.")
    page = open_app(catalog, "settings", browser="another")
    page.expand("Advanced")
    assert page.widget("The answer is one of").value == "yes\n007"
    assert page.widget("Example 1: Answer").value == "007"
