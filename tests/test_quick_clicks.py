"""What runs is what the page showed, however quickly a click follows an edit or another click."""

from contextlib import closing

from playwright.sync_api import expect
from ruamel.yaml import YAML

from access.roles import User
from assistants.assistant import Assistant
from assistants.columns import Columns
from assistants.saved import Score
from assistants.task import Task
from catalog.editing import edited
from manage.workspace import Workspace
from tests.browser import (
    attach,
    button,
    click_both,
    open_column_settings,
    part,
    send,
    settle,
    shows,
    state,
    turn,
    type_in,
    unfold,
    upload,
    wait_for,
)
from tests.filling import labelled
from tests.servers import HANG
from tests.tickets import PAST

QUIZ = b"Question,Answer\nCount?,two\nAgain?,two\n"


def choose_with_quiz(visit):
    page = visit.open("choose")
    upload(page, "quiz.csv", QUIZ)
    shows(page, "Rows: 2,")
    state(page, "First word within", "")
    shows(page, "Answers to get: 4.")
    return page


def requests_after(visit, click, count):
    """Gives the messages of the requests that the click leads to, once its run has ended."""
    visit.far.bodies.clear()
    click()
    wait_for(lambda: len(visit.far.bodies) >= count)
    expect(button(visit.page, "Ask again")).to_be_visible()
    settle(visit.page)
    return [[message["content"] for message in body["messages"]] for body in visit.far.bodies]


def test_measure_and_ask_again_use_what_was_just_typed_and_nothing_set_aside(visit):
    page = choose_with_quiz(visit)
    unfold(page, "Change the job")
    instructions = page.get_by_role("textbox", name="Instructions")
    for text, label in [("Be brief.", "Measure"), ("Be kind.", "Ask again")]:
        instructions.fill(text)
        sent = requests_after(visit, button(page, label).click, 4)
        assert {messages[0] for messages in sent} == {text}

    button(page, "Back to the proposal").click()
    shows(page, "Bring back my changes")
    sent = requests_after(visit, button(page, "Measure").click, 4)
    assert sorted(sent) == [["Again?"], ["Again?"], ["Count?"], ["Count?"]]
    button(page, "Bring back my changes").click()
    expect(instructions).to_have_value("Be kind.")


def test_measure_uses_a_table_cell_that_is_still_open(visit):
    page = choose_with_quiz(visit)
    unfold(page, "More about the file")
    table = page.get_by_test_id("stDataFrame").locator(".dvn-scroller")
    table.hover()
    table.dblclick(position={"x": 200, "y": 52}, delay=60)
    page.locator("#portal textarea").fill("Changed?")
    sent = requests_after(visit, button(page, "Measure").click, 4)
    assert {messages[-1] for messages in sent} == {"Changed?", "Again?"}


def test_a_slow_click_counts_although_the_edit_moves_the_button(visit):
    page = visit.open("choose")
    page.get_by_text("Type or paste").click()
    type_in(page.get_by_role("textbox", name="Your questions"), "First?\nSecond?")
    state(page, "First word within", "")
    shows(page, "Answers to get: 4.")
    page.get_by_role("textbox", name="Your questions").fill("Pasted?")
    button(page, "Measure").hover()
    page.mouse.down()
    shows(page, "Answers to get: 2.")
    assert requests_after(visit, page.mouse.up, 2) == [["Pasted?"], ["Pasted?"]]


def test_resets_are_saved_whatever_click_follows_them(visit):
    own = {"max_new_tokens": 77, "temperature": 0.2}
    path = ("models", "one", "generation")
    before = edited(
        edited(visit.catalog.read_text(), path, own), ("models", "one", "system_prompt"), "Hi."
    )
    page = visit.open("settings")

    def reset(setting):
        return button(part(page, f"setting-{setting}"), "Reset")

    def begin():
        """Starts from the same file each time, with a change that brings up Save."""
        visit.catalog.write_text(before)
        page.reload()
        type_in(page.get_by_role("textbox", name="Instructions"), "Changed.")
        return button(part(page, "review"), "Save")

    def saved():
        shows(page, "Saved.")
        return YAML(typ="safe").load(visit.catalog)["models"]["one"].get("generation") or {}

    save = begin()
    click_both(reset("max_new_tokens"), save)
    assert saved() == {"temperature": 0.2}

    save = begin()
    click_both(reset("max_new_tokens"), reset("style"))
    save.click()
    assert saved() == {}

    for reset_setting, left in [("max_new_tokens", {}), ("style", {"max_new_tokens": 77})]:
        save = begin()
        click_both(reset(reset_setting), page.get_by_role("radio", name="Creative"))
        save.click()
        assert saved() == left | {"temperature": 1.1}


def test_escape_keeps_what_was_typed_in_a_columns_settings(visit):
    page = visit.open()
    body = open_column_settings(page, 0)
    body.get_by_role("spinbutton", name="Answer length").fill("21")
    page.keyboard.press("Escape")
    expect(body).to_be_hidden()
    shows(page, "Answer length: 21")
    body = open_column_settings(page, 0)
    body.get_by_text("Prompt and answer's form").click()
    body.get_by_role("textbox", name="System prompt").fill("Rhyme.")
    page.keyboard.press("Escape")
    send(page, "Hi")
    expect(button(turn(page, 0), "Tie")).to_be_visible()
    first = next(body for body in visit.far.bodies if body["model"] == "one")
    assert (first["max_tokens"], first["messages"][0]["content"]) == (21, "Rhyme.")


def test_a_number_keeps_its_value_when_its_box_loads_after_the_next_run(visit):
    held_back = []
    visit.page.route("**/NumberInput.*.js", lambda request: held_back.append(request), times=1)
    page = visit.open("choose")
    page.get_by_text("Type or paste").click()
    type_in(page.get_by_role("textbox", name="Your questions"), "Why?")
    settle(page)
    [request] = held_back
    request.continue_()
    expect(page.get_by_role("spinbutton", name="First word within")).to_have_value("3")


def hold_back_the_timer(page):
    """Makes the timer that `follow` sets fire only when the test calls `window.tick`."""
    page.add_init_script(
        """const every = setInterval;
        window.setInterval = (act, ms) => {
            if (Math.round(ms) !== 100) return every(act, ms);
            window.tick = act;
        };"""
    )


def test_a_click_counts_once_although_a_timer_of_the_page_sends_it_too(visit):
    hold_back_the_timer(visit.page)
    page, visit.far.scripts = visit.open(), [[HANG]] * 2
    send(page, "Hello")
    expect(button(page, "Stop")).to_be_visible()
    wait_for(lambda: page.evaluate("'tick' in window"))
    settle(page)
    button(page, "Add a column").evaluate(
        """button => {
            button.click();
            window.tick();
            for (const start = Date.now(); Date.now() - start < 1000;);
        }"""
    )
    button(page, "Stop").click()
    expect(button(page, "Stop")).to_have_count(0)
    settle(page)
    expect(page.get_by_role("combobox")).to_have_count(3)


def test_a_timer_that_fires_after_a_click_does_not_bring_back_the_old_address(visit):
    with closing(Workspace(visit.catalog)) as workspace:
        rows = labelled(PAST)
        assistant = Assistant(workspace.catalog().entry("one"), Task(), 0, Columns.of(Task(), rows))
        workspace.assistants.save("sorter", assistant, Score(None, 0), rows, User())
    hold_back_the_timer(visit.page)
    page, visit.far.scripts = visit.open("assistants?name=sorter"), [[HANG]]
    attach(page, "week.csv", b"Message\nRefund me\n")
    expect(button(page, "Answer 1 rows")).to_be_visible()
    settle(page)
    # The timer waits for the estimate. It fires before the browser has heard of the sheet's run.
    button(page, "Answer 1 rows").evaluate(
        """button => new Promise(done => {
            button.click();
            setTimeout(() => {
                for (const start = Date.now(); Date.now() - start < 1000;);
                window.tick?.();
                done();
            });
        })"""
    )
    wait_for(lambda: visit.far.bodies)
    settle(page)
    shows(page, "Answering the sheet")
