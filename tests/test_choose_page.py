"""From an uploaded spreadsheet to a verdict on two real models, in Chromium."""

from openpyxl import Workbook, load_workbook
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from compare.evaluation.run import EvaluationRun
from scoring.case import Case
from tests.browser import FIRST_USE_MS, button, dashboard, open_page, settle
from tests.checkpoints import described, write_catalog
from tests.evaluating import spec_for

ROWS = [
    ("Capitals, <b>first</b> try",),
    (),
    ("Question", "Answer"),
    ("What is the capital of France?", "Paris"),
    ("What is the capital of Japan?", "Tokyo"),
    ("What is the capital of Germany?", "Berlin"),
    ("What is my secret number? ![x](http://127.0.0.1:9/x)", "007"),
]


def state(page, need, value):
    box = page.get_by_role("spinbutton", name=need)
    box.fill(value)
    box.press("Enter")


def test_from_a_spreadsheet_to_a_verdict(models, browser, tmp_path):
    book = Workbook()
    for row in ROWS:
        book.active.append(row)
    book.save(tmp_path / "capitals.xlsx")
    catalog = write_catalog(
        tmp_path,
        {
            "medium": described(models.medium, label="Medium", engine={"precision": "auto"}),
            "small": described(models.small, label="Small", engine={"precision": "auto"}),
        },
        defaults={"generation": {"temperature": 0, "max_new_tokens": 16}},
    )
    with dashboard(catalog) as server:
        page = open_page(browser, f"{server.url}/choose", height=1800)
        page.get_by_text("Upload a file").click()
        page.locator("input[type=file]").set_input_files(tmp_path / "capitals.xlsx")
        expect(page.get_by_text("Answers to get: 8. Speed tests: 2. Takes about")).to_be_visible()
        state(page, "Right answers", "70")
        state(page, "First word within", "600")
        state(page, "Speed, at least", "0.01")
        settle(page)
        button(page, "Measure").click()
        expect(page.locator(".st-key-measuring")).to_contain_text("Model 1 of 2")
        page.reload()

        verdict = page.locator(".st-key-verdict")
        expect(verdict).to_contain_text(
            "Provisional: Run Small, the smallest", timeout=FIRST_USE_MS
        )
        expect(verdict).to_contain_text("✓ 75% (3/4; 30–95%)")
        expect(verdict).to_contain_text("Medium: Meets every need too, but is no smaller.")
        expect(page.get_by_text("All is measured")).to_be_visible()
        expect(page.locator(".st-key-chart-trade-offs .point")).to_have_count(2)

        state(page, "Right answers", "90")
        expect(verdict).to_contain_text("would if you accept a pass rate of 75%.")
        page.get_by_role("tab", name="Answers").click()
        secret = page.locator(".st-key-line-case-3")
        expect(secret).to_contain_text("![x](http://127.0.0.1:9/x)")
        settle(page)
        secret.locator(".st-key-answer-3-0 button:visible").click()
        button(page, "Mark as right").click()
        expect(verdict).to_contain_text("Run Medium")
        expect(verdict).to_contain_text("Small: Passes 75%, which is 15 points short of 90%.")
        page.keyboard.press("Escape")
        page.get_by_text("Models disagree").click()
        expect(page.locator("[class*=st-key-line-case-]")).to_have_count(1)

        settle(page)
        with page.expect_download() as download:
            button(page, "Answers (Excel)").click()
        download.value.save_as(tmp_path / "grid.xlsx")
        last = [cell.value for cell in load_workbook(tmp_path / "grid.xlsx")["Answers"][5]]
        assert last[1] == "007" and last[5].startswith("Pass · marked by a person")

        page.get_by_role("link", name="History").click()
        page.get_by_role("tab", name="Evaluations").click()
        button(page, "Open").click()
        expect(verdict).to_contain_text("Provisional: Run Small")
        page.context.close()


def progress_of(run):
    from ui.choose.measuring import draw_progress

    draw_progress(run)


def test_the_judge_is_not_counted_among_the_models(scripted_workspace):
    spec = spec_for(scripted_workspace, [Case("Why?")], "ab", judge="c")
    evaluations, headings = scripted_workspace.evaluations, []
    draft = evaluations.draft(spec, "local", since={})
    run = EvaluationRun(evaluations, spec, draft)
    for number in (0, 1, 2):
        run.turn = number
        app = AppTest.from_function(progress_of, args=(run,), default_timeout=60).run()
        headings.append(app.markdown[0].value.split(" · ")[-1])
    assert headings == ["Model 1 of 2: a", "Model 2 of 2: b", "The judge: c"]
