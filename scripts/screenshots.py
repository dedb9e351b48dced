"""Takes the manual's pictures from a real dashboard: python -m scripts.screenshots"""

import re
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, expect

from common.folders import APP_FOLDER
from tests.browser import FIRST_USE_MS, button, chromium, dashboard, open_page, send, settle, turn
from tests.browser import choose as pick

MODELS = ("SmolLM2 135M", "SmolLM2 360M")


def chat(page: Page) -> None:
    for place, model in enumerate(MODELS):
        pick(page, page.get_by_role("combobox").nth(place), model)
        expect(page.get_by_role("combobox").nth(place)).to_have_value(model)
    send(page, "Explain in two sentences why the sky is blue.")
    chart = turn(page, 0).get_by_test_id("stPlotlyChart")
    expect(chart).to_contain_text(MODELS[1], timeout=FIRST_USE_MS)


def speed(page: Page) -> None:
    page.get_by_role("link", name="Speed").click()
    button(page, "Start").click()
    button(page, "Repeat").wait_for(timeout=FIRST_USE_MS)


def choose(page: Page) -> None:
    page.get_by_role("link", name="Choose").click()
    (box := page.get_by_role("spinbutton", name="Right answers")).fill("30")
    box.press("Enter")
    settle(page)
    button(page, "Measure").click()
    page.get_by_text(re.compile("^All .*is measured")).wait_for(timeout=FIRST_USE_MS)
    page.locator(".st-key-chart-trade-offs .point").first.wait_for()
    page.locator(".st-key-verdict").evaluate("verdict => verdict.scrollIntoView()")
    page.mouse.wheel(0, -70)  # From under the header.


def settings(page: Page) -> None:
    page.get_by_role("link", name="Settings").click()
    page.get_by_text("Precise", exact=True).click()
    page.get_by_text("Not saved").wait_for()
    (box := page.locator(".st-key-setting-context_length input")).fill("4096")
    box.blur()
    page.get_by_text("Needs up to").wait_for()


if __name__ == "__main__":
    with (
        TemporaryDirectory() as home,
        dashboard(APP_FOLDER / "models.yaml", ABREAST_HOME=home) as server,
        chromium() as browser,
    ):
        page = open_page(browser, server.url, height=1040)
        for scene in (chat, speed, choose, settings):
            scene(page)
            settle(page)
            page.wait_for_timeout(3000)  # The charts are drawn last.
            page.screenshot(path=APP_FOLDER / "docs" / f"{scene.__name__}.png")
