"""What Chromium really draws of a reply: its text, also while it is written, and its chart."""

from itertools import combinations

from playwright.sync_api import expect

from tests.browser import button, column, dashboard, open_page, send, settle, turn
from tests.checkpoints import write_catalog
from tests.drawn_text import AS_PLAIN_HTML, shows_all_of
from tests.servers import HANG, OpenAi, delta, described
from tests.test_markdown import AS_WRITTEN, MEANT

ANSWER = "\n\n".join([*AS_WRITTEN, *(text for text in MEANT if "```print" not in text), "**Half"])
PHONE = {"width": 360, "height": 740}
BOXES = "texts => texts.map(text => text.getBoundingClientRect().toJSON())"


def overlap(first, second):
    return all(
        first[start] < second[start] + second[size] and second[start] < first[start] + first[size]
        for start, size in (("x", "width"), ("y", "height"))
    )


def test_a_reply_is_shown_whole_and_its_chart_fits_a_phone(browser, serve, tmp_path):
    servers = {"Qwen2.5 1.5B Instruct, tuned for the help desk": serve(OpenAi), "B": serve(OpenAi)}
    entries = {
        f"model-{place}": described(server, label=name)
        for place, (name, server) in enumerate(servers.items())
    }
    next(iter(servers.values())).scripts = [[delta(content=ANSWER), HANG]]
    with dashboard(write_catalog(tmp_path, entries)) as server:
        page = open_page(browser, server.url)
        send(page, "Hi")
        reply = column(page, 0, 0).get_by_test_id("stMarkdownContainer").filter(has_text="**Half")

        def assert_shown_whole():
            expect(reply.locator("pre code")).to_have_count(3)
            assert shows_all_of(reply.evaluate(AS_PLAIN_HTML), ANSWER)
            shown = reply.inner_text()
            assert [text for text in AS_WRITTEN if text not in shown] == []

        assert_shown_whole()
        button(page, "Stop").click()
        expect(column(page, 0, 0)).to_contain_text("Stopped")
        assert_shown_whole()

        page.set_viewport_size(PHONE)
        send(page, "Again")
        chart = turn(page, 1).get_by_test_id("stPlotlyChart")
        texts = chart.locator(".xtitle, .x2title, .ytick text, .y2tick text")
        expect(texts).to_have_count(6)
        settle(page)
        boxes = texts.evaluate_all(BOXES)
        assert not any(overlap(*pair) for pair in combinations(boxes, 2))
        frame = chart.bounding_box()
        for box in boxes:
            assert box["x"] >= frame["x"] - 1
            assert box["x"] + box["width"] <= frame["x"] + frame["width"] + 1
