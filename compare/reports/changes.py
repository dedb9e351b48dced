"""Two evaluations side by side: what was changed, and which questions that fixed or broke."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from catalog.fields import FIELDS, label_of
from common.i18n import tr
from compare.evaluation.store import Evaluation
from compare.reports import tables
from compare.speed.differences import flat
from compare.verdict.scorecards import Scorecard
from scoring.statistics import PairedTest, fixed_and_broken

IndexPair = tuple[int, int]  # One question's index in the earlier evaluation, and in the later.


@dataclass(frozen=True)
class Side:
    """One of the two evaluations, with the scorecard of it that is compared."""

    evaluation: Evaluation
    card: Scorecard
    label: str

    def facts(self) -> dict[str, str]:
        """Returns all that its answers depend on, by the name that a user reads."""
        evaluation, card = self.evaluation, self.card
        facts = {
            tr("Model"): card.variant.label,
            tr("Questions"): f"{tables.title(evaluation)} ({len(evaluation.cases)})",
            **tables.task_facts(evaluation.task, [card.wording]),
            tr("Times that each question is asked"): str(evaluation.task.repeats),
        }
        settings = tables.settings_in_force(card) | {"seed": evaluation.seed}
        if card.wording.instructions or evaluation.task.document:  # They have rows of their own.
            settings.pop("system_prompt", None)
        for key, value in settings.items():
            if value not in (None, ""):
                facts[str(label_of(key)) if key in FIELDS else key] = str(value)
        return facts | dict(flat(evaluation.machine | evaluation.versions))

    def indexes(self) -> dict[object, int]:
        """Returns each question's index, by a key that it has in another evaluation too."""
        times_seen = Counter[object]()
        indexes: dict[object, int] = {}
        for index, case in enumerate(self.card.cases):
            question = case.prompt, case.earlier_turns, case.expected
            times_seen[question] += 1
            indexes[question, times_seen[question]] = index
        return indexes


@dataclass(frozen=True)
class Change:
    before: Side
    after: Side

    def differences(self) -> Iterator[tuple[str, str, str]]:
        """Yields the name of each fact that differs, with its value before and after."""
        before, after = self.before.facts(), self.after.facts()
        for name in before | after:
            if before.get(name) != after.get(name):
                yield name, before.get(name, tables.ABSENT), after.get(name, tables.ABSENT)

    @cached_property
    def shared(self) -> list[IndexPair]:
        """The questions that both asked, with the same expected answer."""
        before, after = self.before.indexes(), self.after.indexes()
        return [(before[key], index) for key, index in after.items() if key in before]

    @property
    def _shared_outcomes(self) -> tuple[list[float | None], list[float | None]]:
        before, after = self.before.card.outcomes, self.after.card.outcomes
        return [before[old] for old, _ in self.shared], [after[new] for _, new in self.shared]

    @property
    def paired_test(self) -> PairedTest:
        return PairedTest.of(*self._shared_outcomes)

    def fixed_and_broken(self) -> tuple[list[IndexPair], list[IndexPair]]:
        """Returns the shared questions that do better afterwards, and those that do worse."""
        fixed, broken = fixed_and_broken(*self._shared_outcomes)
        by_number = dict(enumerate(self.shared, 1))
        return [by_number[number] for number in fixed], [by_number[number] for number in broken]
