"""The ratings that people's votes give."""

from collections.abc import Collection, Mapping

import plotly.graph_objects as go
import streamlit as st

from catalog.schema import Entry
from common.i18n import tr
from compare.votes.contestants import names_of
from compare.votes.ratings import ENOUGH_VOTES, League, Standing, leagues
from history.votes import Ballot, Contestant
from ui import session
from ui.charting import colour_of, figure, label
from ui.text import plain
from ui.widgets import text_table

MOST_PAIRS_NAMED = 6


def draw_ratings(record_ids: Collection[str] | None = None) -> None:
    """From all votes, or from those on these answers."""
    workspace = session.workspace()
    ballots, contestants = workspace.votes.ballots(record_ids), workspace.votes.contestants()
    if not ballots:
        st.info(
            tr("Nobody has voted yet. In Chat, turn on Blind, ask a question and pick an answer.")
            if record_ids is None
            else tr("Nobody has voted on these answers yet.")
        )
        return
    kinds = {True: tr("Blind votes"), False: tr("Votes with names showing")}
    entries = workspace.keeper.last_good.models if workspace.keeper.last_good else {}
    for blind, title in kinds.items():
        of_kind = [ballot for ballot in ballots if ballot.blind == blind]
        if of_kind or blind:
            with st.container(
                key=f"ratings-{'blind' if blind else 'named'}{'-run' * bool(record_ids)}"
            ):
                st.subheader(f"{title} ({len(of_kind)})", anchor=False)
                _kind(of_kind, blind, contestants, entries, everything=record_ids is None)


def _kind(
    ballots: list[Ballot],
    blind: bool,
    contestants: Mapping[str, Contestant],
    entries: Mapping[str, Entry],
    everything: bool,
) -> None:
    if not blind:
        st.caption(tr("Kept apart, as a known name sways a vote."))
    if not (found := leagues(ballots)):
        st.info(tr("No vote has compared two different models or settings yet."))
        return
    rated = {standing.contestant for league in found for standing in league.standings}
    taking_part = {key: one for key, one in contestants.items() if key in rated}
    names = names_of(taking_part, entries)
    colours = {key: colour_of(one.model, entries) for key, one in taking_part.items()}
    if len(found) > 1:
        st.warning(
            tr(
                "These {count} groups never met, not even through other models. "
                "A rating in one says nothing about another.",
                count=len(found),
            )
        )
    for number, league in enumerate(found):
        with st.container(border=True):
            _league(league, names, colours, key=f"ratings-{everything}-{blind}-{number}")
    models = {one.model for one in taking_part.values()}
    if everything and blind and (idle := [e.name for e in entries.values() if e.id not in models]):
        st.caption(plain(tr("No blind votes yet: {models}.", models=", ".join(idle))))


def _league(league: League, names: dict[str, str], colours: dict[str, str], key: str) -> None:
    st.markdown(plain(_finding(league, names)))
    text_table([_row(standing, names) for standing in league.standings])
    if league.standings[0].rating:
        st.plotly_chart(_chart(league, names, colours), key=key, config={"displayModeBar": False})
        st.caption(
            tr(
                "The average is 1000. A lead of 100 means being preferred about 64% of the time. "
                "Whiskers are 95% intervals."
            )
        )
    if pairs := league.never_met:
        listed = [tr("{one} and {other}", one=names[a], other=names[b]) for a, b in pairs]
        more = len(pairs) - MOST_PAIRS_NAMED
        said = tr(
            "These never met, and are compared only through others: {pairs}.",
            pairs="; ".join(listed[:MOST_PAIRS_NAMED]),
        )
        st.caption(plain(f"{said} {tr('And {count} more.', count=more)}" if more > 0 else said))


def _finding(league: League, names: dict[str, str]) -> str:
    first = league.standings[0]
    if not first.rating:
        return tr(
            "Too few votes for ratings. Two models need {count} votes each.", count=ENOUGH_VOTES
        )
    if league.close_to_first:
        close = ", ".join(names[key] for key in (first.contestant, *league.close_to_first))
        return tr("Too close to call: {models}. More votes may settle it.", models=close)
    return tr("{model} is clearly ahead of the other rated models.", model=names[first.contestant])


def _row(standing: Standing, names: dict[str, str]) -> dict[str, str]:
    rating, tally = standing.rating, standing.tally
    unrated = tr("Too few votes") if tally.total() < ENOUGH_VOTES else tr("No rated rival")
    return {
        tr("Model"): names[standing.contestant],
        tr("Rating"): f"{rating.value:.0f}" if rating else unrated,
        tr("95% interval"): f"{rating.low:.0f} – {rating.high:.0f}" if rating else "",
        tr("Votes"): str(tally.total()),
        tr("Won"): str(tally["won"]),
        tr("Lost"): str(tally["lost"]),
        tr("Tie"): str(tally["tie"]),
        tr("Neither is good"): str(tally["neither"]),
    }


def _chart(league: League, names: dict[str, str], colours: dict[str, str]) -> go.Figure:
    traces = [
        go.Scatter(
            x=[rating.value],
            y=[label(names[standing.contestant])],
            error_x={
                "array": [max(0, rating.high - rating.value)],
                "arrayminus": [max(0, rating.value - rating.low)],
            },
            mode="markers",
            marker={"color": colours[standing.contestant], "size": 11},
            hovertemplate="%{y}: %{x:.0f}<extra></extra>",
        )
        for standing in league.standings
        if (rating := standing.rating)
    ]
    chart = figure(traces, tr("Rating"), rows=len(traces)).update_layout(showlegend=False)
    return chart.update_xaxes(rangemode="normal")
