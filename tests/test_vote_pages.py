"""Blind votes, ratings and deleting the history, in Chromium."""

import re
import sys
from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect

from access.roles import User
from compare.votes.casting import TIE, cast
from history.records import Record
from manage.workspace import Workspace
from tests.browser import ROOT, button, dashboard, open_page, send, settle, turn
from tests.checkpoints import write_catalog
from tests.servers import HANG, OpenAi, delta, usage

NAMES = ("Alpaca", "Bison", "Condor")
TELLING = re.compile("alpaca|bison|condor|openai|tokens/s|first token|pondering|boom", re.I)


def says(text, reasoning=""):
    return [delta(reasoning_content=reasoning), delta(content=text), delta("stop"), usage(9, 2)]


@pytest.fixture
def site(browser, tmp_path):
    with ExitStack() as held:
        servers = [held.enter_context(closing(OpenAi())) for _ in NAMES]
        entries = {
            name.lower(): {"label": name, "backend": "openai", "url": server.url}
            for name, server in zip(NAMES, servers, strict=True)
        }
        workspace = held.enter_context(closing(Workspace(write_catalog(tmp_path, entries))))

        def serve(command=None):
            url = held.enter_context(dashboard(workspace.catalog_file, command)).url
            page = open_page(browser, url)
            held.callback(page.context.close)
            return page, url

        yield servers, workspace, serve


def columns(page, number):
    return turn(page, number).get_by_test_id("stColumn")


def letter_of(page, number, text):
    return re.search("Answer (.)", columns(page, number).filter(has_text=text).inner_text())[1]


def test_nothing_tells_the_model_before_the_vote(site):
    servers, workspace, serve = site
    page, url = serve()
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

    page.goto(f"{url}/history")
    page.get_by_role("tab", name="Ratings").click()
    blind, named = (page.locator(f".st-key-ratings-{kind}") for kind in ("blind", "named"))
    expect(blind.get_by_role("row").filter(has_text="Bison")).to_have_text(
        re.compile(r"Too few votes\s*11000$")
    )
    expect(blind).to_contain_text("No blind votes yet: Condor.")
    expect(named).to_contain_text("Votes with names showing (2)")

    def answers(number, *models):
        return [Record(m, m, "x", id=f"{m}{number}", finish_reason="stop") for m in models]

    for number in range(12):
        cast(workspace.votes, User("you"), answers(number, "p", "q"), f"p{number}", True)
    cast(workspace.votes, User("you"), answers(12, "q", "r"), TIE, True)
    page.reload()
    page.get_by_role("tab", name="Ratings").click()
    for said in ("These 2 groups never met", "p is clearly ahead", "through others: "):
        expect(blind).to_contain_text(said)
    expect(blind.get_by_test_id("stPlotlyChart")).to_have_count(1)

    page.get_by_role("tab", name="Conversations").click()
    button(page, "Delete all my history").click()
    body = page.get_by_test_id("stPopoverBody")
    expect(body).to_contain_text("Delete all your conversations (1)")
    body.get_by_text("Take my votes out").click()
    settle(page)
    assert workspace.conversations.count(User()) == 1
    button(body, "Delete for good").click()
    expect(page.get_by_text("Your conversations will be listed here.")).to_be_visible()
    assert len(workspace.votes.all()) == 13


RUN_PAGE = """
import sys
sys.path.insert(0, {root!r})
from history.records import Record
from ui.votes.ratings import draw_ratings
from ui.votes.pairwise_vote import vote_on_answers

answers = [
    [
        Record(name, name, "openai", id=f"{{name}}{{n}}", prompt=f"Question {{n}}",
               text=f"{{len(name)}} letters", finish_reason="stop")
        for name in ("Alpaca", "Bison")
    ]
    for n in range(2)
]
vote_on_answers("run", answers, names_seen={{"Bison1"}})
draw_ratings({{record.id for question in answers for record in question}})
"""


def test_a_runs_answers_are_voted_on_pair_by_pair(site, tmp_path):
    _, workspace, serve = site
    (script := tmp_path / "run_page.py").write_text(RUN_PAGE.format(root=str(ROOT)))
    options = ("--server.address=127.0.0.1", "--browser.gatherUsageStats=false")
    page, _ = serve([sys.executable, "-m", "streamlit", "run", script, *options])
    voting = page.locator(".st-key-voting-run")
    expect(voting).to_contain_text("Blind pairs left: 1.")
    expect(voting).to_contain_text("Question 0")
    expect(button(voting, "Skip")).to_be_visible()
    assert not TELLING.search(page.content())
    button(voting, "Skip").click()
    expect(voting).to_contain_text("You have seen one of these")
    button(voting, "Neither is good").click()
    expect(voting).to_contain_text("with names showing: Neither is good.")
    button(voting, "Next pair").click()
    button(voting, "Show them again").click()
    expect(voting).to_contain_text("Question 0")
    left = voting.get_by_test_id("stColumn").first
    expect(left).to_contain_text("letters")
    winner = "Bison" if "5 letters" in left.inner_text() else "Alpaca"
    button(voting, "A is better").click()
    expect(left).to_contain_text(f"A · {winner}")
    row = page.locator(".st-key-ratings-blind-run").get_by_role("row").filter(has_text=winner)
    expect(row).to_have_text(re.compile(r"11000$"))
    button(voting, "Next pair").click()
    expect(voting).to_contain_text("No pair is left")
    assert sorted(vote.blind for vote in workspace.votes.all()) == [False, True]
