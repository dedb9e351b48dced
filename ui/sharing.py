"""The switch that shares a set of questions or a run. A dashboard with no sign-in has none."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from access.passwords import has_sign_in
from access.roles import name_of
from common.i18n import tr
from history.evaluations import EvaluationHeader
from history.question_sets import SetVersion
from ui import session
from ui.sign_in.identity import user
from ui.state import inputs
from ui.state.inputs import Binding


def draw_run_sharing(run: EvaluationHeader) -> None:
    hint = tr(
        "Everyone who signs in then sees this run, with its questions, instructions, documents "
        "and answers. Otherwise only you do."
    )
    _draw(run, session.workspace().evaluations.set_shared, hint)


def draw_latest_run_sharing(spec_key: str) -> None:
    """Draws the switch of the user's latest run of that spec, if they have one."""
    stored = session.workspace().evaluations.store.evaluations
    run = stored.last_by(user().id, spec_key) if has_sign_in() else None
    if run is None:
        return
    draw_run_sharing(run)
    if not run.shared and stored.has_shared(run.owner, spec_key):  # It has the same documents.
        st.caption(tr("An earlier run of this is still shared. Its switch is in History."))


def draw_set_sharing(version: SetVersion) -> None:
    hint = tr(
        "Everyone who signs in then sees the questions of this version. "
        "Your runs, with their instructions and documents, each have a switch of their own."
    )
    _draw(version, session.workspace().question_sets.set_shared, hint)


def _draw(
    thing: EvaluationHeader | SetVersion, set_shared: Callable[[str, bool], None], hint: str
) -> None:
    """Draws the switch for the owner, and tells anyone else whose it is."""
    if not has_sign_in():
        return
    if user().owns(thing.owner):
        shared = Binding(f"shared-{thing.id}", thing.shared, partial(set_shared, thing.id))
        inputs.toggle(tr("Share with the team"), shared, help=hint)
    else:
        st.caption(tr("Shared by {name}", name=name_of(thing.owner)), width="content")
