"""How a verdict opens: its table, what each step up in size gains, and fields as fields."""

import io
import json
import random
import re
from dataclasses import replace

import pytest
from openpyxl import load_workbook

from backends.contract import Footprint
from common.errors import UserError
from common.i18n import language, msg
from compare.evaluation.capacity import Capacity
from compare.reports import exports, spreadsheets
from compare.reports.answers import reply_text
from compare.reports.opening import Opening
from compare.reports.plain_figures import ratio_text
from compare.verdict.advice import candidates, larger_model
from compare.verdict.assessment import Figure
from compare.verdict.needs import Needs
from compare.verdict.scorecards import Scorecard
from compare.verdict.verdict import Verdict
from scoring.case import Case
from tests.evaluating import evaluate, knowing, numbered, reply_with, store_speed, verdict_on
from ui.choose.chart import trade_offs
from ui.choose.report import report

SIZES = {"a": 500_000_000, "b": 1_500_000_000, "c": 3_000_000_000}
NAMED_RATIOS = {
    "en": {"twice": 2, "half": 1 / 2, "third": 1 / 3, "quarter": 1 / 4, "the same": 1},
    "zh-CN": {"两倍": 2, "一半": 1 / 2, "三分之一": 1 / 3, "四分之一": 1 / 4, "差不多": 1},
}


@pytest.fixture
def run(scripted_workspace, scripted):
    scripted.footprint = lambda self, job: Footprint(parameters=SIZES[self.entry.id])
    return lambda *args, **options: evaluate(scripted_workspace, *args, **options)


@pytest.fixture(params=NAMED_RATIOS)
def each_language(request):
    token = language.set(request.param)
    yield request.param
    language.reset(token)


def costing(verdict, *costs):
    """Gives each candidate these rows an hour and this memory. None takes a figure away."""
    for assessment, values in zip(verdict.assessments, costs, strict=True):
        for need, value in zip(("rows_an_hour", "memory_gb"), values, strict=True):
            assessment.figures.pop(need, None)
            if value:
                assessment.figures[need] = Figure(value, value, value)
    return verdict


def gains(verdict):
    return list(map(str, Opening.of(verdict).gains))


def rows_of(verdict):
    return [list(row.values()) for row in Opening.of(verdict).table]


def test_it_opens_with_what_to_run_a_table_and_each_step_with_no_limit_on_speed(run, scripted):
    knowing(scripted, a=33, b=45, c=46)
    verdict = run(numbered(50), "cab", needs=Needs(0.85))
    costing(verdict, (14_200, 1.04), (7_049, 2.01), (6_800, None))
    for assessment, size in zip(verdict.assessments, ("0.5B", "1.5B", "3B"), strict=True):
        assessment.variant.label = f"Qwen2.5 {size}"
    verdict.assessments[2].variant.label = "Qwen3 4B"
    opening = Opening.of(verdict)
    assert list(map(str, [opening.headline, *opening.explanation])) == [
        "Provisional: Run Qwen2.5 1.5B, the smallest model that meets every need.",
        "It gets 90 right in 100, and gives about 7,000 answers an hour.",
        "This could change, as there are too few answers to be sure whether it can reach your 85%.",
    ]
    assert rows_of(verdict) == [
        ["Qwen2.5 0.5B", "✗ 66%", "14,000", "1 GB"],
        ["Qwen2.5 1.5B", "✓ 90%", "7,000", "2 GB"],
        ["Qwen3 4B", "✓ 92%", "6,800", "not measured"],
    ]
    assert gains(verdict) == [
        "Qwen2.5 1.5B gets 24 more right in 100 than 0.5B, at half the speed and twice the memory.",
        "Qwen3 4B is too close to Qwen2.5 1.5B to tell from 50 questions which is better; "
        "it runs at about the same speed.",
    ]

    first, second = exports.document(verdict)["size_steps"]
    assert (first["from"]["variant"], first["to"]["variant"], first["rows"]) == ("a", "b", 50)
    assert (first["gain"], first["speed_ratio"]) == pytest.approx((0.24, 7_049 / 14_200))
    assert second["too_close_to_call"] and second["memory_ratio"] is None
    summary = load_workbook(io.BytesIO(spreadsheets.grid_xlsx(verdict)))["Summary"]
    lines = [row[0] for row in summary.values]
    page = report(verdict, "abc").decode().partition("<h1>")[2].partition("<h2>Details")[0]
    for sentence in map(str, [opening.headline, *opening.explanation, *opening.gains]):
        assert sentence in lines and sentence in page
    assert not re.search("backend=|p [=<] 0|settle it|true pass rate", page)


def test_a_failed_model_keeps_its_row_and_is_no_step(run, scripted):
    def say(model, prompt):
        if model == "b":
            raise UserError(msg("It fell over."))
        return "right" if model == "a" else "wrong"

    reply_with(scripted, say)
    verdict = costing(run(numbered(20), "abc"), (900, 1), (None, None), (90, 7))
    assert [row[-1] for row in rows_of(verdict)] == ["", "It could not be measured.", ""]
    assert "It fell over." in str(Opening.of(verdict).cautions[0])
    assert gains(verdict) == [
        "c gets 100 fewer right in 100 than a, at 10% of the speed and 7 times the memory."
    ]


def test_taught_meets_prompted_on_the_rows_of_its_sample(run, scripted):
    knowing(scripted, a=40, b=5, c=10)
    verdict = run(numbered(50), "abc")
    taught, *prompted = verdict.assessments
    taught.variant.learned, taught.variant.label = "hash", "MiniLM（学习）"
    for place, assessment in enumerate(prompted, 1):
        card = assessment.card
        card.variant.label += ", prompted"
        sample = Scorecard.of(
            card.variant, card.prompts, card.answers[:20] + [None] * 30, frozenset(range(20))
        )
        verdict.assessments[place] = replace(assessment, card=sample)
    verdict = Verdict(verdict.evidence, verdict.needs, verdict.assessments)
    costing(verdict, (200_000, 0.5), (2_000, 1), (1_400, 1.5))
    assert [row[1] for row in rows_of(verdict)] == (
        ["✓ 80%", "✗ 25% (sample of 20)", "✗ 50% (sample of 20)"]
    )
    assert gains(verdict) == [
        "With instructions alone, c is too close to b to tell from 20 questions which is better; "
        "it runs at 70% of the speed and 1.5 times the memory.",
        "When taught, MiniLM gets 50 more right in 100 than c with instructions alone "
        "(on the 20 that both answered), at 140 times the speed and a third of the memory.",
    ]


def ratio_in(text, code):
    """Reads a ratio back from its words."""
    for words, ratio in NAMED_RATIOS[code].items():
        if words in text:
            return ratio
    figure, percent = re.search(r"([\d.]+)(%?)", text).groups()
    return float(figure) / (100 if percent else 1)


def test_any_ratio_is_worded_truthfully(each_language):
    chance = random.Random(1)
    for _ in range(2000):
        ratio = 10 ** (chance.uniform(-1, 1) * chance.choice([0.7, 4]))
        said = ratio_in(str(ratio_text(ratio, msg("speed"))), each_language)
        assert said == pytest.approx(ratio, rel=0.101 if said == 1 else 0.051)


def test_a_sentence_never_contradicts_the_table(run, scripted, each_language):
    knowing(scripted, a=37, b=37)
    measured, chance, claims = run(numbered(37), "ab"), random.Random(2), set()
    for _ in range(200):
        assessments = []
        for assessment in measured.assessments:
            skill = chance.random()
            outcomes = [chance.random() < skill for _ in range(37)]
            assessments.append(
                replace(assessment, card=replace(assessment.card, outcomes=outcomes))
            )
        costs = [(10 ** chance.uniform(2, 5), 10 ** chance.uniform(-1, 1)) for _ in "ab"]
        verdict = costing(Verdict(measured.evidence, measured.needs, assessments), *costs)
        before, after = (
            [float(re.sub(r"[^\d.]", "", cell)) for cell in row[1:]] for row in rows_of(verdict)
        )
        (sentence,) = gains(verdict)
        claim, speed, memory = re.fullmatch(
            "(.+)(?: at |，)(.+)(?: and |，)(.+).", sentence
        ).groups()
        for text, old, new in zip((speed, memory), before[1:], after[1:], strict=True):
            assert ratio_in(text, each_language) == pytest.approx(new / old, rel=0.101)
        more, fewer = (
            re.search(pattern, claim)
            for pattern in (r"\d+(?= more)|(?<=多答对 )\d+", r"\d+(?= fewer)|(?<=少答对 )\d+")
        )
        if more or fewer:
            assert (int(more[0]) if more else -int(fewer[0])) == after[0] - before[0]
        else:
            assert abs(after[0] - before[0]) < 40
        claims.add((bool(more), bool(fewer)))
    assert len(claims) == 3


def test_a_rounded_figure_stays_on_its_side_of_the_limit(run, scripted):
    knowing(scripted, a=2)
    measured = run(numbered(3))
    limits = {"pass_rate": 0.67, "rows_an_hour": 1000, "memory_gb": 4}
    assessments = [replace(measured.assessments[0], limits=limits)]
    verdict = costing(Verdict(measured.evidence, measured.needs, assessments), (996, 4.04))
    assert rows_of(verdict) == [["a", "✗ 66%", "✗ 996", "✗ 4.04 GB"]]


@pytest.mark.parametrize(("speed", "shown"), [(7.46, "7.5"), (99.6, "99.6"), (7_049, "7,000")])
def test_the_first_sentence_has_the_speed_of_the_table(run, scripted, speed, shown):
    knowing(scripted, a=3)
    measured = run(numbered(3))
    assessments = [replace(measured.assessments[0], limits={"pass_rate": 0.5, "rows_an_hour": 100})]
    verdict = costing(Verdict(measured.evidence, measured.needs, assessments), (speed, 1))
    assert rows_of(verdict)[0][2][2:] == shown
    assert f"about {shown} answers an hour" in str(Opening.of(verdict).explanation[0])


def test_slowed_answers_are_flagged_beside_a_quiet_speed_test(run, scripted, scripted_workspace):
    knowing(scripted, a=3)
    evaluation = run(numbered(3)).evidence.evaluation
    store_speed(scripted_workspace, "a")
    verdict = verdict_on(scripted_workspace, evaluation, Needs(wait_s=3), linked_only=False)
    (assessment,) = verdict.assessments
    assert assessment.speed and not assessment.speed.cell.contended
    assessment.figures["rows_an_hour"] = Figure(900, 800, 1000, slowed=True)
    assert list(map(str, Opening.of(verdict).cautions)) == [
        "a: Other programs were busy while it answered, so it may be faster than shown."
    ]


def test_the_capacity_says_why_it_differs_from_the_table(run, scripted, scripted_workspace):
    knowing(scripted, a=3)
    evaluation = run(numbered(3)).evidence.evaluation
    store_speed(scripted_workspace, "a", users=4)
    verdict = verdict_on(scripted_workspace, evaluation, Needs(users=4), linked_only=False)
    said = str(Capacity.of(verdict.winner).assumptions())
    assert "from the speed test, with 4 users at once. The verdict's table may have another" in said


def test_no_larger_model_is_suggested_where_nothing_was_scored(run, scripted, scripted_workspace):
    knowing(scripted, a=0)
    catalog = scripted_workspace.catalog()
    assert larger_model(run(numbered(3)), catalog, lambda entry: None)
    assert not larger_model(run([Case("Write a poem.")]), catalog, lambda entry: None)


def test_rows_without_fields_are_scored_whole_whatever_the_job_is_called(run, scripted):
    knowing(scripted, a=2, b=6, c=4)
    verdict = costing(run(numbered(10), "abc"), (900, 1), (600, 2), (300, 3))
    verdict.kind = "fields"
    assert "Right answers" in Opening.of(verdict).table[0]
    assert [card.label for card in candidates(verdict)] == ["b", "c", "a"]
    (chart,) = trade_offs(verdict, "abc")
    assert [mark.y for mark in chart.figure.data] == [(20,), (60,), (40,)]


def orders(count):
    """Returns rows in which only every tenth has a note."""
    expected = (
        {"Title": f"t{row}", "Price": f"p{row}", "Note": "" if row % 10 else "urgent"}
        for row in range(count)
    )
    return [Case(str(row), json.dumps(fields), "fields") for row, fields in enumerate(expected)]


def filling(scripted, **right_rows):
    """Gives each model the rows in which it gets the title and the price. None finds a note."""

    def say(model, prompt):
        titles, prices = (prompt if int(prompt) in rows else "?" for rows in right_rows[model])
        return json.dumps({"Title": f"t{titles}", "Price": f"p{prices}", "Note": ""})

    reply_with(scripted, say)


def test_fields_lead_and_neither_empty_cells_nor_luck_in_whole_rows_decide(run, scripted):
    filling(scripted, a=(range(10), (1, 2, 3)), b=(range(8, 41), (8, 9)))
    verdict = costing(run(orders(50), "ab"), (900, 1), (450, 1))
    opening = Opening.of(verdict)
    assert list(opening.table[0])[1:5] == ["“Title”", "“Price”", "“Note”", "Whole rows right"]
    assert [row[1:5] for row in rows_of(verdict)] == [
        ["20%", "6%", "0%", "✗ 6%"],
        ["66%", "4%", "0%", "✗ 4%"],
    ]
    assert gains(verdict) == [
        "b gets 46 more right in 100 than a in “Title”, "
        "at half the speed and about the same memory."
    ]
    assert verdict.nearest.label == candidates(verdict)[0].label == "b"
    assert "from 0 (“Note”) to 66 (“Title”)" in str(opening.explanation[0])
    page = report(verdict, "ab").decode().partition("<h1>")[2]
    assert "Title: t3\nPrice: p3\nNote: –" in page and "{&#34;Title" not in page


def test_a_field_that_moves_the_other_way_is_named_too(run, scripted):
    filling(scripted, a=(range(5), range(5, 25)), b=(range(30), ()))
    (sentence,) = gains(costing(run(orders(50), "ab"), (None, None), (None, None)))
    assert sentence == (
        "b gets 50 more right in 100 than a in “Title”, but 40 fewer right in 100 in “Price”."
    )


def test_a_gain_in_whole_rows_does_not_hide_a_field_that_gets_worse(run, scripted):
    filling(scripted, a=(range(50), ()), b=(range(30), range(30)))
    (sentence,) = gains(costing(run(orders(50), "ab"), (None, None), (None, None)))
    assert sentence == (
        "b gets 54 more whole rows right in 100 than a, but 40 fewer right in 100 in “Title”."
    )


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ('Sure! {"Title": ["x", "y"], "to": {"city": null}}', "Title: x; y\nto.city: –"),
        ('{"Title": "x", "Price": "3", "No', "Title: x\nPrice: 3\nNote: –"),
        ("I cannot tell.", "I cannot tell."),
    ],
)
def test_a_reply_is_shown_as_fields_if_it_has_any(reply, shown):
    assert reply_text(orders(1)[0], reply) == shown
    assert reply_text(Case("Write JSON."), reply) == reply


def test_the_details_are_folded_away_and_stay_open_once_opened(
    run, scripted, scripted_workspace, open_app
):
    filling(scripted, a=(range(5), range(5)))
    evaluation = run(orders(8)).evidence.evaluation
    page = open_app(scripted_workspace, "choose", run=evaluation.id)
    page.shows("a | 62% | 62% | 0% | ✗ 50%")
    assert "4/8" not in page.text and not page.all("tab")
    page.expand("Answers and details")
    page.reload()
    page.shows("✗ 50% (4/8;")
    assert [tab.label for tab in page.all("tab")] == ["Details", "Scores", "Answers"]
    page.open_tab("Answers")
    page.shows("Title: t0 · Price: p0 · Note: urgent")
    assert "{" not in page.text
