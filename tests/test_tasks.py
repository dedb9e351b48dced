"""Tasks: what is sent, wordings side by side, repeats, and what becomes of the winner."""

import csv
import io
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from assistants import prompts
from assistants.assistant import Assistant
from assistants.task import TASK_JSON, Task, Wording
from backends.events import Chunk, Done, Started
from catalog.schema import Entry
from common import clock
from common.errors import UserError
from common.jobs import Job
from compare.evaluation import sheets
from compare.questions import starters
from compare.questions.draft import QuestionDraft
from compare.questions.sets import QuestionSet, QuestionSets
from compare.reports import comparisons, exports, sentences, spreadsheets
from compare.reports.cautions import cautions, changes_since
from compare.reports.changes import Change, Side
from compare.verdict.needs import Needs
from files.documents import Attachment
from files.questions.reading import read_text
from files.sheets import Sheet
from runs.asking import batch_size
from scoring.case import Case
from scoring.statistics import Rate
from tests.asking import user
from tests.checkpoints import entry
from tests.evaluating import begin, numbered, reply_with, spec_for, verdict_on
from tests.test_question_files import workbook

ENTRY = Entry(backend="llamacpp", source={"path": "x"}, system_prompt="Usual.")
[ROW] = read_text("message\tCustomer Name\tanswer\nWhere is it?\tAda\tshipping")


def worded(*texts, **more):
    return replace(Task.worded_as(texts), **more)


def sent(task, case=ROW):
    messages = prompts.as_sent(task, prompts.wordings_of(task)[0], case, ENTRY)
    return [message["content"] for message in messages]


def run(workspace, cases, models, task, **more):
    spec = replace(spec_for(workspace, cases, models), task=task, **more)
    running = begin(workspace, spec)
    assert running.job.wait(60) and running.result.problem is None
    stored = workspace.evaluations.store.evaluations.get(running.result.id)
    assert stored.task == task
    return verdict_on(workspace, stored, spec.needs)


def seeing_all(scripted, say):
    """`say(model, messages, seed)` gives the text."""

    def script(self, request, job):
        texts = [message["content"] for message in request.messages]
        yield Started(clock.now(), 5, request.generation.max_new_tokens)
        yield Chunk(clock.now(), 2, say(self.entry.id, texts, request.generation.seed))
        yield Done("stop")

    scripted.script = script


@pytest.mark.parametrize(
    ("instructions", "expected"),
    [
        ("Sort it.", ["Sort it.", "Where is it?"]),
        ("Sort it.\n\nText: {{ Message }}\nLabel:", ["Sort it.", "Text: Where is it?\nLabel:"]),
        ("From {{customer_name}}: {{question}}", ["Usual.", "From Ada: Where is it?"]),
        (
            "Sort it.\n\nIt is from {{Customer Name}}.",
            ["Sort it.", "It is from Ada.\n\nWhere is it?"],
        ),
        (
            'Give {"a": {"b": 1}} or {{"c": 2}}',
            ['Give {"a": {"b": 1}} or {{"c": 2}}', "Where is it?"],
        ),
    ],
)
def test_what_instructions_send(instructions, expected):
    assert sent(worded(instructions)) == expected


@given(st.text("{}%\\1 gmessage\n", min_size=1) | st.just("{{message}} {{x}} \\g<0>"))
def test_a_cell_stays_text(cell):
    case = Case("Q", cells=(("message", None), ("x", cell)))
    assert sent(worded("<{{x}}|{{message}}>"), case)[1] == f"<{cell}|Q>"


@pytest.mark.parametrize("name", ["colour", "answer"])
def test_an_unknown_column_or_the_answers_is_refused(name):
    with pytest.raises(UserError, match=f"“{name}”.*question, message, Customer Name\\.$"):
        prompts.require_usable(worded("{{" + name + "}}"), [ROW])


def test_a_passage_that_the_instructions_place_is_sent_once():
    [case] = read_text("context\tquestion\nIt rains.\tWhat falls?")
    assert sent(worded("{{question}} Read: {{context}}"), case)[1] == "What falls? Read: It rains."


def test_the_document_then_the_instructions_the_examples_the_turns_and_the_question():
    task = worded(
        "Sort.\n\n> {{question}}",
        examples=(("Late", "shipping"),),
        documents=(Attachment("d", "Text"),),
    )
    case = Case("Now?", system_prompt="Own.", earlier_turns=(("user", "Hi"), ("assistant", "Yes")))
    system = "<document>\nText\n</document>\n\nSort.\n\nOwn."
    assert sent(task, case) == [system, "> Late", "shipping", "Hi", "Yes", "> Now?"]
    assert sent(Task(documents=(task.document,)))[0].endswith("</document>\n\nUsual.")


def test_cells_outlast_saving(scripted_workspace):
    store = QuestionSets(scripted_workspace.database)
    store.save(QuestionSet("set", (ROW,)), "local")
    assert store.get("set", 1).cases[0].cells == (("message", None), ("Customer Name", "Ada"))


def test_a_row_that_is_added_in_the_table_has_the_same_columns():
    draft = QuestionDraft(QuestionSet("set", (ROW,)))
    draft.edit(enumerate([*draft.rows, {"prompt": "New"}], 1))
    task = worded("{{message}} [{{Customer Name}}]")
    assert [sent(task, case)[1] for case in draft.questions.cases] == [
        "Where is it? [Ada]",
        "New []",
    ]


def good_with(word):
    def say(model, texts, seed):
        known = {"a": 4, "b": 8}[model] + 12 * (word in texts[0])
        return "right" if int(texts[-1].rpartition("q")[2]) < known else "wrong"

    return say


@pytest.mark.parametrize("search", [False, True])
def test_wordings_share_an_engine_and_the_verdict_names_one(scripted_workspace, scripted, search):
    seeing_all(scripted, good_with("please"))
    before = scripted_workspace.catalog_file.read_bytes()
    task = worded("Answer.", "Answer, please.", temperature=0.1)
    verdict = run(scripted_workspace, numbered(20), "ab", task, search=search, needs=Needs(0.9))
    assert [card.rate.passed for card in verdict.evidence.cards] == [4, 16, 8, 20]
    assert [event for event in scripted.log if event[0] == "load"] == [("load", "a"), ("load", "b")]
    assert {request.generation.temperature for _, request in scripted.requests} == {0.1}
    assert "Run b with wording 2, the smallest" in str(sentences.headline(verdict))
    said = list(map(str, comparisons.paired(verdict.evidence)))
    assert len(said) == 4 and "a with wording 2 is better than a with wording 1" in said[0]
    printed = exports.document(verdict)
    assert [row["wording"] for row in printed["summary"]] == ["1", "2", "1", "2"]
    assert printed["verdict"]["wording"] == "2" and len(printed["results"]) == 80
    assert scripted_workspace.catalog_file.read_bytes() == before
    assert list(changes_since(verdict.evidence.evaluation, scripted_workspace.catalog())) == []

    scripted.requests.clear()
    more = replace(task, wordings=(*task.wordings, Wording("3", "Go.")))
    run(scripted_workspace, numbered(20), "ab", more, search=search, needs=Needs(0.9))
    assert [request.messages[0]["content"] for _, request in scripted.requests] == ["Go."] * 40


def test_examples_are_never_scored(scripted_workspace, scripted):
    reply_with(scripted, lambda *_: "right")
    verdict = run(scripted_workspace, numbered(5), "a", Task(examples=(("Q0", "right"),)))
    assert verdict.evidence.cards[0].rate == Rate(4, 4)
    assert {len(request.messages) for _, request in scripted.requests} == {3}


def test_repeats_show_the_unsteady_and_count_each_question_once(scripted_workspace, scripted):
    seeing_all(
        scripted,
        lambda _, texts, seed: "wrong" if texts[-1] in ("q1", "q2") and seed % 2 else "right",
    )
    verdict = run(scripted_workspace, numbered(10), "a", Task(repeats=4))
    [card] = verdict.evidence.cards
    assert len(scripted.requests) == 40 and card.unsteady == [2, 3]
    assert card.rate == Rate(9, 10) and verdict.winner.figures["pass_rate"].low < 0.6
    assert "unsteady answers: 2, 3." in str(next(cautions(verdict)))
    rows = exports.document(verdict)["results"]
    assert [(row["repeat"], row["seed"], row["passed"]) for row in rows[4:6]] == [
        (1, 0, True),
        (2, 1, False),
    ]
    sheet = list(load_workbook(io.BytesIO(spreadsheets.grid_xlsx(verdict)))["Repeats"].values)
    assert len(sheet) == 41 and [(row[0], *row[2:5]) for row in sheet[5:7]] == [
        ("q1", "1", "Pass", "right"),
        ("q1", "2", "Fail", "wrong"),
    ]
    low, high = Rate(8.5, 10).interval
    assert (low, high) == (Rate(8, 10).interval[0], Rate(9, 10).interval[1])


def test_a_model_that_a_release_saved_with_its_task_still_sends_it():
    saved = ENTRY.with_values(
        {
            "system_prompt": "Sort: a, b.",
            "question_format": "«{{question}}»",
            "examples": [{"question": "007", "answer": "no"}],
        }
    )
    messages = Assistant(saved).request_for([user("q0")]).messages
    assert [message["content"] for message in messages] == ["Sort: a, b.", "«007»", "no", "«q0»"]


def test_an_example_from_a_row_keeps_the_cells_that_the_instructions_name():
    rows = read_text("message\tFrom\tSecret\tanswer\nLate\tBo\tx\tshipping\nHi\tAda\ty\tother")
    task = worded("From {{from}}: {{message}}", examples=(("Late", "shipping"), ("Typed", "other")))
    task = prompts.with_example_cells(task, rows)
    assert task.example_cells == (("Late", (("From", "Bo"),)),)
    assert sent(task, rows[1])[1::2] == ["From Bo: Late", "From : Typed", "From Ada: Hi"]
    assert prompts.with_example_cells(task, rows[1:]) == task  # As with next month's rows.
    assert TASK_JSON.validate_json(TASK_JSON.dump_json(task)) == task


def test_a_verdict_names_all_that_its_document_leaves_out(scripted_workspace, scripted):
    reply_with(scripted, lambda *_: "right")
    document = Attachment("d", "Text", pages_with_pictures="2, 5–7", objects=1, comments=3)
    verdict = run(scripted_workspace, numbered(1), "a", worded("Answer.", documents=(document,)))
    assert str(next(cautions(verdict))) == (
        "These pages have pictures, which the model does not see: 2, 5–7. "
        "Charts and embedded files that the model does not see: 1. "
        "Comments that are left out: 3."
    )


def test_two_evaluations_show_what_changed_and_what_that_did(scripted_workspace, scripted):
    seeing_all(scripted, lambda _, texts, seed: "right" if texts[-1] in texts[0] else "wrong")
    first = run(scripted_workspace, numbered(4), "a", worded("q0 q1")).evidence
    second = run(
        scripted_workspace, numbered(5)[::-1], "a", worded("q1 q2 q4", temperature=0)
    ).evidence
    change = Change(*(Side(side.evaluation, side.cards[0], "") for side in (first, second)))
    assert list(change.differences()) == [
        ("Questions", "set (4)", "set (5)"),
        ("Instructions", "q0 q1", "q1 q2 q4"),
        ("Temperature", "0.7", "0.0"),
    ]
    assert change.fixed_and_broken() == ([(2, 2)], [(0, 4)])
    twice = run(scripted_workspace, numbered(4), "a", worded("q0 q1", repeats=2)).evidence
    change = Change(*(Side(side.evaluation, side.cards[0], "") for side in (first, twice)))
    assert list(change.differences()) == [("Times that each question is asked", "1", "2")]
    assert scripted_workspace.evaluations.scores(second.evaluation) == [("a", Rate(3, 5))]


def test_a_document_is_timed_as_shared_and_asked_in_one_place(scripted_workspace, models, registry):
    policy = starters.starter_task("policy-en")
    spec = replace(spec_for(scripted_workspace, policy.cases), task=policy.task)
    length, shared = spec.lengths
    assert 1000 < shared < length <= shared + 100
    draft = scripted_workspace.evaluations.evaluation_for
    assert (
        draft(spec, "local", {}).variants[0].speed_key
        != draft(replace(spec, task=Task()), "local", {}).variants[0].speed_key
    )
    seen = registry.preview(entry(models.tiny, "llamacpp"), Job())
    assert (batch_size(seen, 20, shared), batch_size(seen, 900, shared), batch_size(seen, 20)) == (
        1,
        8,
        8,
    )


def fill(workspace, name, content, task=None, **columns):
    sheet = Sheet(name, content, columns)
    running = begin(
        workspace, sheets.spec_for(sheet, workspace.catalog().entry("a"), task or Task())
    )
    assert running.job.wait(60)
    store = workspace.evaluations.store
    assert store.evaluations.sheet(running.result.id) == sheet and not store.evaluations.last_by(
        "local"
    )
    return sheets.filled(sheet, store.evidence(running.result, linked_only=True)).content


def test_a_workbook_comes_back_whole_with_a_column_for_each_field(scripted_workspace, scripted):
    replies = {"Ada: late": '{"category": "=1+1", "order": "007"}', "Bo: paid": "No idea"}
    reply_with(scripted, lambda _, prompt: replies[prompt])
    rows = [
        ["March"],
        [],
        ["name", "message", "category"],
        ["Ada", "late", 3],
        ["Cy"],
        ["Bo", "paid"],
    ]
    content = workbook(notes=[["=1+2"]], inbox=rows)
    task = worded("{{name}}: {{message}}", repeats=3)
    book = load_workbook(
        io.BytesIO(fill(scripted_workspace, "in.xlsx", content, task, sheet="inbox"))
    )
    assert book["notes"]["A1"].value == "=1+2" and len(scripted.requests) == 2
    assert [list(row) for row in book["inbox"].values][2:] == [
        ["name", "message", "category", "category (2)", "order", "Model's answer", "Remark"],
        ["Ada", "late", 3, "=1+1", "007", replies["Ada: late"], None],
        ["Cy", *[None] * 6],
        ["Bo", "paid", None, None, None, "No idea", "The answer is not a JSON object."],
    ]
    assert book["inbox"]["D4"].data_type == "s"


def test_a_csv_comes_back_with_its_rows_and_its_delimiter(scripted_workspace, scripted):
    reply_with(scripted, lambda _, prompt: f"={prompt}")
    content = '金额;问题;答案\r\n-5;"两\n行";旧\r\n\r\n007;再问一个问题\r\n'.encode("gbk")
    text = fill(scripted_workspace, "in.csv", content).decode("gbk")
    assert list(csv.reader(io.StringIO(text), delimiter=";")) == [
        ["金额", "问题", "答案", "Model's answer"],
        ["-5", "两\n行", "旧", "'=两\n行"],
        [],
        ["007", "再问一个问题", "", "'=再问一个问题"],
    ]


@pytest.mark.parametrize("key", starters.TASKS)
def test_a_starter_task_is_whole_and_says_who_wrote_it(key):
    starter = starters.starter_task(key)
    prompts.require_usable(starter.task, starter.cases)
    assert (
        all(case.check for case in starter.cases)
        and prompts.examples_among(starter.task, starter.cases) is None
    )
    assert "model-written" in starter.name or "由模型编写" in starter.name
    assert TASK_JSON.validate_json(TASK_JSON.dump_json(starter.task)) == starter.task
    assert "earlier turns" not in dict(starter.cases[0].cells)  # It would be offered for {{…}}.
    if starter.task.document:
        assert all(case.expected in starter.task.document.text for case in starter.cases)
