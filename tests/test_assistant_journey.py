"""In Chromium, from a user's rows to an assistant that is corrected, and called by a program."""

import json
import subprocess
import sys

from playwright.sync_api import expect

from tests.browser import (
    attach,
    button,
    choose,
    downloaded,
    open_tab,
    part,
    settle,
    shows,
    type_in,
    unfold,
    upload,
)
from tests.filling import records_in
from tests.servers import delta, usage
from tests.tickets import NEW, PAST, sorted_by_examples

NAME = 'Our "sorter" & it\'s 分类'
CUSTOMER = "O'Neil $HOME 李\\n"


def with_customers(rows):
    header, *lines = rows.splitlines()
    return "\n".join([f"{header},Customer", *(f"{line},{CUSTOMER}" for line in lines)])


def save_from_choose(page):
    upload(page, "past.csv", with_customers(PAST).replace("Team", "Answer").encode())
    shows(page, "Rows: 6,")
    unfold(page, "Change the job")
    instructions = part(page, "task").get_by_role("textbox", name="Instructions")
    type_in(instructions, "Sort it.\n\n{{Customer}}: {{Message}}")
    button(page, "Measure").click()
    expect(button(page, "Ask again")).to_be_visible()
    part(page, "one-line-use").get_by_role("textbox").fill(NAME)
    button(part(page, "use-save"), "Save").click()
    button(page, "Open the assistant").click()
    shows(page, "66.7% right on 6 rows")


def test_an_assistant_is_saved_corrected_and_called_after_a_restart(visit):
    def answer(body):
        return [delta("stop", content=sorted_by_examples(body["messages"])), usage(9, 2), "[DONE]"]

    visit.far.answer = answer
    page = visit.open("choose")
    save_from_choose(page)

    attach(page, "week.csv", with_customers(NEW).replace("Team", "Answer").encode())
    button(page, "Answer 4 rows").click()
    shows(page, "Left to check: 1.")
    for number, label in ((5, "billing"), (3, "shipping")):
        row = part(page, f"line-row-{number}")
        choose(page, row.get_by_role("combobox"), label)
        expect(row).to_contain_text("Corrected")
        settle(page)
    filled = records_in(downloaded(page, "The sheet with its answers").decode("utf-8-sig"))
    answers = [record["Answer"] for record in filled]
    assert answers == ["billing", "shipping", "technical", "billing", "sales"]

    button(page, "Check again").click()
    shows(page, "Fixed: 2. Broken: 0.")
    button(page, "Save as version 2").click()
    shows(page, "Version 2 is saved")

    visit.restart(page.url)
    shows(page, "100% right on 6 rows")
    open_tab(page, "Connect")
    unfold(page, "For the programmer")
    expect(page.locator("code")).to_have_count(3)
    python, curl, _ = page.locator("code").all_inner_texts()
    replied = json.loads(subprocess.check_output(["bash", "-c", curl]))
    assert replied["choices"][0]["message"]["content"] == "billing"
    sent = visit.far.bodies[-1]["messages"]
    assert sent[-1]["content"] == f"{CUSTOMER}: I was charged twice"
    assert subprocess.check_output([sys.executable, "-c", python], text=True) == "billing\n"
    assert visit.far.bodies[-1]["messages"] == sent
    # Only the corrected version gets this one right.
    other_row = python.replace("I was charged twice", "No parcel came")
    assert subprocess.check_output([sys.executable, "-c", other_row], text=True) == "shipping\n"
