"""What the page says of a stored tuning, also after the model's settings have changed."""

import pytest

from access.roles import AT_THE_MACHINE
from compare.tuning.findings import table
from manage import tuning
from tests.test_settings import save
from tests.test_tuning import four_cores, tune  # noqa: F401
from ui.tune.chart import goal_against_faithfulness


def stars(chart):
    return [trace.name for trace in chart.figure.data if trace.marker.symbol == "star"]


def test_old_settings_are_not_called_the_current_ones(varied, open_app):
    save(varied, "small", precision="q8_0")
    outcome = tune(varied)
    page = open_app(varied, "tune", run=outcome.run.id)
    page.shows("The current settings are already the best found.")
    save(varied, "small", label="Renamed")
    assert not tuning.is_outdated(outcome, varied)
    save(varied, "small", precision="float16")
    page.run()
    page.shows("The settings that the model had then were the best found.")
    assert "have changed since" in page.text and "current" not in page.part("tuned").text
    page.expand("All that was tried")
    assert "in use then" in page.part("unless-phone-tried").text


@pytest.mark.parametrize(
    "since", [{}, {"precision": "q4_0"}, {"threads": 1, "max_batch": 2}], ids=str
)
def test_apply_gives_the_settings_that_were_measured_whatever_was_saved_since(varied, since):
    save(varied, "small", precision="q8_0")
    varied.backend.pace = lambda self: 90 if self.entry.engine.speculation == "lookup" else 30
    outcome = tune(varied)
    assert outcome.better.variant.changes == {"speculation": "lookup"}
    save(varied, "small", speculation="lookup" if since else None, **since)
    assert not tuning.is_applied(outcome, varied)
    varied.catalog_store.edit(tuning.edits_for(outcome, varied, AT_THE_MACHINE))
    assert tuning.is_applied(outcome, varied)
    assert (
        varied.backend(varied.catalog().entry("small")).decided() == outcome.better.variant.engine
    )


def test_the_chart_shows_the_goal_and_speaks_of_a_star_only_where_there_is_one(varied):
    chart = goal_against_faithfulness(tune(varied, goal="memory", bits=4))
    assert [trace.x for trace in chart.figure.data] == [(20,), (10,), (6,)]
    assert chart.note == "Up and to the left is better. A star marks the best found."
    assert stars(chart) == ["small, 4-bit fast"]

    save(varied, "small", precision="q8_0")
    outcome = tune(varied)
    assert outcome.better is None and stars(goal_against_faithfulness(outcome)) == ["small"]
    outcome.run.status = "cancelled"
    chart = goal_against_faithfulness(outcome)
    assert (chart.note, stars(chart)) == ("Up and to the right is better.", [])


def test_a_phone_gets_the_reason_for_each_skipped_row(varied, open_app):
    outcome = tune(varied)
    page = open_app(varied, "tune", run=outcome.run.id)
    page.expand("All that was tried")
    listed = page.part("only-phone-tried").text
    assert (
        "small, 4-bit fast  \nNote 4-bit fast changes the answers more than you accept." in listed
    )
    outcome.better.variant.skipped = "It fell over."
    assert "best, measured again, It fell over." in [row["Note"] for row in table(outcome)]
