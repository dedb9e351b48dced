"""Blind votes, ratings and deleting the history."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from access.roles import User
from compare.votes.casting import TIE, cast
from history.records import Record
from manage.workspace import Workspace
from scoring.case import Case
from tests.browser import button, dashboard, open_page, send, settle, turn
from tests.checkpoints import write_catalog
from tests.evaluating import evaluate
from tests.servers import HANG, OpenAi, delta, usage
from ui.choose import grid

NAMES = ("Alpaca", "Bison", "Condor")
TELLING = re.compile("alpaca|bison|condor|openai|tokens/s|first word|pondering|boom", re.I)


def says(text, reasoning=""):
    return [delta(reasoning_content=reasoning), delta(content=text), delta("stop"), usage(9, 2)]


@pytest.fixture
def servers(serve):
    return [serve(OpenAi) for _ in NAMES]


@pytest.fixture
def workspace(servers, tmp_path):
    entries = {
        name.lower(): {"label": name, "backend": "openai", "url": server.url}
        for name, server in zip(NAMES, servers, strict=True)
    }
    with closing(Workspace(write_catalog(tmp_path, entries))) as workspace:
        yield workspace


@pytest.fixture
def page(browser, workspace):
    with dashboard(workspace.catalog_file) as server:
        yield open_page(browser, server.url)


def columns(page, number):
    return turn(page, number).get_by_test_id("stColumn")


def letter_of(page, number, text):
    return re.search("Answer (.)", columns(page, number).filter(has_text=text).inner_text())[1]


def test_nothing_tells_the_model_before_the_vote(page, open_app, servers, workspace):
    button(page, "Add a column").click()
    expect(page.get_by_role("combobox")).to_have_count(3)
    page.get_by_text("Blind", exact=True).click()
    expect(page.get_by_role("switch")).to_be_checked()
    settle(page)

    servers[0].scripts = [says("Red"), says("Red again")]
    servers[1].scripts = [says("Green", "pondering"), says("Green again")]
    servers[2].scripts = [[delta(content="Half"), HANG], (400, {"error": "boom"}, {})]
    send(page, "Name a colour")
    expect(turn(page, 0)).to_contain_text("will appear together")
    assert servers[2].hung.wait(60)
    page.reload()
    expect(turn(page, 0)).to_contain_text("will appear together")
    expect(columns(page, 0)).to_have_text([f"Answer {side}On its way…" for side in "ABC"])
    assert not TELLING.search(page.locator("body").inner_html())
    button(page, "Stop").click()
    expect(turn(page, 0)).to_contain_text("No whole answer came")
    send(page, "And again")
    expect(turn(page, 1)).to_contain_text("Green again")
    expect(button(page, "Show the names")).to_have_count(2)
    settle(page)
    before = columns(page, 0).all_inner_texts()
    page.reload()
    expect(button(page, "Show the names")).to_have_count(2)
    expect(columns(page, 0)).to_have_text(before, use_inner_text=True)
    assert len(before) == 3 and "Half" not in "".join(before)
    html = page.locator("body").inner_html()
    records = workspace.conversations.records(page.url.split("=")[-1], User())
    assert len(records) == 6 and not TELLING.search(html)
    assert not any(record.id in html or record.column_id in html for record in records)

    green = letter_of(page, 1, "Green")
    button(turn(page, 1), f"{green} is better").dblclick()
    expect(turn(page, 1)).to_contain_text(f"Your blind vote: {green} is better.")
    expect(columns(page, 1).filter(has_text="Green")).to_contain_text(f"{green} · Bison")
    expect(turn(page, 1)).to_contain_text("boom")
    expect(button(page, "Prompt sent")).to_have_count(0)
    assert not TELLING.search(turn(page, 0).inner_html())
    button(turn(page, 0), "Show the names").click()
    expect(turn(page, 0)).to_contain_text("Alpaca")
    button(turn(page, 0), "Tie").click()
    expect(turn(page, 0)).to_contain_text("Your vote, with names showing: Tie.")

    page.get_by_text("Blind", exact=True).click()
    expect(page.get_by_role("combobox")).to_have_count(3)
    send(page, "Now with names")
    button(turn(page, 2), "Condor is better").click()
    expect(turn(page, 2)).to_contain_text("with names showing: Condor is better.")

    page.close()

    history = open_app(workspace, "history")
    history.open_tab("Ratings")
    blind, named = (history.part(f"ratings-{kind}") for kind in ("blind", "named"))
    assert "Bison | Too few votes |  | 1 | 1 | 0 | 0 | 0" in blind.text.splitlines()
    assert "No blind votes yet: Condor." in blind.text
    assert "Votes with names showing (2)" in named.text

    def answers(number, *models):
        return [Record(m, m, "x", id=f"{m}{number}", finish_reason="stop") for m in models]

    for number in range(12):
        cast(workspace.votes, User("you"), answers(number, "p", "q"), f"p{number}", True)
    cast(workspace.votes, User("you"), answers(12, "q", "r"), TIE, True)
    history.run()
    for said in ("These 2 groups never met", "p is clearly ahead", "through others: "):
        assert said in blind.text
    assert len(blind.all("plotly_chart")) == 1

    history.open_tab("Conversations")
    assert "Delete all your conversations (1)" in history.text
    history.fill("Take my votes out", True)
    assert workspace.conversations.count(User()) == 1
    history.click("Delete for good", nth=-1)
    history.shows("Your conversations will be listed here.")
    assert len(workspace.votes.all()) == 13


@pytest.mark.slow
def test_a_runs_answers_are_voted_on_pair_by_pair(open_app, servers, workspace):
    for name, server in zip(NAMES, servers, strict=True):
        server.answer = lambda _, name=name: says(f"{len(name)} letters")
    cases = [Case("Question 0", "letters", "contains"), Case("Question 1", "6", "contains")]
    evaluation = evaluate(workspace, cases, ["alpaca", "bison"]).evidence.evaluation
    page = open_app(workspace, "choose", run=evaluation.id)
    page.expand("Answers and details")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grid, "PAGE_SIZE", 1)
        page.open_tab("Answers")  # The first question's answers are now seen with their names.
    page.open_tab("Blind votes")
    voting = page.part("voting-.*")
    assert "Blind pairs left: 1." in voting.text and "Question 1" in voting.text
    assert not TELLING.search(voting.as_sent() + page.part("ratings-.*").as_sent())
    voting.click("Skip")
    assert "You have seen one of these" in voting.text
    voting.click("Neither is good")
    assert "with names showing: Neither is good." in voting.text
    voting.click("Next pair")
    voting.click("Show them again")
    assert "Question 1" in voting.text and "letters" in voting.column(0).text
    winner = "Bison" if "5 letters" in voting.column(0).text else "Alpaca"
    voting.click("A is better")
    assert f"A · {winner}" in voting.column(0).text
    ratings = page.part("ratings-blind-.*").text.splitlines()
    assert f"{winner} | Too few votes |  | 1 | 1 | 0 | 0 | 0" in ratings
    voting.click("Next pair")
    assert "No pair is left" in voting.text
    assert sorted(vote.blind for vote in workspace.votes.all()) == [False, True]
