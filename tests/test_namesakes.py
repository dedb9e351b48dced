"""Answers of one model are told apart by their settings."""

import pytest

from compare.chat.columns import Column
from compare.votes.differences import differences

RULES = "Answer as the shop's assistant would, in a friendly way, and in "


def asked(workspace, *overrides, blind=False):
    chat = workspace.new_conversation([Column("a", own) for own in overrides], "")
    chat.blind = blind
    turn = chat.ask("hi", workspace.catalog())
    assert chat.wait(60)
    return chat, [reply.record for reply in turn.replies.values()]


@pytest.mark.parametrize(
    ("overrides", "notes"),
    [
        ([{}, {}], [[], []]),
        ([{}, {"temperature": 0}], [["Temperature: 0.7"], ["Temperature: 0"]]),
        (
            [{}, {"system_prompt": "Be brief."}],
            [["System prompt: not set"], ["System prompt: Be brief."]],
        ),
        (
            [{"system_prompt": RULES + language} for language in ("French.", "Chinese.")],
            [[f"System prompt: …ly way, and in {language}."] for language in ("French", "Chinese")],
        ),
    ],
)
def test_only_what_differs_is_named(scripted_workspace, overrides, notes):
    _, records = asked(scripted_workspace, *overrides)
    assert [differences(record, records) for record in records] == notes


def test_a_blind_vote_reveals_each_answers_column_and_settings(scripted_workspace, open_app):
    chat, _ = asked(scripted_workspace, {"temperature": 0.2}, {"temperature": 0.9}, blind=True)
    chat.turns[0].blind.sides = [column.id for column in reversed(chat.columns)]
    page = open_app(scripted_workspace, chat=chat.id)
    turn = page.part("turn-0")
    assert "Temperature" not in turn.as_sent() and "Column" not in turn.text
    page.click("A is better")
    assert "Column 2 · Temperature: 0.9" in turn.column(0).text
    assert "Column 1 · Temperature: 0.2" in turn.column(1).text
    assert [name[:4] for name in turn.charts()["chart-0"][0]["y"]] == ["A. a", "B. a"]
