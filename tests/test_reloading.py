"""Whatever a user builds up on a page is there after a reload, in a new tab and after a restart."""

import re

from playwright.sync_api import expect

from catalog.editing import edited
from tests.browser import (
    button,
    choose,
    edit,
    go,
    send,
    set_for_column,
    settle,
    shows,
    state,
    turn,
    type_in,
    unfold,
    upload,
    wait_for,
)
from tests.servers import HANG, delta, usage


def test_chat_before_its_first_question(visit):
    page = visit.open()
    button(page, "Instructions").click()
    page.get_by_test_id("stPopoverBody").get_by_role("textbox").fill("Speak like a pirate.")
    button(page, "Set it and clear the history").click()
    expect(page.get_by_test_id("stPopoverBody")).to_be_hidden()
    choose(page, page.get_by_role("combobox").first, "Three")
    settle(page)
    set_for_column(page, 1, "Answer length", 33)
    page.get_by_text("Blind", exact=True).click()
    page.get_by_text("Together").click()
    for page in visit.returns():
        shows(page, "They will slow each other.")
        shows(page, "Answer length: 33")
        expect(page.get_by_role("combobox").first).to_have_value("Three")
        expect(page.get_by_label("Blind", exact=True)).to_be_checked()
    send(page, "Hi")
    expect(button(page, "Tie")).to_be_visible()
    asked = {body["messages"][0]["content"] for body in visit.far.bodies}
    assert asked == {"Speak like a pirate."}
    expect(visit.open().get_by_text("Answer length: 33")).to_be_hidden()  # It has been used.


def test_chat_with_later_changes_and_waiting_prompts(visit):
    page, visit.far.scripts = visit.open(), [None, None, [HANG], [HANG]]
    send(page, "First")
    expect(button(page, "Tie")).to_be_visible()
    for prompt, shown in [("Second", "Stop"), ("Third", "next: Third"), ("Fourth", "Then: Fourth")]:
        send(page, prompt)
        expect(page.get_by_text(shown).last).to_be_visible()
    button(page, "Add a column").click()
    for page in visit.returns():
        expect(page.get_by_role("combobox")).to_have_count(3)
        expect(page.get_by_text(re.compile("(Sent next|Not sent yet): Third"))).to_be_visible()
        expect(page.get_by_text("Then: Fourth")).to_be_visible()
    assert len(visit.far.bodies) == 4
    page.locator(".st-key-unsend-0 button:visible").click()
    shows(page, "Not sent yet: Fourth")
    button(page, "Send").first.click()
    expect(turn(page, 2)).to_contain_text("did not see: 1")
    expect(turn(page, 2)).to_contain_text("There is no vote here")


def test_text_that_was_not_sent_is_not_dropped_unasked(visit):
    page = visit.open()
    page.get_by_test_id("stChatInputTextArea").click()
    page.keyboard.type("Half a thought")
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"


def test_chat_follows_the_answer_unless_the_user_has_scrolled_up(visit):
    lines = [delta(content=f"Line {number}\n") for number in range(60)]
    script = [*lines, delta("stop"), usage(9, 60), "[DONE]"]
    page, visit.far.scripts, visit.far.step_s = visit.open(), [script] * 14, 0.03

    def wheeled_to_the_top():
        page.mouse.move(600, 300)
        page.mouse.wheel(0, -99_999)
        return page.get_by_test_id("stMain").evaluate("main => main.scrollTop") == 0

    for number in (0, 1):
        send(page, "Count")
        expect(button(turn(page, number), "Tie")).to_be_in_viewport()
    page.reload()
    expect(button(turn(page, 1), "Tie")).to_be_in_viewport()
    send(page, "Again")
    expect(turn(page, 2)).to_be_in_viewport()
    send(page, "This one waits, and starts while the user reads")
    wait_for(wheeled_to_the_top)
    expect(button(turn(page, 3), "Tie")).to_be_attached()
    page.wait_for_timeout(600)  # For the script, which looks five times a second.
    expect(button(page, "Clear")).to_be_in_viewport()
    send(page, "Sending goes to the end")
    expect(button(turn(page, 4), "Tie")).to_be_in_viewport()
    visit.far.step_s = 0
    for number in (5, 6):  # A busy browser folds one turn and draws another, as high, in one frame.
        send(page, "Count")
        page.evaluate("() => { for (const end = Date.now() + 2000; Date.now() < end; ); }")
        expect(button(turn(page, number), "Tie")).to_be_in_viewport()


def test_a_deleted_conversation_takes_no_vote(visit):
    page = visit.open()
    send(page, "Hi")
    expect(button(page, "Tie")).to_be_visible()
    other = page.context.new_page()
    other.goto(f"{visit.server.url}/history")
    button(other, "Delete").click()
    button(other, "Delete for good").click()
    shows(other, "Your conversations will be listed here.")
    button(page, "Tie").click()
    shows(page, "That conversation was deleted")
    other.reload()
    shows(other, "Your conversations will be listed here.")
    expect(button(other, "Delete all my history")).to_be_hidden()  # A vote would bring it.


def test_the_forms_of_speed_models_settings_and_history(visit):
    page = visit.open("speed")
    page.get_by_text("Custom").click()
    type_in(page.get_by_role("spinbutton", name="Rounds"), "7")
    go(page, "Models")
    unfold(page, "Add another model")
    type_in(page.get_by_role("textbox", name="A hub id"), "/no/such/folder")
    go(page, "History")
    type_in(page.get_by_role("textbox", name="Search"), "école")
    page.get_by_role("tab", name="Ratings").click()
    settle(page)
    go(page, "Settings")
    page.get_by_text("Creative", exact=True).click()
    shows(page, "Not saved")
    page.get_by_role("tab", name="Import or export").click()
    type_in(page.get_by_role("textbox", name="Or paste it"), "{half")
    page.get_by_role("tab", name="Edit as text").click()
    typed = f"# Mine.\n{visit.catalog.read_text()}"
    type_in(page.locator(".st-key-yaml-text textarea"), typed)
    for page in visit.returns():
        shows(page, "Only comments or layout changed.")
        expect(page.locator(".st-key-yaml-text textarea")).to_have_value(typed)
    page.get_by_role("tab", name="Import or export").click()
    expect(page.get_by_role("textbox", name="Or paste it")).to_have_value("{half")
    page.get_by_role("tab", name="Settings").click()
    button(page.locator(".st-key-review"), "Save").click()
    wait_for(lambda: "1.1" in visit.catalog.read_text())
    go(page, "Speed")
    expect(page.get_by_role("spinbutton", name="Rounds")).to_have_value("7")
    go(page, "Models")
    expect(page.get_by_role("textbox", name="A hub id")).to_have_value("/no/such/folder")
    go(page, "History")
    button(page, "中文").click()
    expect(page.get_by_role("tab").last).not_to_have_text("Ratings")
    expect(page.get_by_role("tab").last).to_have_attribute("aria-selected", "true")
    page.get_by_role("tab").first.click()
    expect(page.get_by_role("textbox")).to_have_value("école")


def test_choose_with_unsaved_questions_and_changed_needs(visit):
    page = visit.open("choose")
    upload(page, "quiz.csv", b"Question,Notes,Answer\nCount?,x,two\nAgain?,y,\n")
    shows(page, "Rows: 2, 1 of them with a right answer")
    expect(page.get_by_role("checkbox", name="Notes")).not_to_be_checked()
    unfold(page, "More about the file")
    edit(page, 2, "five")
    shows(page, "Rows: 2, all with a right answer")
    state(page, "Right answers", "40")
    for page in visit.returns():
        shows(page, "Rows: 2, all with a right answer · They will be saved")
        expect(page.get_by_role("spinbutton", name="Right answers")).to_have_value("40")
    state(page, "First word within", "")
    shows(page, "Answers to get: 4. Takes")
    button(page, "Measure").click()
    expect(page.locator(".st-key-verdict")).to_contain_text("Use One")
    go(page, "History")
    page.get_by_role("tab", name="Evaluations").click()
    button(page, "Open").click()
    expect(button(page, "New choice")).to_be_visible()
    state(page, "First word within", "9")
    page.get_by_text("Answers and details").click()
    page.get_by_role("tab", name="Answers").click()
    for page in visit.returns():
        expect(page.locator(".st-key-verdict")).to_contain_text("There is no verdict yet")
        shows(page, "Worth a look")


def test_an_unfinished_run_is_offered_to_another_browser_after_a_restart(visit, browser):
    page = visit.open("choose")
    upload(page, "quiz.csv", b"Question,Answer\n" + b"".join(b"Q%d?,two\n" % n for n in range(9)))
    state(page, "First word within", "")
    shows(page, "Answers to get: 18. Takes")
    visit.far.scripts = [None, *[[HANG]] * 4]
    button(page, "Measure").click()
    wait_for(lambda: len(visit.far.bodies) == 5)
    page.context.clear_cookies()
    visit.restart(f"{visit.server.url}/choose")
    shows(page, "Abreast was closed during this run.")
    go(page, "History")
    page.get_by_role("tab", name="Evaluations").click()
    button(page, "Go on with it").click()
    shows(page, "Answers to get: 17.")
    button(page, "Measure what is missing").click()
    expect(page.locator(".st-key-verdict")).to_contain_text("Use One")
    page.context.clear_cookies()
    button(visit.open("choose"), "See its verdict").click()
    expect(page.locator(".st-key-verdict")).to_contain_text("Use One")


def test_versions_after_a_removal_and_a_file_in_another_encoding(visit):
    page, before = visit.open("settings"), visit.catalog.read_text()
    visit.catalog.write_text(edited(before, ("models", "two"), None))
    page.get_by_role("tab", name="Versions").click()
    shows(page, "Removed Two.")
    button(page, "Restore").click()
    wait_for(lambda: visit.catalog.read_text() == before)
    in_gbk = f"# 我的模型\n{before}".encode("gbk")
    visit.catalog.write_bytes(in_gbk)
    page.get_by_role("tab", name="Edit as text").click()
    shows(page, "it cannot be edited here")
    expect(button(page, "Save")).to_have_count(0)
    assert visit.catalog.read_bytes() == in_gbk


def test_on_a_phone_the_menu_closes_and_nothing_covers_it(visit):
    visit.page.set_viewport_size({"width": 390, "height": 800})
    page = visit.open()
    page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_test_id("stSidebarCollapseButton").get_by_role("button").click()
    page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_role("link", name="Speed").click()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
    expect(button(page, "中文")).to_be_visible()
