"""Evaluations, with their questions, documents and sheets, are their owner's until shared."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from access.roles import User
from assistants.task import Task, Wording
from backends.events import Chunk, Done, Started
from common import clock
from common.errors import UserError
from compare.evaluation import sheets
from compare.evaluation.evaluations import afresh
from compare.evaluation.run import EvaluationRun
from compare.questions.sets import QuestionSet
from compare.verdict.marks import criterion
from compare.verdict.needs import Needs
from compare.verdict.verdict import Verdict
from compare.votes.casting import TIE
from compare.votes.pairwise import PairwiseVoting
from compare.votes.rated import names_of
from files.documents import Attachment
from files.sheets import Sheet
from history.database import history_file
from manage.backup import back_up, restore
from manage.workspace import Workspace
from tests.browser import ROOT, wait_for
from tests.evaluating import begin, knowing, numbered, spec_for, verdict_on

MACHINE = User()
ANN, ANN_AS_ADMIN = User("ann", admin=False), User("admin-ann")
BO, BO_AS_ADMIN = User("bo", admin=False), User("admin-bo")
EVERYONE = (MACHINE, ANN, ANN_AS_ADMIN, BO, BO_AS_ADMIN, None)
TASK = Task(documents=(Attachment("pay.txt", "Ann earns 91000"),))
CASES = numbered(3)


@pytest.fixture
def workspace(scripted_workspace, scripted):
    knowing(scripted, a=3, b=3)
    return scripted_workspace


def spec_in(workspace, needs=None):
    return replace(spec_for(workspace, CASES, needs=needs), task=TASK)


def finished(workspace, user, spec=None, since=()):
    run = begin(workspace, spec or spec_in(workspace), since, user.id)
    assert run.job.wait(60) and run.result.status == "finished"
    return run.result


def first_card(workspace, user, run):
    return verdict_on(workspace.seen_by(user), run, Needs()).evidence.cards[0]


def speed_tests_of(workspace, run):
    with workspace.database.transaction() as connection:
        query = "SELECT run_id FROM evaluation_speed_tests WHERE evaluation_id = ?"
        return [row[0] for row in connection.execute(query, (run.id,))]


@pytest.mark.parametrize(
    ("owner", "readers"),
    [
        (ANN, {ANN, ANN_AS_ADMIN}),
        (ANN_AS_ADMIN, {ANN_AS_ADMIN}),
        (MACHINE, {MACHINE, ANN_AS_ADMIN, BO_AS_ADMIN}),
    ],
)
def test_every_way_to_a_run_opens_only_while_it_is_shared(workspace, owner, readers):
    needs, entry = Needs(wait_s=100), workspace.catalog().entry("a")
    sheet = Sheet("pay.csv", b"question\nq0\nq1\n", {})
    filled = finished(workspace, owner, sheets.spec_for(sheet, entry, TASK))
    run = finished(workspace, owner, spec_in(workspace, needs))
    [speed_test] = speed_tests_of(workspace, run)

    def ways_in(seen):
        store, [variant] = seen.evaluations.store, run.variants
        new = seen.evaluations.evaluation_for(spec_in(workspace, needs), "anyone", {})
        return {
            "by id": store.evaluations.get(run.id),
            "in the list": store.evaluations.latest(9),
            "as its owner's last": store.evaluations.last_by(owner.id),
            "its task": store.evaluations.last_task(run.name),
            "its scores": seen.evaluations.scores(run),
            "its sheet": store.evaluations.sheet(filled.id),
            "its answers": store.evidence(run, linked_only=True).cards[0].answered,
            "answers to reuse": store.evidence(new).cards[0].answered,
            "its speed test": seen.speed_tests.get(speed_test),
            "a speed to reuse": store.speed(new, variant, needs),
            "timed requests": seen.speed_tests.store.solo_records("a", 9),
            "in memory": seen.runner.latest(EvaluationRun),
        }

    for shared in (False, True, False):
        for evaluation in (run, filled):
            workspace.seen_by(owner).evaluations.set_shared(evaluation.id, shared)
        for user in EVERYONE:
            found = {way: bool(thing) for way, thing in ways_in(workspace.seen_by(user)).items()}
            assert found == dict.fromkeys(found, shared or user in readers), (user, shared)


@pytest.mark.parametrize("stranger", [BO, BO_AS_ADMIN, MACHINE])
def test_nobody_else_shares_marks_or_deletes_a_private_run(workspace, stranger):
    run, theirs = finished(workspace, ANN), workspace.seen_by(stranger).evaluations
    answer_id = first_card(workspace, ANN, run).marks[0].record.id
    with pytest.raises(UserError, match="another browser"):
        theirs.set_shared(run.id, True)
    theirs.store.answers.overrule(answer_id, criterion(CASES[0]), False, stranger.id)
    theirs.store.evaluations.delete(run.id)
    workspace.seen_by(stranger).delete_private_work()
    assert first_card(workspace, ANN, run).rate.passed == 3


def test_the_same_questions_give_nothing_of_a_private_run_away(workspace, scripted):
    anns = finished(workspace, ANN)
    answer_id = first_card(workspace, ANN, anns).marks[0].record.id
    marks = workspace.seen_by(ANN).evaluations.store.answers
    marks.overrule(answer_id, criterion(CASES[0]), False, ANN.id)
    scripted.requests.clear()
    bos = finished(workspace, BO)
    assert len(scripted.requests) == 3 and first_card(workspace, BO, bos).rate.passed == 3
    assert first_card(workspace, ANN, anns).rate.passed == 2


def test_a_colleague_keeps_the_answers_that_they_reused_while_it_was_shared(workspace, scripted):
    anns, evaluations = finished(workspace, ANN), workspace.seen_by(ANN).evaluations
    evaluations.set_shared(anns.id, True)
    scripted.requests.clear()
    bos = finished(workspace, BO)
    evaluations.set_shared(anns.id, False)
    assert not scripted.requests and first_card(workspace, BO, bos).rate.passed == 3
    assert not bos.shared and not finished(workspace, ANN, since=afresh("answers")).shared


def test_the_ratings_name_no_private_wording_even_of_a_removed_model(workspace):
    task = Task(wordings=(Wording("layoffs.txt", "Be brief."), Wording("pay.txt", "Be kind.")))
    run = finished(workspace, ANN, replace(spec_for(workspace, CASES), task=task))
    cards = verdict_on(workspace.seen_by(ANN), run, Needs()).evidence.cards
    pair = [card.marks[0].record for card in cards]
    PairwiseVoting(workspace.votes, ANN, [pair]).cast(pair, TIE)
    names = names_of(workspace.seen_by(BO).votes.rated_variants(), entries={}).values()
    assert sorted(names) == ["a (System prompt: no. 1)", "a (System prompt: no. 2)"]


def test_a_run_at_work_is_private_and_stays_shared_once_it_is(scripted_workspace, scripted):
    workspace = scripted_workspace
    scripted.may_finish.clear()
    run, bos = begin(workspace, spec_in(workspace), owner=ANN.id), workspace.seen_by(BO)
    wait_for(lambda: scripted.requests)
    assert bos.runner.running(EvaluationRun) is None
    assert bos.runner.job_at_work(EvaluationRun) is run.job
    with pytest.raises(UserError, match="An evaluation is running"):
        begin(bos, spec_in(workspace), owner=BO.id)
    workspace.seen_by(ANN).evaluations.set_shared(run.result.id, True)
    assert bos.runner.running(EvaluationRun) is run
    scripted.may_finish.set()
    assert run.job.wait(60) and bos.evaluations.store.evaluations.get(run.result.id).shared


def test_deleting_private_work_leaves_no_trace_and_spares_the_rest(workspace):
    admin = workspace.seen_by(ANN_AS_ADMIN)
    kept = [finished(workspace, user, spec_for(workspace, CASES)) for user in (MACHINE, ANN)]
    admin.evaluations.set_shared(kept[1].id, True)
    finished(workspace, ANN_AS_ADMIN)
    admin.question_sets.save(QuestionSet("Who earns 91000?", CASES), ANN_AS_ADMIN.id)
    assert admin.count_private_work() == 2
    admin.delete_private_work()
    assert {run.id for run in admin.evaluations.store.evaluations.latest(9)} == {
        run.id for run in kept
    }
    assert b" earns " not in workspace.database.file.read_bytes()


@pytest.fixture
def with_a_pace(workspace, scripted):
    """Makes the right answer come in two parts, as a capacity needs the time between tokens."""

    def script(self, request, job):
        now = clock.now()
        yield Started(now, 5, request.generation.max_new_tokens)
        yield Chunk(now, 1, "rig")
        yield Chunk(now + 0.1, 1, "ht")
        yield Done("stop")

    scripted.script = script


def capacity_test_of(workspace, user, models):
    """Returns a test of the capacity of what Choose shows the user for these models."""
    view, needs = workspace.seen_by(user), Needs(wait_s=100)
    spec = replace(spec_for(workspace, CASES, models, needs=needs), task=TASK)
    shown = view.evaluations.evaluation_for(spec, user.id, {})
    verdict = Verdict.of(view.evaluations.store.evidence(shown), needs, view.evaluations.store)
    return view.evaluations.arrivals(verdict, view.catalog(), user.id)


def test_a_capacity_test_of_reused_answers_is_deleted_with_its_owners_runs(workspace, with_a_pace):
    needs = Needs(wait_s=100)
    both = replace(spec_for(workspace, CASES, ["a", "b"], needs=needs), task=TASK)
    tests = {}
    for user in (ANN, BO):
        finished(workspace, user, both)
        tests[user] = capacity_test_of(workspace, user, ["a"]).result  # No run has "a" alone.
    workspace.seen_by(ANN).delete_private_work()
    assert workspace.seen_by(ANN).speed_tests.get(tests[ANN].id) is None
    assert workspace.seen_by(BO).speed_tests.get(tests[BO].id)


def test_no_run_is_deleted_while_a_capacity_test_is_at_work(workspace, with_a_pace, monkeypatch):
    finished(workspace, ANN, spec_in(workspace, Needs(wait_s=100)))
    test = capacity_test_of(workspace, ANN, ["a"])
    monkeypatch.setattr(test, "measure", lambda job: job.pause(60))
    workspace.runner.start(test)
    with pytest.raises(UserError, match="A speed test is running"):
        workspace.seen_by(ANN).delete_private_work()
    test.cancel(ANN)
    assert test.job.wait(60)


def seen(workspace, user):
    view = workspace.seen_by(user)
    runs = view.evaluations.store.evaluations.latest(99)
    return {thing.id for thing in (*runs, *view.question_sets.versions())}


def test_what_a_release_stored_stays_shared_and_a_backup_keeps_who_sees_what(workspace, tmp_path):
    release = (ROOT / "tests" / "earlier" / "021f4ea" / "history.sql").read_text("utf-8")
    with closing(sqlite3.connect(history_file())) as connection:
        connection.executescript(release)
        query = "SELECT id FROM evaluations UNION SELECT id FROM question_sets"
        released = {row[0] for row in connection.execute(query)}
    assert len(released) > 3 and seen(workspace, BO) == released
    bos = workspace.seen_by(BO)
    for header in bos.evaluations.store.evaluations.latest(99):
        assert first_card(workspace, BO, bos.evaluations.store.evaluations.get(header.id)).answered
    assert len(bos.question_sets.get("首都", 2).cases) == 11

    private_set = workspace.seen_by(ANN).question_sets.save(QuestionSet("首都", CASES), ANN.id)
    private = {private_set.id, finished(workspace, ANN).id}
    back_up(workspace.catalog_file, history_file(), tmp_path / "backup.zip")
    workspace.seen_by(ANN).delete_private_work()
    restore(tmp_path / "backup.zip", workspace.catalog_file, history_file())
    with closing(Workspace(workspace.catalog_file)) as restored:
        assert (seen(restored, BO), seen(restored, ANN)) == (released, released | private)
