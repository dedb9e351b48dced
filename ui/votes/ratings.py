"""The ratings that people's votes give."""

from collections.abc import Collection, Mapping

import plotly.graph_objects as go
import streamlit as st

from catalog.schema import Entry
from common.i18n import tr
from compare.speed.cells import Spread
from compare.votes.rated import names_of
from compare.votes.ratings import ENOUGH_VOTES, RatingGroup, RatingRow, rating_groups
from history.votes import RatedVariant, Vote
from ui import session
from ui.charting import colour_of, figure, label, whiskers
from ui.text import plain
from ui.widgets import table_or_list

MOST_PAIRS_NAMED = 6


def draw_ratings(record_ids: Collection[str] | None = None) -> None:
    """Draws the ratings from all votes, or from the votes on these answers."""
    workspace = session.workspace()
    votes, rated_variants = workspace.votes.all(record_ids), workspace.votes.rated_variants()
    if not votes:
        st.info(
            tr("Nobody has voted yet. In Chat, turn on Blind, ask a question and pick an answer.")
            if record_ids is None
            else tr("Nobody has voted on these answers yet.")
        )
        return
    kinds = {True: tr("Blind votes"), False: tr("Votes with names showing")}
    entries = workspace.catalog_store.last_good.models if workspace.catalog_store.last_good else {}
    for blind, title in kinds.items():
        of_kind = [vote for vote in votes if vote.blind == blind]
        if of_kind or blind:
            key = "ratings-blind" if blind else "ratings-named"
            with st.container(key=f"{key}-run" if record_ids else key):
                st.subheader(f"{title} ({len(of_kind)})", anchor=False)
                _kind(of_kind, blind, rated_variants, entries, everything=record_ids is None)


def _kind(
    votes: list[Vote],
    blind: bool,
    rated_variants: Mapping[str, RatedVariant],
    entries: Mapping[str, Entry],
    everything: bool,
) -> None:
    if not blind:
        st.caption(tr("Kept apart, as a known name sways a vote."))
    found = rating_groups(votes)
    if not found:
        st.info(tr("No vote has compared two different models or settings yet."))
        return
    rated = {row.variant for group in found for row in group.rows}
    taking_part = {key: variant for key, variant in rated_variants.items() if key in rated}
    names = names_of(taking_part, entries)
    colours = {key: colour_of(variant.model, entries) for key, variant in taking_part.items()}
    if len(found) > 1:
        st.warning(
            tr(
                "These {count} groups never met, not even through other models. "
                "A rating in one says nothing about another.",
                count=len(found),
            )
        )
    for number, group in enumerate(found):
        with st.container(border=True):
            _group(group, names, colours, key=f"ratings-{everything}-{blind}-{number}")
    models = {variant.model for variant in taking_part.values()}
    is_encoder = session.workspace().previews.is_encoder
    idle = [one.name for one in entries.values() if one.id not in models and not is_encoder(one)]
    if everything and blind and idle:
        st.caption(plain(tr("No blind votes yet: {models}.", models=", ".join(idle))))


def _group(group: RatingGroup, names: dict[str, str], colours: dict[str, str], key: str) -> None:
    st.markdown(plain(_finding(group, names)))
    table_or_list([_row(row, names) for row in group.rows], key)
    if group.rows[0].rating:
        st.plotly_chart(_chart(group, names, colours), key=key, config={"displayModeBar": False})
        st.caption(
            tr(
                "The average is 1000. A lead of 100 means being preferred about 64% of the time. "
                "The thin lines show the likely range."
            ),
            help=tr("The likely range is the 95% interval."),
        )
    if pairs := group.never_met:
        listed = [tr("{one} and {other}", one=names[a], other=names[b]) for a, b in pairs]
        more = len(pairs) - MOST_PAIRS_NAMED
        some = "; ".join(listed[:MOST_PAIRS_NAMED])
        said = tr("These never met, and are compared only through others: {pairs}.", pairs=some)
        st.caption(plain(f"{said} {tr('And {count} more.', count=more)}" if more > 0 else said))


def _finding(group: RatingGroup, names: dict[str, str]) -> str:
    first = group.rows[0]
    if not first.rating:
        return tr(
            "Too few votes for ratings. Two models need {count} votes each.", count=ENOUGH_VOTES
        )
    if group.close_to_first:
        close = ", ".join(names[key] for key in (first.variant, *group.close_to_first))
        return tr("Too close to call: {models}. More votes may settle it.", models=close)
    return tr("{model} is clearly ahead of the other rated models.", model=names[first.variant])


def _row(row: RatingRow, names: dict[str, str]) -> dict[str, str]:
    rating, tally = row.rating, row.tally
    unrated = tr("Too few votes") if tally.total() < ENOUGH_VOTES else tr("No rated rival")
    return {
        tr("Model"): names[row.variant],
        tr("Rating"): f"{rating.value:.0f}" if rating else unrated,
        tr("Likely range"): f"{rating.low:.0f} – {rating.high:.0f}" if rating else "",
        tr("Votes"): str(tally.total()),
        tr("Won"): str(tally["won"]),
        tr("Lost"): str(tally["lost"]),
        tr("Tie"): str(tally["tie"]),
        tr("Neither is good"): str(tally["neither"]),
    }


def _chart(group: RatingGroup, names: dict[str, str], colours: dict[str, str]) -> go.Figure:
    traces = [
        go.Scatter(
            x=[rating.value],
            y=[label(names[row.variant])],
            error_x=whiskers([rating.value], [Spread((rating.low, rating.high))]),
            mode="markers",
            marker={"color": colours[row.variant], "size": 11},
            hovertemplate="%{y}: %{x:.0f}<extra></extra>",
        )
        for row in group.rows
        if (rating := row.rating)
    ]
    chart = figure(traces, tr("Rating"), rows=len(traces)).update_layout(showlegend=False)
    return chart.update_xaxes(rangemode="normal")
