"""The second step of Choose: the proposed job, and changing it."""

import json

import pytest

from assistants.task import Task
from compare.evaluation.prompted_models import PromptedModels
from tests import servers
from tests.checkpoints import write_catalog
from tests.servers import OpenAi, delta, usage
from tests.teaching import as_csv, tickets
from tests.test_proposal import chat_model, labelled  # noqa: F401
from ui.choose.task.draft import TaskDraft
from ui.choose.task.mismatches import mismatches

pytestmark = pytest.mark.slow
SORTING = "Sort each “Message” by “Answer”, into one of these 3: account, billing, delivery"


@pytest.fixture
def server(serve):
    server = serve(OpenAi)
    server.answer = lambda _: [delta("stop", content="billing"), usage(9, 2), "[DONE]"]
    return server


@pytest.fixture
def choose(open_app, server, tmp_path):
    def with_sheet(rows, header=("Message", "Answer"), **prompts_by_model):
        entries = {
            name: servers.described(server, remote_model=name, system_prompt=prompt)
            for name, prompt in (prompts_by_model or {"one": ""}).items()
        }
        page = open_app(write_catalog(tmp_path, entries), "choose")
        page.choose("Upload a file")
        page.upload("inbox.csv", as_csv(rows, header).encode())
        return page

    return with_sheet


def instructions(page):
    return page.widget("Instructions", ("text_area",)).value


def edit_table(page, nth, **edits):
    """AppTest cannot itself edit a table."""
    edits = {"edited_rows": {}, "added_rows": [], "deleted_rows": []} | edits
    page.run(id=page.part("task").all("dataframe")[nth].proto.id, string_value=json.dumps(edits))


def test_a_small_sheet_is_sorted_with_instructions_and_examples_unasked(choose, server):
    page = choose(tickets(20))
    page.shows(SORTING)
    page.click("Measure")
    page.part("verdict").shows("17")
    system, *turns = next(b["messages"] for b in server.bodies if len(b["messages"]) > 2)
    assert system["content"].startswith("Read the “Message”") and len(turns) == 7
    page.reload()
    page.shows(SORTING)
    assert "With your changes" not in page.text


def test_edits_are_kept_in_step_and_can_be_set_aside(choose):
    page = choose(tickets(20))
    page.expand("Change the job")
    proposed = instructions(page)
    page.fill("Instructions", f"Be careful. {proposed}")
    page.fill("Labels, one on each line", "billing\nother")
    page.shows("not in the list: account, delivery.")
    page.reload()
    page.expand("Change the job")
    edited = instructions(page)
    assert edited.startswith("Be careful.") and edited.endswith(":\nbilling\nother")
    page.click("Back to the proposal")
    assert instructions(page) == proposed and SORTING in page.text
    page.click("Bring back my changes")
    assert instructions(page) == edited
    page.fill("Instructions", "")
    assert instructions(page).startswith("Read the “Message”")


def test_fields_and_their_examples_are_edited_as_tables(choose):
    rows = [(f"to {n}th Street in Town{n}", f"{n}th", f"Town{n}") for n in range(12)]
    page = choose(rows, ("Message", "expected street", "expected town"))
    page.shows("Pull out these 2 fields from each “Message”: street, town")
    page.expand("Change the job")
    edit_table(page, 1, edited_rows={0: {"field 1": "Oslo"}}, deleted_rows=[1, 2])
    edit_table(page, 0, edited_rows={1: {"name": "city", "allowed": ["Oslo"], "meaning": "Where"}})
    assert instructions(page).endswith("\nstreet\ncity (one of: Oslo): Where")
    page.shows("no field asks for them: town.")
    page.open_tab("The first prompt")
    _, _, answer, _ = (code.value for code in page.part("first-prompt-1").all("code"))
    assert json.loads(answer)["city"] == "Oslo"

    page.fill("Edit the fields as text", True)
    nested = '{"properties": {"place": {"type": "object"}}}'
    page.part("task").all("text_area")[0].set_value(nested)
    page.run()
    page.reload()
    page.expand("Change the job")
    page.shows("A table cannot show these fields")
    assert page.part("task").all("text_area")[0].value == nested


def test_plain_questions_offer_a_document_and_wait_for_it(choose):
    page = choose([("How long?", "Thirty days")], ("Question", "Answer"))
    page.click("Add a document to answer from")
    page.shows("Add the document first")
    page.part("task").upload("rules.txt", b"Thirty days.")
    page.shows("Answer each question from a document.")
    assert "Add the document first" not in page.text
    page.click("Remove the document")
    page.shows("Add a document to answer from")


def test_no_model_sorts_without_instructions_because_another_has_its_own(choose):
    page = choose(tickets(20), one="Name the team.", two="")
    page.shows("Give all the models instructions first")
    page.click("Write them for all the models")
    assert "instructions first" not in page.text


def followed(draft, entry, rows):
    draft.follow(labelled(rows), PromptedModels.among([entry], lambda _: None, True))
    return draft.in_use()


def test_what_is_untouched_follows_another_sheet(chat_model):  # noqa: F811
    draft = TaskDraft(temperature=0.5)
    followed(draft, chat_model, tickets(20))
    task = followed(draft, chat_model, [(f"第{n}条留言", "甲乙"[n % 2]) for n in range(20)])
    assert task.wordings[0].instructions.startswith("阅读") and task.temperature == 0.5
    assert set(task.choices) == {answer for _, answer in task.examples} == {"甲", "乙"}


def test_a_released_task_stays_as_it_was_or_is_set_aside_if_it_was_off(chat_model):  # noqa: F811
    typed = {"wordings": [{"instructions": "Sort it."}], "examples": [], "form": "free"}
    own, proposed = Task.worded_as(["Sort it."]), followed(TaskDraft(), chat_model, tickets(20))
    assert followed(TaskDraft(is_on=True, **typed), chat_model, tickets(20)) == own
    was_off = TaskDraft(is_on=False, **typed).own_copy()
    assert followed(was_off, chat_model, tickets(20)) == proposed
    was_off.bring_back_changes()
    assert followed(was_off, chat_model, tickets(20)) == own


def test_edited_examples_that_no_longer_suit_the_sheet_are_pointed_out(chat_model):  # noqa: F811
    draft, other_rows = TaskDraft(examples=[("late parcel", "delivery")]), [("Hm", "spam")]
    followed(draft, chat_model, tickets(20))
    assert not list(mismatches(draft, labelled(tickets(20))))
    followed(draft, chat_model, other_rows)
    assert "Some of your examples" in str(*mismatches(draft, labelled(other_rows)))
