"""Saved assistants: what they keep, their versions, and who sees and changes them."""

import json
import os
import shutil
from dataclasses import replace

import pytest

from access.roles import AT_THE_MACHINE, User
from assistants.assistant import Assistant
from assistants.prompts import applied
from assistants.rows import MissingColumn, message_for
from assistants.saved import Score
from assistants.task import Task
from assistants.temperature import at_usual_temperature
from backends.variant import Variant
from catalog.schema import Entry
from common.errors import UserError
from common.i18n import msg
from compare.chat.columns import Column
from compare.evaluation.saving import save_scored
from files.documents import Attachment
from history.assistant_changes import AssistantChanges, StoredChange
from manage.backup import back_up, restore
from manage.models.space import free_space, model_files
from scoring.case import Case
from tests.asking import user
from tests.evaluating import reply_with
from tests.saving import SORTING, save, scored, tickets
from weights.stored import Stored

ADA, BEN = User("admin-ada"), User("admin-ben")
MEMBER = User("cy", admin=False)


@pytest.fixture
def workspace(scripted_workspace, scripted):
    reply_with(scripted, lambda *_: "billing")
    return scripted_workspace


def ask(workspace, name, prompt):
    conversation = workspace.new_conversation([Column(name)])
    turn = conversation.ask(prompt, workspace.catalog_with_assistants())
    assert turn.job.wait(60)
    return next(iter(turn.replies.values())).record


def system(text):
    return {"role": "system", "content": text}


def test_it_sends_what_was_scored_with_the_seed_the_columns_and_the_sets_system_prompt(
    workspace, scripted
):
    cases = [replace(case, system_prompt="Be brief.") for case in tickets()]
    task = replace(SORTING, documents=(Attachment("d", "Rules. " * 60),), temperature=0.3)
    saved = save(workspace, task=task, cases=cases)
    measured = [request.messages for _, request in scripted.requests]
    assistant = workspace.assistant_for("sorter")
    assert (assistant.columns.read, assistant.columns.written) == (("Message", "Plan"), ("Team",))
    for case in cases:
        entry, messages = assistant.request_for([user(message_for(case, assistant.columns))])
        assert messages in measured
        assert (entry.id, entry.generation.seed, entry.generation.temperature) == ("sorter", 7, 0.3)
    assert Variant.of(assistant.entry).answer_key() == saved.score.answer_key
    assert saved.score.rate.fraction == "3/6"
    assert workspace.assistants.rows("sorter") == tuple(cases)


def test_a_callers_system_messages_are_merged_and_added(workspace):
    assistant = save(workspace, task=Task.worded_as(["Sort it."])).assistant
    sent = assistant.request_for([system("One."), user("Hi"), system("Two.")]).messages
    assert sent == [system("Sort it.\n\nOne.\n\nTwo."), user("Hi")]


def test_a_callers_system_message_replaces_only_that_of_an_entry_with_no_task(workspace):
    plain = workspace.catalog().entry("a").with_values({"system_prompt": "Own."})
    chat = [system("Theirs."), user("Hi")]
    assert Assistant(plain).request_for(chat).messages == chat
    formatted = plain.with_values({"question_format": "«{{question}}»"})
    sent = Assistant(formatted).request_for(chat).messages
    assert sent == [system("Own.\n\nTheirs."), user("«Hi»")]


@pytest.mark.parametrize("message", ["Hello", '{"Message": "Hello"}', '["Hello"]'])
def test_a_missing_column_is_named(workspace, message):
    with pytest.raises(MissingColumn, match="lacks “Plan”"):
        save(workspace).assistant.request_for([user(message)])


def test_a_column_may_be_a_number_and_be_spelt_as_loosely_as_a_header(workspace):
    sent = save(workspace).assistant.request_for([user('{"message": " Hi ", "PLAN": 1.50}')])
    assert sent.messages[-1] == user("Plan: 1.50\nMessage: Hi")


def test_saving_again_makes_the_next_version_and_an_earlier_one_can_be_put_back(workspace):
    first = save(workspace)
    second = save(workspace, task=Task.worded_as(["Other."]), cases=tickets()[:4])
    assistants = workspace.assistants
    assert (second.version, second.row_count) == (2, 4) and assistants.all() == [second]
    third = assistants.put_back("sorter", 1, AT_THE_MACHINE)
    assert (third.version, third.assistant, third.score) == (3, first.assistant, first.score)
    assert assistants.rows("sorter") == tickets()
    assert assistants.put_back("sorter", 1, AT_THE_MACHINE) == third  # A second click.
    assert [saved.version for saved in assistants.versions("sorter")] == [3, 2, 1]


def test_neither_the_catalogue_nor_deleting_its_evaluation_changes_it(workspace):
    saved = save(workspace)
    [header] = workspace.evaluations.store.evaluations.latest(5)
    workspace.evaluations.delete(header, AT_THE_MACHINE)
    other = {"backend": "scripted", "source": {"path": "b"}}
    workspace.catalog_file.write_text(
        json.dumps({"version": 1, "models": {"b": other, "sorter": other}})
    )
    assert workspace.assistants.get("sorter") == saved
    assert workspace.assistant_for("sorter") == saved.assistant
    assert workspace.assistants.rows("sorter") == tickets()
    assert save(workspace, models="b").version == 2


@pytest.mark.parametrize("name", ["", "  ", "a", "x" * 81, "one#2", "bell\a"])
def test_a_name_that_cannot_work_is_refused(workspace, name):
    with pytest.raises(UserError, match="name"):
        save(workspace, name)
    assert workspace.assistants.all() == []


def test_deleting_it_leaves_none_of_its_texts(workspace):
    save(workspace, task=replace(SORTING, documents=(Attachment("d", "Secret. " * 60),)))
    [header] = workspace.evaluations.store.evaluations.latest(5)
    workspace.evaluations.delete(header, AT_THE_MACHINE)
    workspace.assistants.delete("sorter", AT_THE_MACHINE)
    with workspace.database.transaction() as connection:
        assert connection.execute("SELECT count(*) FROM texts").fetchone()[0] == 0


def test_it_is_its_owners_until_shared_and_its_rows_stay_so(workspace):
    adas, bens, members = (workspace.seen_by(one) for one in (ADA, BEN, MEMBER))
    saved = save(adas, user=ADA)
    for other in (bens, members, workspace):
        assert other.assistants.all() == other.assistants.versions("sorter") == []
        with pytest.raises(UserError, match="no model"):
            other.assistant_for("sorter")
    with pytest.raises(UserError, match="Someone else"):
        save(bens, user=BEN)
    bens.assistants.delete("sorter", BEN)
    adas.assistants.set_shared("sorter", True, ADA)
    for other in (bens, members, workspace):
        assert other.assistant_for("sorter") == saved.assistant
        assert other.assistants.rows("sorter") == ()
    with pytest.raises(UserError, match="another browser"):
        bens.assistants.set_shared("sorter", False, BEN)
    adas.evaluations.set_shared(saved.evaluation_id, True)
    assert members.assistants.rows("sorter") == tickets()


def test_putting_back_anothers_version_does_not_show_its_rows(workspace):
    adas, bens = workspace.seen_by(ADA), workspace.seen_by(BEN)
    save(adas, user=ADA)
    adas.assistants.set_shared("sorter", True, ADA)
    save(bens, cases=[Case("Mine", "yes", "equals")], task=Task(), user=BEN)
    assert adas.assistants.rows("sorter") == ()
    bens.assistants.put_back("sorter", 1, BEN)
    assert (adas.assistants.rows("sorter"), bens.assistants.rows("sorter")) == (tickets(), ())


def test_deleting_private_work_leaves_the_browsers_next_user_no_assistant_or_row(workspace):
    adas, bens = workspace.seen_by(ADA), workspace.seen_by(BEN)
    save(workspace, "the machine's")
    save(bens, "ben's", user=BEN)
    save(adas, "private", Task(), [Case("Ann earns 91000", "yes", "equals")], ADA)
    save(adas, "shared", user=ADA)
    adas.assistants.set_shared("shared", True, ADA)
    for view, who, name in ((adas, ADA, "the machine's"), (bens, BEN, "ben's")):
        AssistantChanges(view.database).update(name, who.id, lambda _: StoredChange("Cy earns 5"))
    assert adas.assistants.count_private() == 3 and adas.count_private_work() == 5

    adas.delete_private_work()
    assert adas.count_private_work() == 0
    assert {saved.name for saved in adas.assistants.all()} == {"the machine's", "shared"}
    assert b"Ann earns" not in workspace.database.file.read_bytes()
    assert AssistantChanges(adas.database).get("the machine's") is None
    assert adas.assistants.rows("shared") == bens.assistants.rows("shared") == ()
    assert bens.assistants.rows_for_own_use(bens.assistants.get("shared")) == tickets()
    assert adas.assistants.rows("the machine's") == bens.assistants.rows("ben's") == tickets()
    assert AssistantChanges(bens.database).get("ben's")


def test_a_member_changes_nothing(workspace):
    save(workspace)
    workspace.assistants.set_shared("sorter", True, AT_THE_MACHINE)
    members = workspace.seen_by(MEMBER)
    for change in (
        lambda: save(members, "mine", user=MEMBER),
        lambda: members.assistants.put_back("sorter", 1, MEMBER),
        lambda: members.assistants.set_shared("sorter", False, MEMBER),
        lambda: members.assistants.delete("sorter", MEMBER),
    ):
        with pytest.raises(UserError, match="Only an admin"):
            change()


def test_changed_weights_are_not_passed_over_in_silence(workspace, scripted):
    scripted.stamp = lambda self: "first"
    assert save(workspace, task=Task()).change_since_scoring() is None
    assert ask(workspace, "sorter", "Hi").notices == []
    scripted.stamp = lambda self: "second"
    [notice] = ask(workspace, "sorter", "Hi").notices
    assert "since sorter was scored" in str(notice)


@pytest.mark.parametrize("changed", ["model.safetensors", "tokenizer.json", "m.gguf"])
def test_only_other_content_counts_as_changed_files(workspace, tmp_path, changed):
    (folder := tmp_path / "model").mkdir()
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        (folder / name).write_text("{}")
    (folder / changed).write_text("{} ")
    settings = {"backend": "transformers", "source": {"path": str(folder)}}
    if changed == "m.gguf":
        settings |= {"backend": "llamacpp", "gguf": changed}
    entry = Entry.model_validate(settings)
    score = Score(None, 0, answer_key=Variant.of(entry).answer_key())
    saved = workspace.assistants.save("sorter", Assistant(entry, seed=0), score, (), AT_THE_MACHINE)

    elsewhere = folder.rename(tmp_path / "elsewhere")
    assert saved.change_since_scoring() is None  # As after a restore, before any download.
    shutil.copytree(elsewhere, folder)
    os.utime(folder / changed, (1, 1))
    assert Variant.of(entry).answer_key() != score.answer_key
    assert saved.change_since_scoring() is None
    (folder / changed).write_text(" {}")
    assert "since sorter was scored" in str(saved.change_since_scoring())


def test_files_that_anyones_assistant_runs_on_stay(workspace, scripted, tmp_path):
    (weights := tmp_path / "weights").write_bytes(b"1234")
    scripted.stored = lambda self: [Stored(msg("The download"), tmp_path, (weights,))]
    scripted.reads = lambda self: {weights} if self.entry.source["path"].endswith("a") else set()
    save(workspace.seen_by(ADA), user=ADA)
    catalog, manager = workspace.catalog(), workspace.model_manager
    for who, needed_by in ((ADA, "the assistant sorter"), (BEN, "someone else's assistant")):
        in_use = workspace.seen_by(who).assistants.entries_in_use()
        [files] = model_files(catalog.entry("a"), catalog, manager, in_use)
        assert files.needed_by == [needed_by]
    assert free_space(catalog.entry("a"), catalog, manager, assistants=in_use) == 0
    assert weights.exists()


def test_a_taught_ones_score_on_rows_that_it_may_know_is_not_saved(workspace):
    evidence = scored(workspace)
    card = evidence.cards[0]
    card = replace(card, variant=replace(card.variant, learned="0" * 32))
    with pytest.raises(UserError, match="teach it again"):
        save_scored(workspace.assistants, "x", card, evidence.evaluation, workspace.catalog(), ADA)


def test_a_backup_carries_it_with_its_versions_and_rows(workspace, tmp_path):
    save(workspace, task=replace(SORTING, documents=(Attachment("d", "Rules. " * 60),)))
    save(workspace)
    before, places = (
        workspace.assistants.versions("sorter"),
        (workspace.catalog_file, workspace.database.file),
    )
    assert back_up(*places, tmp_path / "backup.zip").assistants == 1
    workspace.assistants.delete("sorter", AT_THE_MACHINE)
    restore(tmp_path / "backup.zip", *places)
    assert workspace.assistants.versions("sorter") == before
    assert workspace.assistants.rows("sorter", 1) == tickets()


@pytest.mark.parametrize(
    ("own", "task", "cases", "temperature"),
    [
        ({}, Task(), tickets(), 0),
        ({}, Task(), [Case("In Oslo", '{"city": "Oslo"}', "fields")], 0),
        ({}, Task(choices=("a", "b")), [Case("Open")], 0),
        ({}, Task(), [Case("Open"), Case("1+1", "2", "number")], None),
        ({}, Task(temperature=0.5), tickets(), 0.5),
        ({"temperature": 0.9}, Task(), tickets(), 0.9),
    ],
)
def test_sorting_and_extraction_run_at_0_unless_the_user_says_otherwise(
    own, task, cases, temperature
):
    entry = Entry(backend="llamacpp", source={"path": "x"}, generation=own)
    entry = applied(task, at_usual_temperature(entry, task, cases))
    assert entry.generation.given().get("temperature") == temperature


def test_in_chat_a_sorter_gets_each_row_alone_and_a_system_prompt_is_added(workspace, scripted):
    save(workspace, task=Task.worded_as(["Sort it."]))
    conversation = workspace.new_conversation([Column("sorter")], "Be kind.")
    for prompt in ("One", "Two"):
        conversation.ask(prompt, workspace.catalog_with_assistants()).job.wait(60)
    _, request = scripted.requests[-1]
    assert request.messages == [system("Sort it.\n\nBe kind."), user("Two")]
    assert request.generation.seed == 7


def test_in_chat_one_that_writes_text_remembers_the_conversation(workspace, scripted):
    save(workspace, task=Task.worded_as(["Help."]), cases=[Case("Why?")])
    conversation = workspace.new_conversation([Column("sorter")])
    for prompt in ("One", "Two"):
        conversation.ask(prompt, workspace.catalog_with_assistants()).job.wait(60)
    texts = [message["content"] for message in scripted.requests[-1][1].messages]
    assert texts == ["Help.", "One", "billing", "Two"]
