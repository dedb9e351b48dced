"""The results that the page shows, for drawing them and for the buttons among them."""

from dataclasses import dataclass, replace

from common.errors import UserError
from common.i18n import language
from compare.evaluation.store import Evaluation
from compare.verdict.evidence import Evidence
from compare.verdict.needs import Needs
from compare.verdict.scorecards import Scorecard
from compare.verdict.verdict import Verdict
from ui import session
from ui.choose.asked_needs import needs_of_run
from ui.choose.draft import NEW_RUN, ChooseDraft
from ui.state.drafts import draft_of
from ui.state.tab import held


@dataclass
class _ShownResults:
    """The evidence is kept between runs, as many thousand answers take a while to check."""

    evidence: Evidence | None = None
    made_from: object = None  # All that the evidence depends on.
    run_id: str = NEW_RUN
    first_needs: Needs | None = None
    asked_needs: tuple[str, ...] = ()


def show_results_of(evaluation: Evaluation, run_id: str) -> Verdict:
    """Makes these the results that the page shows, and returns their verdict.

    A stored run has only its own answers. `NEW_RUN` has all stored answers that it could use.
    """
    store, shown = session.workspace().evaluations.store, held(_ShownResults)
    lasting_part = replace(evaluation, cases=(), id="", created_at=0, needs={})
    made_from = lasting_part, run_id, language.get(), store.answers.revision()
    if shown.made_from != made_from:
        shown.evidence = store.evidence(evaluation, linked_only=run_id != NEW_RUN)
        shown.made_from = made_from
    shown.run_id, shown.first_needs = run_id, Needs(**evaluation.needs)
    shown.asked_needs = needs_of_run(evaluation).names
    return shown_verdict(evaluation.spec)


def shown_verdict(spec_key: str) -> Verdict:
    """Returns the verdict on the shown results, for the needs that the draft has by now."""
    shown = held(_ShownResults)
    if not (shown.evidence and shown.first_needs and shown.evidence.evaluation.spec == spec_key):
        raise _results_changed()
    needs = draft_of(ChooseDraft).needs_for(shown.run_id, shown.first_needs, shown.asked_needs)
    return Verdict.of(shown.evidence, needs, session.workspace().evaluations.store)


def shown_card(spec_key: str, card_id: str) -> tuple[Scorecard, Evaluation]:
    """Returns one of the shown scorecards, and the evaluation that it belongs to."""
    evidence = shown_verdict(spec_key).evidence
    for card in evidence.cards:
        if card.id == card_id:
            return card, evidence.evaluation
    raise _results_changed()


def _results_changed() -> UserError:
    return UserError("The results have changed with your last edit. Look at them, and try again.")
