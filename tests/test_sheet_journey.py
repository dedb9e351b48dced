"""In Chromium, from the first page and last month's workbook to this week's, filled and marked.

The engines are real. The catalogue lists no encoder, so one is downloaded from a loopback hub.
"""

import io
import random
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from common.i18n import language, tr
from tests.browser import FIRST_USE_MS, button, downloaded, open_page, part, settle
from tests.checkpoints import described, write_catalog
from tests.forking_dashboard import forking_dashboard
from tests.hub_server import Hub
from tests.test_question_files import workbook
from tests.tiny_encoders import write_encoder
from weights.encoders import MULTILINGUAL

MOST_CLICKS = 10
PAST_ROWS, NEW_ROWS = 200, 16
COUNT_CLICKS = "addEventListener('pointerdown', () => noteClick(), {capture: true})"


@dataclass
class Job:
    headers: tuple[str, ...]
    # For each column to produce, its values, each with the words by which a message tells it.
    columns: tuple[dict[str, str], ...]
    fillers: str
    space: str = " "
    seed: int = 0  # Of the past rows. The same rows twice would leave nothing to measure.

    def past_rows(self):
        """Gives the words of each message, with the answers that they tell."""
        draw, rows = random.Random(self.seed), {}
        while len(rows) < PAST_ROWS:
            answers = [draw.choice(list(column)) for column in self.columns]
            words = draw.sample(self.fillers.split(), 5)
            words += [one[answer] for one, answer in zip(self.columns, answers, strict=True)]
            rows.setdefault(tuple(draw.sample(words, len(words))), answers)
        return list(rows.items())

    def new_rows(self):
        """Gives past messages backwards. Each eighth has only its fillers, and so no answers.

        Both kinds are far from the limits for a mark, so no CPU's rounding can move one across.
        Vague past rows would spoil that, as the promise then lets a few such rows go unmarked.
        """
        rows = [(words[::-1], answers) for words, answers in self.past_rows()[:NEW_ROWS]]
        for number in range(7, NEW_ROWS, 8):
            rows[number] = [word for word in rows[number][0] if word in self.fillers.split()], []
        return rows

    def message(self, words):
        return self.space.join(words)

    def workbook(self, rows):
        day = datetime(2026, 3, 2)
        cells = [
            (f"T-{1000 + number}", day + timedelta(hours=7 * number), self.message(words), *answers)
            for number, (words, answers) in enumerate(rows)
        ]
        return workbook(Tickets=[self.headers, *cells])


FIRST_HEADERS = ("Ticket ID", "Date", "Customer message")
FILLERS = "my the please help with about again today is why this now"
LABELS = Job(
    (*FIRST_HEADERS, "Team"),
    ({"Billing": "refund invoice", "Delivery": "late parcel", "Accounts": "locked password"},),
    FILLERS,
)
FIELDS = Job(
    (*FIRST_HEADERS, "Product", "City"),
    (
        {product: product for product in ("kettle", "lamp", "chair")},
        {city: city for city in ("Leeds", "Perth", "Denver")},
    ),
    FILLERS,
)
CHINESE_LABELS = Job(
    ("工单号", "日期", "客户留言", "负责团队"),
    ({"账单组": "发票退款", "物流组": "包裹延误", "账户组": "密码锁定"},),
    "你好 请问 我的 今天 麻烦 帮忙 怎么 还是 谢谢 又 这个 看看",
    space="",
)


@pytest.fixture(scope="module")
def server(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("journey")
    jobs = (LABELS, FIELDS, CHINESE_LABELS)
    text = " ".join(job.message(words) for job in jobs for words, _ in job.past_rows()).lower()
    words = [word for word in text.split() if word.isascii()]
    encoder = write_encoder(folder / "encoder", [*words, *text.replace(" ", "")])
    files = {
        file.relative_to(encoder).as_posix(): file.read_bytes()
        for file in encoder.rglob("*")
        if file.is_file()
    }
    tiny = described(models.tiny, "llamacpp", 1024, generation={"max_new_tokens": 8})
    with closing(Hub(files, MULTILINGUAL)) as hub:
        env = {
            "ABREAST_HOME": str(folder / "home"),
            "MODELSCOPE_ENDPOINT": hub.url,
            "MODELSCOPE_CACHE": str(folder / "modelscope"),
            "HF_ENDPOINT": hub.url,
            "HF_HUB_CACHE": str(folder / "huggingface"),
        }
        with forking_dashboard(write_catalog(folder, {"tiny": tiny}), **env) as started:
            yield started


@pytest.fixture
def in_language(code):
    """Makes `tr` give the page's texts."""
    token = language.set(code)
    yield
    language.reset(token)


def browse(scope, name, content):
    with scope.page.expect_file_chooser() as chooser:
        scope.get_by_test_id("stFileUploaderDropzone").locator("button").first.click()
    chooser.value.set_files({"name": name, "mimeType": "application/xlsx", "buffer": content})


@pytest.mark.parametrize(
    ("code", "job"),
    [("en", LABELS), ("en", FIELDS), ("zh-CN", CHINESE_LABELS), ("zh-CN", replace(FIELDS, seed=2))],
    ids=["labels", "fields", "labels in Chinese", "fields in Chinese"],
)
def test_ten_clicks_lead_to_this_weeks_sheet(browser, server, in_language, code, job):
    name, clicks, new_rows = f"{job.headers[-1]} {code}", [], job.new_rows()
    page = open_page(browser, "about:blank", width=1366, height=768, locale=code)
    page.expose_function("noteClick", lambda: clicks.append(True))
    page.add_init_script(COUNT_CLICKS)
    page.goto(server.url)

    page.get_by_role("link", name=tr("Choose")).first.click()
    past = job.workbook(job.past_rows())
    browse(part(page, "questions-from-file"), f"{name}.xlsx", past)
    part(page, "measure").get_by_role("button").click()
    verdict = part(page, "verdict").get_by_test_id("stAlert").first
    verdict.wait_for(timeout=FIRST_USE_MS)
    expect(verdict).to_be_in_viewport()
    settle(page)

    using = part(page, "use-this")
    using.get_by_role("textbox").click()
    page.keyboard.insert_text(name)
    button(using, tr("Save")).click()
    expect(button(using, tr("Open the assistant"))).to_be_visible()
    settle(page)
    browse(using, "week.xlsx", job.workbook([(words, []) for words, _ in new_rows]))
    button(using, tr("Answer {count:,} rows", count=NEW_ROWS)).click()
    label = tr("The sheet with its answers")
    button(page, label).wait_for(timeout=FIRST_USE_MS)
    expect(button(page, label)).to_be_in_viewport()
    filled = load_workbook(io.BytesIO(downloaded(page, label)))["Tickets"]

    assert 0 < len(clicks) <= MOST_CLICKS
    headers, *rows = filled.values
    assert headers[: len(job.headers)] == job.headers
    assert [row[2] for row in rows] == [job.message(words) for words, _ in new_rows]
    marks = [row[headers.index("Check this")] for row in rows]
    assert [bool(mark) for mark in marks] == [not answers for _, answers in new_rows]
    assert not any("{" in mark for mark in marks if mark)
    for row, (_, answers) in zip(rows, new_rows, strict=True):
        assert not answers or list(row[3 : len(job.headers)]) == answers
