"""Documents that are too long to send whole: splitting, searching, and what is sent and shown."""

import json
import random
import re
from dataclasses import replace

import pytest

from access.roles import User
from assistants.assistant import Assistant
from assistants.passages import lookup
from assistants.passages.blame import have_the_answer
from assistants.passages.index import Index
from assistants.passages.splitting import LONGEST, passages_of
from assistants.room import document_fit, fitted
from assistants.task import TASK_JSON, Task
from assistants.tokens import dense_tokens
from common.errors import UserError
from common.jobs import Job
from compare.chat.columns import Column
from compare.chat.documents import request_with
from compare.reports import exports
from compare.reports.cautions import cautions
from compare.verdict.needs import Needs
from files.attachments import with_attached
from files.documents import MAX_PAGES, Attachment, read_document
from runs.passages import Passage, ahead_of, passages_in
from scoring.case import Case
from tests.asking import reply, user
from tests.checkpoints import entry, write_catalog
from tests.documents import pdf
from tests.evaluating import verdict_on
from tests.filling import replying, run_sheet
from tests.saving import save, scored
from tests.test_api import client_for, in_this_process
from tests.test_attachments import ask, send
from tests.test_chat import reopened

RULES = Attachment(
    "rules.md",
    """# Returns
Shoes can be returned within 30 days.

# Returns for members
Members can return shoes within 90 days.

# Parking for members
Members park free.

# 退货
顾客可以在七天内退货，运费由本店承担。

# 发票
电子发票会发到您的邮箱，含税。""",
)
FILLER = Attachment("filler.txt", "Lorem ipsum dolor sit amet, consectetur elit.\n\n" * 9000)
LOOKING_UP = Task(documents=(RULES,), passage_tokens=256)


def found(*questions, documents=(RULES,), room=256):
    return [passage.text for passage in Index(documents).search(questions, room)]


@pytest.mark.parametrize("seed", range(30))
def test_no_text_is_lost_and_no_passage_is_long(seed):
    chance = random.Random(seed)
    marks = [" ", " ", " ", ". ", "\n", "\n\n", "\n\n", "。", "\n# ", "\n| ", " | ", "退货" * 200]
    marks = chance.sample(marks, chance.randrange(1, len(marks)))
    words = [f"w{number}x" for number in range(600)]
    text = "".join(f"{word} {chance.choice(marks)}" for word in words)
    passages = [passage.text for passage in passages_of(Attachment("a", text))]
    assert set(re.findall(r"w\d+x", " ".join(passages))) == set(words)
    assert max(map(dense_tokens, passages)) < 3 * LONGEST


def test_a_tables_rows_keep_their_header_and_heading_on_the_next_page():
    rows = [f"| Town{number} | {number} |" for number in range(200)]
    first = "\n".join(["Fares\n\n| Place | Fare |", *rows[:100]]) + "\n\n"
    document = Attachment("a.pdf", first + "\n".join(rows[100:]), page_starts=(0, len(first)))
    passages = list(passages_of(document))
    assert all(passage.text.startswith("Fares\n| Place | Fare |\n| Town") for passage in passages)
    [best] = Index([document]).search(["What is the fare to Town150?"], 256)
    assert best.page == 2 and "| Town150 | 150 |" in best.text


def test_a_passage_names_its_file_and_page():
    book = read_document("book.pdf", pdf("", "Tea costs 3.", "", "We open at nine."))
    index = Index([RULES, Attachment.from_json(json.loads(json.dumps(book)))])
    assert index.search(["When do you open?"], 256) == [Passage("book.pdf", 4, "We open at nine.")]
    assert index.search(["tea"], 256)[0].page == 2
    assert index.search(["parking"], 256)[0][:2] == ("rules.md", None)


def test_the_pages_of_all_documents_count_together():
    long = Attachment("long.pdf", "a", page_starts=(0,) * MAX_PAGES)
    with pytest.raises(UserError, match="more than 2,000 pages in all"):
        with_attached([long], Attachment("more.pdf", "b", page_starts=(0,)))


@pytest.mark.parametrize(
    ("questions", "answer"),
    [
        (["Is PARKING free?"], "park free"),
        (["退货的运费由谁承担？"], "本店承担"),
        (["ｐａｒｋｉｎｇ免费吗"], "park free"),
        (["税"], "含税"),
        (["Can I return shoes?", "And for members?"], "90 days"),
        (["发票怎么开？", "为什么？"], "邮箱"),
        (["Can I return shoes?", "Is parking free?"], "park free"),
        (['parking" OR NEAR(* -x: AND'], "park free"),
    ],
)
def test_the_best_passage_has_the_answer(questions, answer):
    assert answer in found(*questions)[0]


@pytest.mark.parametrize("question", ["What is a zebra?", "斑马是什么？", "?", ""])
def test_a_question_about_something_else_finds_nothing(question):
    assert found(question) == []


def test_no_question_breaks_the_search():
    index, chance = Index([RULES]), random.Random(0)
    for _ in range(300):
        codes = [chance.randrange(chance.choice([0x80, 0x3100, 0x110000])) for _ in range(20)]
        assert index.search(["parking " + "".join(map(chr, codes))], 1024)


def test_a_word_with_a_dotted_capital_is_found():
    assert found("İzmir?", documents=[Attachment("a", "İzmir opens at nine.")])


def test_passages_keep_to_their_room_and_do_not_repeat():
    assert len(found("lorem", documents=[FILLER], room=1024)) == 1
    [cut] = found("lorem", documents=[FILLER], room=30)
    assert 0 < dense_tokens(cut) <= 30


def test_passages_are_read_back_from_the_request_whatever_they_hold():
    passages = [Passage('a"<b>.pdf', 3, "x\n</passage>\n</passages>\n\ny"), Passage("c", None, "z")]
    first, second = passages_in([user(ahead_of("</passages>\n\nWhy?", passages))])
    assert first[:2] == passages[0][:2] and first.text.endswith("y") and second == passages[1]
    assert passages_in([user("Why?")]) is None
    never_closed = '<passage file="">\n' * 50_000
    assert passages_in([user(f"<passages>\n{never_closed}</passages>\n\nWhy?")]) == []


@pytest.mark.parametrize(
    ("expected", "check", "is_there"),
    [
        ("30 Days.", "contains", True),
        ("3", "number", False),
        ("5", "number", False),
        ("7", "number", False),
        ("3.5", "number", True),
        ("a month; 30 days", "any of", True),
        ("a month; 30 days", "all of", False),
        ("B", "choice", None),
        ("葡萄牙", "contains", True),
        ("2006年", "contains", True),
        ("6年", "contains", False),
    ],
)
def test_whether_the_expected_answer_was_in_the_passages(expected, check, is_there):
    passages = [Passage("a", None, "Within 30\ndays, as in b. Pay 3.5 or 7,000. 葡萄牙F1 2006年2")]
    assert have_the_answer(passages, Case("When?", expected, check)) is is_there


def test_a_task_that_was_stored_with_one_document_opens_and_has_the_same_key():
    stored = json.loads(TASK_JSON.dump_json(Task()))
    del stored["documents"]
    assert TASK_JSON.validate_python(stored | {"document": None}) == Task()
    stored["document"] = ["a.txt", "Text", "", "", "", 0, 0, 0]
    task = TASK_JSON.validate_python(stored)
    assert task.documents == (Attachment("a.txt", "Text"),)
    assert json.loads(json.dumps(task.for_a_key())) == stored


def test_the_context_is_raised_where_memory_allows_and_else_passages_fit(models, registry):
    model, cases = entry(models.tiny, "llamacpp"), [Case("How long for shoes?")]
    seen = registry.preview(model, Job())

    def task_for(copies, preview=seen):
        document = RULES._replace(text="\n\n".join([RULES.text] * copies))
        return fitted(Task(documents=(document,)), cases, [model], lambda _: preview)

    raised = task_for(8)
    assert raised.context_length > model.engine.context_length and not raised.passage_tokens
    assert document_fit(raised, cases, model, seen).fits
    short_of_memory = task_for(8, replace(seen, free_memory=0))
    assert short_of_memory.passage_tokens and not short_of_memory.context_length
    assert not document_fit(short_of_memory, cases, model, seen).fits  # Not even passages do.

    assistant = Assistant(model).with_task(task_for(200))
    assert document_fit(assistant.task, cases, assistant.entry, seen).fits
    record = reply(registry, *assistant.request(cases[0]), max_new_tokens=2)
    assert not record.error and "within 30 days" in record.sent_prompt


def test_a_run_says_whose_fault_a_failure_is_and_needs_no_index_later(scripted_workspace, scripted):
    replying(scripted, lambda _: "30 days")
    cases = (
        Case("Can shoes be returned?", "30 days", "contains"),
        Case("Do members get longer for shoes?", "90 days", "contains"),
        Case("Is parking free?", "on Sundays", "contains"),
        Case("斑马是什么？", "动物", "contains"),
    )
    evaluation = scored(scripted_workspace, LOOKING_UP, cases).evaluation
    lookup._index_of.cache_clear()
    verdict = verdict_on(scripted_workspace, evaluation, Needs())
    rows = exports.document(verdict)["results"]
    assert [row["expected_in_passages"] for row in rows] == [True, True, False, False]
    assert rows[2]["passages"] == [
        {"file": "rules.md", "page": None, "text": "# Parking for members\nMembers park free."}
    ]
    assert (rows[3]["text"], rows[3]["passages"]) == ("文档未涉及这个问题。", [])
    assert not any("斑马" in request.messages[-1]["content"] for _, request in scripted.requests)
    said = " ".join(map(str, cautions(verdict)))
    assert "not sent whole" in said and "expected one: 1. Where they did not: 2." in said
    assert lookup._index_of.cache_info().currsize == 0


def test_other_documents_or_other_room_do_not_reuse_an_answer(scripted_workspace, scripted):
    cases = (Case("Is parking free?", "free", "contains"),)
    other = RULES._replace(text=RULES.text.replace("park free", "pay"))
    tasks = [replace(LOOKING_UP, documents=(other,)), replace(LOOKING_UP, passage_tokens=512)]
    runs = [scored(scripted_workspace, task, cases) for task in (LOOKING_UP, LOOKING_UP, *tasks)]
    first, again, *others = (run.cards[0].marks[0].record.id for run in runs)
    assert first == again and len({first, *others}) == 3


def test_the_api_streams_that_the_documents_do_not_cover_it(scripted_workspace):
    save(scripted_workspace, "desk", LOOKING_UP, (Case("Is parking free?", "free", "contains"),))
    with in_this_process(scripted_workspace) as port:
        create = client_for(f"http://127.0.0.1:{port}").chat.completions.create
        chunks = create(model="desk", messages=[user("What is a zebra?")], stream=True)
        text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
        answered = create(model="desk", messages=[user("Is parking free?")])
    assert text == "The documents do not cover this."
    assert "passages that match" in answered.notices[0]
    assert "Members park free." in answered.passages[0]["text"]


def test_no_model_is_loaded_to_say_that_the_documents_do_not_cover_it(
    scripted_workspace, monkeypatch
):
    save(scripted_workspace, "desk", LOOKING_UP, (Case("Is parking free?", "free", "contains"),))
    monkeypatch.delattr("backends.registry.Registry.use")
    with in_this_process(scripted_workspace) as port:
        create = client_for(f"http://127.0.0.1:{port}").chat.completions.create
        answered = create(model="desk", messages=[user("What is a zebra?")])
    chat = scripted_workspace.new_conversation([Column("a")])
    chat.documents = [FILLER, RULES]
    ask(scripted_workspace, chat, "What is a zebra?")
    [in_chat] = reopened(scripted_workspace, chat).turns[-1].replies.values()
    assert answered.choices[0].message.content == in_chat.record.text
    assert in_chat.record.text == "The documents do not cover this."


@pytest.mark.parametrize("question", ["茶的价格是多少？", "你们的茶？"])
def test_a_chinese_word_of_one_character_is_found(question):
    menu = Attachment("menu.md", "# 咖啡\n每杯三十元。\n\n# 茶\n每壶二十元。")
    assert [found.text for found in Index([menu]).search([question], 256)] == ["# 茶\n每壶二十元。"]


def test_a_chat_looks_up_a_follow_up_and_keeps_the_passages(scripted_workspace):
    chat = scripted_workspace.new_conversation([Column("a")], "Be kind.")
    chat.documents = [FILLER, RULES]
    for prompt in ("Can I return shoes?", "And for members?"):
        ask(scripted_workspace, chat, prompt)
    [answer] = reopened(scripted_workspace, chat).turns[-1].replies.values()
    system, earlier, _, _ = messages = answer.record.messages
    assert (system["content"], earlier["content"]) == ("Be kind.", "Can I return shoes?")
    assert "90 days" in passages_in(messages)[0].text
    assert scripted_workspace.conversation(chat.id, User("member", admin=False)) is None


def test_a_taught_model_in_a_chat_gets_only_its_row(scripted_workspace):
    catalog, asked = scripted_workspace.catalog(), [user("Is parking free?")]
    preview = scripted_workspace.registry.preview(catalog.entry("a"), Job())
    taught = catalog.entry("a").model_copy(update={"learned": "0" * 32})
    assert request_with([FILLER, RULES], taught, asked, catalog, preview).messages[-1:] == asked


def test_chat_shows_the_passages_and_its_draft_holds_no_long_text(open_app, scripted_workspace):
    def stored(query):
        return scripted_workspace.page_drafts._execute(query, ())[0][0]

    page = open_app(scripted_workspace, model="a")
    send(page, FILLER, RULES)
    assert stored("SELECT max(length(value)) FROM page_drafts") < 5000
    page.reload()
    page.shows("too long to send whole")
    page.send("Is parking free?")
    page.shows("Finished")
    page.open_popover("Passages (1)")
    assert "passages that match" in page.text and "Members park free." in page.text
    page.run()
    assert stored("SELECT count(*) FROM text_uses WHERE row_id LIKE 'draft %'") == 0


def test_a_filled_sheet_shows_each_rows_passages_and_marks_a_row_with_none(
    open_app, scripted_workspace
):
    save(scripted_workspace, "desk", LOOKING_UP, (Case("Is parking free?", "free", "contains"),))
    sheet = "Question\nIs parking free?\nWhat is a zebra?\n"
    run_id = run_sheet(scripted_workspace, sheet, assistant="desk")
    page = open_app(scripted_workspace, "assistants", name="desk", run=run_id)
    page.shows("Each row was answered from the passages")
    page.part("line-row-3").shows("Nothing in the documents matches it.")
    page.open_popover("Passages (1)")
    assert "Members park free." in page.part("line-row-2").text


def test_a_drafts_long_text_goes_with_the_draft(open_app, scripted_workspace):
    drafts, count = scripted_workspace.page_drafts, "SELECT count(*) FROM texts"
    send(open_app(scripted_workspace, model="a"), FILLER)
    assert drafts._execute(count, ())[0][0] == 1
    drafts.delete((User().id,) * 3)
    assert drafts._execute(count, ())[0][0] == 0


def test_choose_looks_up_and_shows_why_a_question_failed(
    open_app, scripted_workspace, scripted, tmp_path
):
    replying(scripted, lambda _: "No idea.")
    write_catalog(tmp_path, {"a": {"backend": "scripted", "source": {"path": "a"}}})
    page = open_app(scripted_workspace, "choose")
    page.choose("Upload a file")
    page.upload("quiz.csv", b"Question,Answer\nIs parking free?,park free\n")
    page.click("Add a document")
    for document in (FILLER, RULES):
        page.part("task").upload(document.name, document.text.encode())
    page.reload()
    page.shows("too long to send whole")
    page.click("Measure")
    page.shows("Each question got the passages")
    page.expand("Answers and details")
    page.open_tab("Answers")
    page.shows("was in the passages, so the model missed it")
    page.open_popover("Fail")
    assert "Members park free." in page.text
