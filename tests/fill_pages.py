"""Saves a model with Use this, and leaves something unsaved on every page, in Chromium.

scripts/earlier_files.py runs it inside the commit whose files are being written, after the
commands, so it may use only what that commit has.
"""

import re
import sys
from pathlib import Path
from urllib.parse import urljoin

from playwright.sync_api import expect

from tests.browser import (
    attach,
    button,
    choose,
    chromium,
    dashboard,
    edit,
    go,
    open_page,
    open_tab,
    settle,
    shows,
    state,
    type_in,
    unfold,
)

BROWSER_ID = "0123456789abcdef0123456789abcdef"


def click(target):
    target.click()
    settle(target.page)


def click_text(page, text):
    click(page.get_by_text(text, exact=True).first)


def write(scope, label, text):
    type_in(scope.get_by_role("textbox", name=label).last, text)


def pick(page, box, label):
    choose(page, box, re.compile(label))
    settle(page)


def add_to(page, box, label):
    """Adds an option to a multiselect, whose list stays open."""
    pick(page, page.get_by_role("combobox", name=box), label)
    page.keyboard.press("Escape")


def edit_expected(page, row, text):
    edit(page, row, text)
    expect(button(page, "Discard the edits")).to_be_visible()
    settle(page)


def close_popover(page):
    page.keyboard.press("Escape")
    expect(page.get_by_test_id("stPopoverBody")).to_be_hidden()
    settle(page)


def use_the_winner(page):
    go(page, "History")
    open_tab(page, "Evaluations")
    click(button(page.locator("[class*=st-key-run-]", has_text="shop"), "Open"))
    verdict = page.locator(".st-key-verdict")
    verdict.get_by_role("textbox", name="under this name").fill("Shop helper")
    button(verdict, "Save").click()
    shows(page, "Saved as Shop helper")


def leave_on_a_verdict(page):
    state(page, "Right answers", 25)
    click(button(page, "Your note"))
    write(page, "It goes into the report.", "Ask 小李 before Friday.")
    close_popover(page)
    click_text(page, "Answers and details")
    open_tab(page, "Answers")
    click_text(page, "Some model failed")


def leave_on_chat(page):
    go(page, "Chat")
    button(page, "Instructions").click()
    popover = page.get_by_test_id("stPopoverBody")
    popover.get_by_role("textbox").fill("Speak like a pirate.")
    button(page, "Set it and clear the history").click()
    expect(popover).to_be_hidden()
    settle(page)
    if page.get_by_role("combobox").count() < 2:
        click(button(page, "Add a column"))
    pick(page, page.get_by_role("combobox").nth(1), "^小模型")
    settings = page.locator('[class*="st-key-settings-"] button:visible')
    click(settings.nth(0))
    state(popover, "Answer length", 33)
    close_popover(page)
    click(settings.nth(1))
    state(popover, "Seed", 7)
    pick(page, popover.get_by_role("combobox").first, "8-bit.*llama|llama.*8-bit")
    close_popover(page)
    click_text(page, "Blind")
    click_text(page, "Together")
    attach(page.get_by_test_id("stChatInput"), "hours.txt", "We open at nine. 九点开门。".encode())
    click(page.get_by_test_id("stChatInputSubmitButton"))
    expect(button(page, "Remove the document")).to_be_visible()


def leave_questions(page):
    go(page, "Choose")
    click_text(page, "Starter and saved sets")
    pick(page, page.get_by_role("combobox", name="Set of questions"), "^首都$")
    unfold(page, "More about the questions")
    edit_expected(page, 1, "Lyon")
    click_text(page, "Type or paste")
    write(page, "Your questions", "alpha\tbeta\tgamma\nred\tgreen\tblue\nup\tdown\tleft")
    click_text(page, "Upload a file")
    rows = "Where is my parcel?,shipping\nI paid twice.,billing\nIt is late.,\nSay hello.,\n"
    attach(page, "tickets.csv", f"question,answer\n{rows}".encode())
    shows(page, "Rows: 4, 2 of them with a right answer")
    if not page.get_by_test_id("stDataFrame").is_visible():
        unfold(page, "More about the file")
    edit_expected(page, 3, "shipping")
    write(page, "Name of the set", "Tickets, edited")


def leave_a_task(page):
    unfold(page, "Change the job")
    task = page.locator(".st-key-task")
    write(task, "Instructions", "Sort the message.")
    click(button(page, "Add a wording"))
    write(task, "Wording 2", "请分类：{{question}}")
    click(button(page, "Add an example"))
    write(task, "Example 1: Question", "Refund me.")
    write(task, "Example 1: Answer", "billing")
    click(button(page, "Add a document to answer from"))
    attach(task, "rules.md", b"Parcels are shipping. Money is billing.")
    expect(button(page, "Remove the document")).to_be_visible()
    open_tab(page, "Temperature and repeats")
    state(task, "Temperature", 0.3)
    state(task, "Times that each question is asked", 2)
    open_tab(page, "The answer's form")
    click_text(page, "The answer is one of")
    write(task, "one of these texts", "billing\nshipping\nother")


def leave_models_and_needs(page):
    add_to(page, "Models", "^SmolLM2")
    click_text(page, "More settings")
    pick(page, page.get_by_role("combobox", name="Judge for open questions"), "^小模型")
    needs = {
        "Right answers": 65,
        "First word within": 4.5,
        "Speed, at least": 3,
        "Whole answer within": 20,
        "People at once": 3,
        "Memory to spare": 6,
    }
    for label, value in needs.items():
        state(page, label, value)
    click_text(page, "Try faster settings too, and skip what cannot win")


def leave_on_speed(page):
    go(page, "Speed")
    click_text(page, "Change the lengths, the people or your limits")
    state(page, "Longest wait", 2.5)
    click_text(page, "New test")
    add_to(page, "Models", "^Shop helper")
    add_to(page, "Also measure each at", "8-bit.*llama|llama.*8-bit")
    click_text(page, "Custom")
    axes = {"Prompt length": "40, 80", "Answer length": "16", "Simultaneous users": "1, 3"}
    for label, text in axes.items():
        write(page, label, text)
    state(page, "Rounds", 7)


def leave_on_tuning(page):
    page.goto(urljoin(page.url, "tune"))
    click_text(page, "Tune again, or another model")
    click_text(page, "Most people")
    state(page, "People at once", 5)
    pick(page, page.get_by_role("combobox", name="What it will be asked"), "首都")
    click_text(page, "Other wording too (4 bits)")
    click_text(page, "15 min")


def leave_on_models(page):
    go(page, "Models")
    unfold(page, "Add another model")
    click_text(page, "Add a LoRA adapter")
    write(page, "A hub id", "/no/such/folder")
    click(button(page, "Look it up"))


def leave_on_settings(page):
    go(page, "Settings")
    click_text(page, "Creative")
    pick(page, page.get_by_role("combobox", name="Settings of"), "^All models")
    state(page, "Answer length", 20)
    pick(page, page.get_by_role("combobox", name="Settings of"), "^SmolLM2")
    write(page, "Instructions", "Be brief.")
    open_tab(page, "Import or export")
    write(page, "Or paste it", "{half")
    open_tab(page, "Edit as text")
    text = Path("models.yaml").read_text("utf-8")
    write(page.locator(".st-key-yaml-text"), "", f"# 还没保存\n{text}")
    shows(page, "Only comments or layout changed.")


def leave_on_history(page):
    go(page, "History")
    open_tab(page, "Conversations")
    write(page, "Search", "你好")
    for name in ("Speed tests", "Evaluations"):
        open_tab(page, name)
        click(page.get_by_test_id("stCheckbox").locator("label").last)
        shows(page, "Tick one more")
    open_tab(page, "Chat timings")
    click_text(page, "All")
    open_tab(page, "Ratings")


STEPS = (
    use_the_winner,
    leave_on_a_verdict,
    leave_on_chat,
    leave_questions,
    leave_a_task,
    leave_models_and_needs,
    leave_on_speed,
    leave_on_tuning,
    leave_on_models,
    leave_on_settings,
    leave_on_history,
)


def main():
    # Not the installed `abreast`, which would run today's code.
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        "dashboard.py",
        "--server.address=127.0.0.1",
    ]
    with dashboard(Path("models.yaml").resolve(), command) as server, chromium() as browser:
        page = open_page(browser, "about:blank", height=1600)
        page.context.add_cookies(
            [{"name": "abreast_pages", "value": BROWSER_ID, "url": server.url}]
        )
        page.goto(f"{server.url}/history")
        shows(page, "Conversations")
        for step in STEPS:
            step(page)


if __name__ == "__main__":
    main()
