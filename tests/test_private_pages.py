"""What the pages of a shared dashboard show of one user's questions to another."""

from contextvars import Context
from dataclasses import replace

import pytest

from access.roles import User
from access.tickets import user_id
from assistants.assistant import Assistant
from assistants.saved import Score
from compare.questions.sets import QuestionSet
from history.records import AS_ADMIN
from scoring.case import Case
from tests.browser import wait_for
from tests.evaluating import begin, knowing, numbered, spec_for
from tests.sharing import set_passwords
from ui import session

pytestmark = pytest.mark.slow

ADMIN, MEMBER = User(AS_ADMIN + user_id("ann")), User(user_id("bo"), admin=False)
QUESTION, FILE, TEXT = "Who earns most?", "salaries.txt", "Ann earns 91000"
SHARE = "Share with the team"
HISTORY_TABS = ("Conversations", "Speed tests", "Tuning", "Chat timings", "Ratings", "Evaluations")


@pytest.fixture
def workspace(scripted_workspace, monkeypatch):
    set_passwords(monkeypatch)
    return scripted_workspace


@pytest.fixture
def as_admin(open_app, workspace):
    return lambda path, **query: open_app(workspace, path, browser="ann", role="admin", **query)


@pytest.fixture
def as_member(open_app, workspace):
    return lambda path, **query: open_app(workspace, path, browser="bo", role="member", **query)


def gives_away(page):
    sent = f"{page.as_sent()} {page.text} {page.query}"
    return any(secret in sent for secret in (QUESTION, FILE, TEXT))


def measure(page):
    page.fill("First word within", None)
    page.click("Measure")
    page.shows("Ask again")


def test_a_measured_conversation_is_private_until_its_owner_shares_it(
    workspace, as_admin, as_member
):
    admin = as_admin("chat")
    admin.all("chat_input")[0].upload(FILE, TEXT.encode(), "text/plain")
    admin.send(QUESTION)
    admin.shows("Finished", times=2)
    admin.go("choose")
    admin.choose("From a conversation")
    admin.choose(admin.widget("Conversation", ("selectbox",)).options[0])
    admin.shows("They will be saved")
    measure(admin)
    admin.expand("Answers and details")
    admin.open_tab("Blind votes")
    admin.click("Tie")
    [run] = workspace.seen_by(ADMIN).evaluations.store.evaluations.latest(9)
    assert run.name == QUESTION and "earns" not in str(admin.query)

    addresses = [{}, {"run": run.id}, dict(admin.query), {"set": QUESTION, "version": "1"}]
    for address in addresses:
        assert not gives_away(as_member("choose", **address)), address
    history = as_member("history")
    for tab in HISTORY_TABS:
        history.open_tab(tab)
        assert not gives_away(history), tab

    admin.fill(SHARE, True, nth=0)  # The set's, which holds no document.
    member = as_member("choose", **admin.query)
    assert member.chosen("Set of questions") == QUESTION and not member.labelled(SHARE)
    assert FILE not in member.text and "Ask again" not in member.text
    admin.fill(SHARE, True, nth=1)
    history.run()
    assert QUESTION in history.text and "Shared by admin" in history.text
    member = as_member("choose", run=run.id)
    assert TEXT.encode() in member.download("Report (HTML)")

    for switch in (0, 1):
        admin.fill(SHARE, False, nth=switch)
    member.run()
    assert "belongs to another browser" in member.text and not gives_away(member)


def test_a_new_run_is_private_and_says_that_an_earlier_one_is_not(workspace, as_member):
    page = as_member("choose")
    page.choose("Type or paste")
    page.fill("Your questions", QUESTION)
    measure(page)
    page.fill(SHARE, True, nth=1)
    assert "still shared" not in page.text
    page.click("Ask again")
    page.shows("An earlier run of this is still shared")
    runs = workspace.seen_by(MEMBER).evaluations.store.evaluations.latest(9)
    assert [run.shared for run in runs] == [False, True]


def test_a_private_run_at_work_shows_others_only_how_far_it_is(
    workspace, scripted, as_admin, as_member
):
    scripted.may_finish.clear()
    spec = replace(spec_for(workspace, numbered(1)), questions=QuestionSet(FILE, (Case(QUESTION),)))
    run = begin(workspace, spec, owner="someone")
    wait_for(lambda: scripted.requests)
    member, admin = as_member("choose"), as_admin("choose")
    for page in (member, admin):
        page.shows("0 of 1 answered")
        assert "Someone else's run" in page.text and not gives_away(page)
    assert member.widget("Stop").disabled
    admin.click("Stop")
    assert run.job.wait(60) and run.result.status == "cancelled"
    member.run()
    assert not gives_away(member)


def test_two_sets_with_one_name_and_number_are_told_apart(workspace, as_member):
    admins, members = (workspace.seen_by(user).question_sets for user in (ADMIN, MEMBER))
    theirs = admins.save(QuestionSet("Pay", numbered(2)), ADMIN.id)
    own = members.save(QuestionSet("Pay", numbered(3)), MEMBER.id)
    admins.set_shared(theirs.id, True)
    page = as_member("choose", set=own.id)
    assert "Rows: 3," in page.text and page.labelled(SHARE)
    options = page.widget("Version", ("selectbox",)).options
    page.choose(next(option for option in options if option.startswith("admin")))
    page.reload()
    assert "Rows: 2," in page.text and not page.labelled(SHARE)


def test_history_shares_a_run_and_deletes_the_private_ones(workspace, scripted, as_member):
    knowing(scripted, a=2)
    for count in (1, 2):
        spec = spec_for(workspace, numbered(count))
        assert begin(workspace, spec, owner=MEMBER.id).job.wait(60)
    page = as_member("history")
    page.open_tab("Evaluations")
    page.fill(SHARE, True, nth=0)
    page.open_tab("Conversations")
    page.fill("that are not shared too (1)", True)
    page.click("Delete for good")
    [left] = workspace.seen_by(MEMBER).evaluations.store.evaluations.latest(9)
    assert left.shared


def test_history_says_that_a_private_assistant_goes_too(workspace, as_admin):
    assistants = workspace.seen_by(ADMIN).assistants
    assistant = Assistant(workspace.catalog().entry("a"), seed=0)
    assistants.save("sorter", assistant, Score(None, 0), numbered(1), ADMIN)
    page = as_admin("history")
    assert "Your unsaved corrections go with them" in page.text
    page.fill("assistants that are not shared too (1)", True)
    page.click("Delete for good")
    assert assistants.all() == []


def test_outside_a_page_only_what_is_shared_exists(workspace, monkeypatch):
    monkeypatch.setattr(session, "_workspace", workspace)
    workspace.question_sets.save(QuestionSet("Pay", numbered(1)), User().id)
    assert Context().run(session.workspace).question_sets.versions() == []


def test_with_no_sign_in_nothing_speaks_of_sharing(scripted_workspace, open_app):
    page = open_app(scripted_workspace, "choose")
    page.choose("Type or paste")
    page.fill("Your questions", QUESTION)
    sent = page.as_sent()
    measure(page)
    sent += page.as_sent()
    page.go("history")
    page.open_tab("Evaluations")
    assert "My questions" in page.text
    for words in (SHARE, "Shared by", "you share it", "for everyone"):
        assert words not in sent + page.as_sent()
