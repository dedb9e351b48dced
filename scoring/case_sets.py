"""What only a whole set of cases shows: that its answers are labels, and which there are."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import (
    SerializerFunctionWrapHandler,
    TypeAdapter,
    ValidatorFunctionWrapHandler,
    WrapSerializer,
    WrapValidator,
)

from scoring import labels
from scoring.case import Case


def with_labels(cases: Sequence[Case], may_be_label: Sequence[bool]) -> tuple[Case, ...]:
    """Gives the check `label`, and the set's labels, to each case whose answer is a label.

    `may_be_label` says which cases have `contains` only because nobody named a check for them.
    """
    pairs = list(zip(cases, may_be_label, strict=True))
    candidates = [case.expected or "" for case, may in pairs if may or case.check == "label"]
    if any(may_be_label) and labels.are_labels(candidates):
        cases = [replace(case, check="label") if may else case for case, may in pairs]
    return _sharing(labels.labels_in(_answers_with("label", cases)), cases)


def _answers_with(check: str, cases: Sequence[Case]) -> list[str]:
    return [case.expected or "" for case in cases if case.check == check]


def _sharing(all_labels: tuple[str, ...], cases: Sequence[Case]) -> tuple[Case, ...]:
    """Returns the cases, with these labels in each that has the check `label`."""
    return tuple(
        replace(case, labels=all_labels) if case.check == "label" else case for case in cases
    )


def _has_many_labels_as_contains(cases: Sequence[Case]) -> bool:
    """Returns whether the answers with the check `contains` are more than a few labels."""
    answers = _answers_with("contains", cases)
    return labels.are_labels(answers) and len(labels.distinct(answers)) > labels.FEW_LABELS


def _write(cases: tuple[Case, ...], write_list: SerializerFunctionWrapHandler) -> Any:
    """Writes a set as a list of cases or, with many labels, as an object that has them once.

    Many labels under `contains` get an object too, or `_read` would change the user's check.
    """
    label_lists = {case.labels for case in cases if case.check == "label"}
    if len(label_lists) > 1:  # The cases do not share their labels, so each keeps its own.
        return write_list(cases)
    all_labels = next(iter(label_lists), ())
    if len(all_labels) <= labels.FEW_LABELS and not _has_many_labels_as_contains(cases):
        return write_list(cases)
    return {"labels": list(all_labels), "cases": write_list(_sharing((), cases))}


def _read(stored: Any, read_list: ValidatorFunctionWrapHandler) -> tuple[Case, ...]:
    """Reads what `_write` wrote, now or in an earlier release.

    A list with many labels under `contains` is from a release that took no more than a few answers
    for labels. It gets the check that its file would get today.
    """
    if isinstance(stored, dict):
        return _sharing(tuple(stored.get("labels", ())), read_list(stored.get("cases")))
    cases: tuple[Case, ...] = read_list(stored)
    is_json = isinstance(stored, list)  # Cases that were never stored come as a tuple.
    if is_json and _has_many_labels_as_contains(cases):
        return with_labels(cases, [case.check == "contains" for case in cases])
    return cases


# A set's cases as the history and a page's draft store them.
Cases = Annotated[tuple[Case, ...], WrapValidator(_read), WrapSerializer(_write)]
CASES_JSON = TypeAdapter[tuple[Case, ...]](Cases)


def cases_as_json(cases: Sequence[Case]) -> str:
    """Returns the text that the history stores. It is the same for the same cases."""
    return json.dumps(CASES_JSON.dump_python(tuple(cases), mode="json"), ensure_ascii=False)


def cases_from_json(text: str) -> tuple[Case, ...]:
    return CASES_JSON.validate_python(json.loads(text))
