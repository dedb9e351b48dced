"""Takes the manual's pictures from a real dashboard: python -m scripts.screenshots"""

import re
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, expect

from common.folders import APP_FOLDER
from compare.questions.starters import TASKS
from tests.browser import (
    FIRST_USE_MS,
    attach,
    button,
    chromium,
    dashboard,
    open_page,
    part,
    send,
    settle,
    shows,
    turn,
)
from tests.browser import choose as pick

TICKETS = APP_FOLDER / "docs" / "example-tickets.csv"
NEW_MESSAGES = (
    "I was charged twice for order 48213.",
    "Order 77120 should have come on Monday. Where is it?",
    "The shoes are too small and I want to send them back.",
    "I cannot sign in since I changed my phone.",
    "Please send me the invoice for order 30518.",
    "Is there someone I can talk to?",
)
MODELS = ("SmolLM2 135M", "SmolLM2 360M")


def chat(page: Page) -> None:
    for place, model in enumerate(MODELS):
        name = re.compile(f"^{model}")  # Its state may follow.
        pick(page, page.get_by_role("combobox").nth(place), name)
        expect(page.get_by_role("combobox").nth(place)).to_have_value(name)
    send(page, "Explain in two sentences why the sky is blue.")
    chart = turn(page, 0).get_by_test_id("stPlotlyChart")
    expect(chart).to_contain_text(MODELS[1], timeout=FIRST_USE_MS)


def speed(page: Page) -> None:
    page.get_by_role("link", name="Speed").click()
    button(page, "Start").click()
    button(page, "Repeat").wait_for(timeout=FIRST_USE_MS)


def job(page: Page) -> None:
    page.get_by_role("link", name="Choose").click()
    page.get_by_text("Bring a file").wait_for()
    attach(page, TICKETS.name, TICKETS.read_bytes())
    page.get_by_text("Takes about").wait_for()


def choose(page: Page) -> None:
    measure(page)


def assistants(page: Page) -> None:
    using = part(page, "use-this")
    using.get_by_role("textbox").fill("Ticket sorter")
    button(using, "Save").click()
    button(using, "Open the assistant").click()
    button(page, "All assistants").wait_for()
    attach(page, "this-week.csv", "\n".join(["Customer message", *NEW_MESSAGES]).encode())
    button(page, f"Answer {len(NEW_MESSAGES)} rows").click()
    button(page, "The sheet with its answers").wait_for(timeout=FIRST_USE_MS)


def fields(page: Page) -> None:
    page.get_by_role("link", name="Choose").click()
    page.get_by_text("Starter and saved sets").click()
    pick(page, page.get_by_role("combobox", name="Set of questions"), TASKS["messages-en"])
    shows(page, "Pull out these")
    measure(page)


def document(page: Page) -> None:
    pick(page, page.get_by_role("combobox", name="Set of questions"), TASKS["policy-en"])
    shows(page, "Answer each question from a document")
    page.get_by_text("Takes about").wait_for()
    page.get_by_text("Which model should I run?").scroll_into_view_if_needed()


def measure(page: Page) -> None:
    """Presses Measure, and waits for the verdict."""
    part(page, "measure").get_by_role("button").click()
    button(page, "Stop").wait_for()
    button(page, "Stop").wait_for(state="detached", timeout=FIRST_USE_MS)
    part(page, "verdict").get_by_test_id("stPlotlyChart").wait_for()
    settle(page)
    part(page, "verdict").evaluate("verdict => verdict.scrollIntoView()")
    page.mouse.wheel(0, -70)  # From under the header.


def settings(page: Page) -> None:
    page.get_by_role("link", name="Settings").click()
    page.get_by_text("Precise", exact=True).click()
    page.get_by_text("Not saved").wait_for()
    length = page.locator(".st-key-setting-context_length input")
    length.fill("4096")
    length.blur()
    page.get_by_text("Needs up to").wait_for()


if __name__ == "__main__":
    with (
        TemporaryDirectory() as home,
        dashboard(APP_FOLDER / "models.yaml", ABREAST_HOME=home) as server,
        chromium() as browser,
    ):
        page = open_page(browser, server.url, height=1040)
        expect(page.get_by_text("Needs about")).to_have_count(2)  # The columns have settled.
        for scene in (chat, speed, job, choose, assistants, fields, document, settings):
            scene(page)
            settle(page)
            page.wait_for_timeout(3000)  # The charts are drawn last.
            page.screenshot(path=APP_FOLDER / "docs" / f"{scene.__name__}.png")
