"""Each evaluation's pass rates, for a list that must not read every question and answer."""

from contextlib import suppress
from functools import cache
from typing import NamedTuple

from common.digests import digest
from common.errors import UserError
from common.folders import APP_FOLDER
from compare.verdict.evidence import EvidenceStore
from compare.verdict.scorecards import scorecard_label
from history.evaluations import EvaluationHeader
from scoring.statistics import Rate

SCORING_FOLDERS = ("scoring", "compare/verdict")


class _KeptRate(NamedTuple):
    """A scorecard's rate as the history keeps it. It has no label, as that is translated."""

    variant_id: str
    wording_name: str | None
    passed: float
    scored: int


def pass_rates(header: EvaluationHeader, store: EvidenceStore) -> list[tuple[str, Rate]]:
    """Returns the label and pass rate of each scorecard that has one.

    They are derived once and kept in the history, until the run goes on, someone marks one of its
    answers, or an upgrade changes the code that scores them.
    """
    if header.status == "running" or header.kind == "sheet":
        return []
    overrules = store.answers.count_overrules(header.id)
    key = digest(header.created_at, header.status, overrules, _scoring_code())
    kept = store.evaluations.pass_rates(header.id, key)
    if kept is None:
        kept = _derive(header.id, store)
        with suppress(UserError):  # On a full disk they are derived each time.
            store.evaluations.save_pass_rates(header.id, key, kept)
    variants = {variant.id: variant for variant in (*header.variants, *(header.alternatives or ()))}
    return [
        (scorecard_label(variants[variant_id], wording_name), Rate(passed, scored))
        for variant_id, wording_name, passed, scored in kept
        if variant_id in variants  # The run may have gone on since the header was read.
    ]


def _derive(evaluation_id: str, store: EvidenceStore) -> list[_KeptRate]:
    """Scores all the answers that the evaluation used."""
    evaluation = store.evaluations.get(evaluation_id)
    if evaluation is None:
        return []
    return [
        _KeptRate(card.variant.id, card.wording_name, card.rate.passed, card.rate.scored)
        for card in store.evidence(evaluation, linked_only=True).cards
        if card.rate
    ]


@cache
def _scoring_code() -> str:
    """Returns a digest of the source files that decide a pass rate."""
    files = (file for folder in SCORING_FOLDERS for file in (APP_FOLDER / folder).rglob("*.py"))
    return digest([file.read_text("utf-8") for file in sorted(files)])
