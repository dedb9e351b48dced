"""Takes the README's picture from a real dashboard: python -m scripts.screenshots"""

from tempfile import TemporaryDirectory

from playwright.sync_api import expect

from common.folders import APP_FOLDER
from tests.browser import choose, chromium, dashboard, open_page, send, settle, turn

MODELS = ("SmolLM2 135M", "SmolLM2 360M")
FIRST_USE_MS = 600_000

if __name__ == "__main__":
    with (
        TemporaryDirectory() as home,
        dashboard(APP_FOLDER / "models.yaml", ABREAST_HOME=home) as server,
        chromium() as browser,
    ):
        page = open_page(browser, server.url, height=860)
        for place, model in enumerate(MODELS):
            choose(page, page.get_by_role("combobox").nth(place), model)
            expect(page.get_by_role("combobox").nth(place)).to_have_value(model)
        send(page, "Explain in two sentences why the sky is blue.")
        chart = turn(page, 0).get_by_test_id("stPlotlyChart")
        expect(chart).to_contain_text(MODELS[1], timeout=FIRST_USE_MS)
        settle(page)
        page.screenshot(path=APP_FOLDER / "docs" / "chat.png")
