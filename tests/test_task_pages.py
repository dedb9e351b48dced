"""Tasks, documents and forced answers on the pages, in Chromium."""

import csv
import json
import re

from playwright.sync_api import expect

from tests.browser import (
    FIRST_USE_MS,
    button,
    click_both,
    dashboard,
    open_page,
    send,
    settle,
    wait_for,
)
from tests.checkpoints import described, write_catalog
from tests.documents import docx, paragraph, pdf
from tests.servers import delta, usage
from tests.test_chat_page import column, stored
from tests.test_choose_page import state
from tests.test_kept_state import go, visit  # noqa: F401 (a fixture)
from tests.test_question_picker import shows, upload

LABELS = ("billing", "shipping", "returns")
ROWS = "message,customer,answer\n" + "".join(
    f"m{n} {LABELS[n % 3]},Ada,{LABELS[n % 3]}\n" for n in range(9)
)


def write(page, name, text):
    box = page.get_by_role("textbox", name=name, exact=True)
    box.fill(text)
    box.press("Control+Enter")
    settle(page)


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    expect(page.get_by_role("tab", name=name)).to_have_attribute("aria-selected", "true")
    settle(page)


def attach(scope, name, content):
    scope.locator("input[type=file]").set_input_files(
        {"name": name, "mimeType": "", "buffer": content}
    )


def careful_when_asked(body):
    is_careful = "careful" in body["messages"][0]["content"]
    text = body["messages"][-1]["content"].split()[-1] if is_careful else "billing"
    return [delta("stop", content=text), usage(9, 2), "[DONE]"]


def test_from_instructions_to_a_filled_sheet(visit, tmp_path):  # noqa: F811
    visit.far.answer = careful_when_asked
    page = visit.open("choose")
    expect(page.locator(".st-key-task")).to_have_count(0)
    upload(page, "inbox.csv", ROWS.encode())
    shows(page, "Questions: 9 (9 checked")
    for need in ("First word within", "Speed, at least"):
        state(page, need, "")
        settle(page)
    page.get_by_text("Instructions", exact=True).click()
    write(page, "Instructions", "Sort it.\n\n{{client}}: {{message}}")
    shows(page, "the column “client”, which is not there")
    write(page, "Instructions", "Sort it.\n\n{{customer}}: {{message}}")
    button(page, "Measure").and_(page.locator(":enabled")).click()
    verdict = page.locator(".st-key-verdict")
    expect(verdict).to_contain_text(
        "does better than always answering “billing”, which scores 33.3%"
    )
    shows(page, "All is measured")

    button(page, "Add a wording").click()
    write(page, "Wording 2", "Be careful.\n\n{{customer}}: {{message}}")
    button(page, "Use 3 of my questions as examples").click()
    shows(page, "examples too, and so are left out: 3")
    tab(page, "Document")
    attach(page.locator(".st-key-task"), "scan.pdf", pdf(""))
    shows(page, "probably a scan")
    attach(page.locator(".st-key-task"), "policy.docx", docx(paragraph("Thirty days")))
    shows(page, "One: The document takes about")
    tab(page, "The first prompt")
    for page in visit.returns():
        expect(page.locator(".st-key-first-prompt-2 code")).to_have_text(
            [
                "<document>\nThirty days\n</document>\n\nBe careful.",
                *(text for n, label in enumerate(LABELS) for text in (f": m{n} {label}", label)),
                "Ada: m3 billing",
            ]
        )
    shows(page, "Answers to get: 24")
    button(page, "Measure").click()
    verdict = page.locator(".st-key-verdict")
    expect(verdict).to_contain_text("Use One with wording 2")
    tab(page, "Scores")
    shows(page, "Which label Two with wording 1 took for which")

    page.get_by_text("Use this").click()
    shows(page, "take other columns than the question")
    attach(verdict, "new.csv", b"customer,message\nBo,lost shipping\n")
    button(page, "Answer 1 rows").click()
    shows(page, "One: 1 of 1 answered.")
    page.reload()
    with page.expect_download() as download:
        button(page, "The sheet with its answers").click()
    download.value.save_as(file := tmp_path / "filled.csv")
    assert list(csv.reader(file.read_text("utf-8-sig").splitlines()))[1] == [
        "Bo",
        "lost shipping",
        "shipping",
    ]
    assert visit.far.bodies[-1]["messages"][-1]["content"] == "Bo: lost shipping"

    go(page, "History")
    tab(page, "Evaluations")
    rows = page.locator("[class*=st-key-run-]")
    expect(rows.nth(1)).to_contain_text("One with wording 2: 100% (6/6)")
    rows.nth(1).get_by_test_id("stCheckbox").locator("label").click()
    shows(page, "Tick one more")
    rows.nth(2).get_by_test_id("stCheckbox").locator("label").click()
    expect(page.get_by_role("row", name="Instructions")).to_contain_text("Be careful.")
    shows(page, "Fixed in B: 4")


def test_what_was_removed_does_not_come_back_with_a_quick_second_click(visit):  # noqa: F811
    page = visit.open("choose")
    page.get_by_text("Instructions", exact=True).click()
    write(page, "Instructions", "First.")
    button(page, "Add a wording").click()
    write(page, "Wording 2", "Second.")
    click_both(button(page, "Remove").first, button(page, "Add an example"))
    write(page, "Example 1: Question", "One?")
    button(page, "Add an example").click()
    write(page, "Example 2: Question", "Two?")
    remove = page.locator(".st-key-task-example-0-remove button:visible")
    click_both(remove, page.get_by_role("tab", name="Document"))
    shows(page, "A text, Markdown, PDF or Word file.")
    tab(page, "Examples")
    boxes = page.locator(".st-key-task textarea").all()
    assert [box.input_value() for box in boxes] == ["Second.", "Two?", ""]


def test_a_chat_with_a_document_and_a_forced_column(browser, models, tmp_path, home):
    entries = {"tiny": described(models.tiny), "cpp": described(models.tiny, "llamacpp", 2048)}
    catalog = write_catalog(tmp_path, entries, defaults={"generation": {"max_new_tokens": 8}})
    with dashboard(catalog) as server:
        page = open_page(browser, server.url, height=1100)
        expect(page.get_by_text("Needs about")).to_have_count(2)
        settle(page)
        page.locator('[class*="st-key-settings-"] button:visible').first.click()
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
        shows(page, "Not sent yet: May I?")
        shows(page, "of the context's 256 tokens. That leaves too little room")
        page.reload()
        button(page, "Raise the context to 1,024 tokens").click()
        shows(page, "of the context's 1,024 tokens.")
        shows(page, "Not sent yet: May I?")
        button(page, "Send").click()
        expect(column(page, 0, 0)).to_contain_text("Finished", timeout=FIRST_USE_MS)
        expect(column(page, 0, 1)).to_contain_text("Reached the length limit", timeout=FIRST_USE_MS)
        forced, free = wait_for(
            lambda: all(row["finish_reason"] for row in stored(home)) and stored(home)
        )
        systems = [json.loads(row["messages"])[0]["content"] for row in (forced, free)]
        assert forced["text"] in ("是", "否") and systems[0] == f"{systems[1]}\n\nMine alone."
        assert systems[1].count("Thirty days.") == 100
        send(page, "And now?")
        for place in (0, 1):
            expect(column(page, 1, place)).to_contain_text(re.compile(r"\d{3} reused"))
        page.context.close()


def test_a_form_and_examples_are_saved_from_settings(visit):  # noqa: F811
    page = visit.open("settings")
    page.get_by_text("Advanced").click()
    box = page.locator(".st-key-setting-choices textarea")
    box.fill("yes\n007")
    box.press("Control+Enter")
    shows(page, "Not saved")
    button(page, "Add an example").click()
    write(page, "Example 1: Question", "Agent?")
    shows(page, "Agent? →")
    write(page, "Example 1: Answer", "007")
    shows(page, "Agent? → 007")
    button(page, "Save").click()
    shows(page, "Saved.")
    page.reload()
    page.get_by_text("Advanced").click()
    expect(box).to_have_value("yes\n007")
    expect(page.get_by_role("textbox", name="Example 1: Answer")).to_have_value("007")
