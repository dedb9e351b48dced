"""Two evaluations side by side: what was changed, and which questions that fixed or broke."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from catalog.fields import FIELDS, label_of
from common.i18n import tr
from compare.reports import tables
from compare.speed.differences import flat
from compare.verdict.scorecards import Scorecard
from history.evaluations import Evaluation
from scoring.statistics import PairedTest, fixed_and_broken


@dataclass(frozen=True)
class Side:
    evaluation: Evaluation
    card: Scorecard
    label: str

    def facts(self) -> dict[str, str]:
        evaluation, card = self.evaluation, self.card
        settings = tables.settings_in_force(card) | {"seed": evaluation.seed}
        if card.wording.instructions or evaluation.task.document:  # They are named apart.
            settings.pop("system_prompt", None)
        named = {str(label_of(k)) if k in FIELDS else k: v for k, v in settings.items()}
        return {
            tr("Model"): card.variant.label,
            tr("Questions"): f"{tables.title(evaluation)} ({len(evaluation.cases)})",
            **tables.task_facts(evaluation.task, [card.wording]),
            tr("Times that each question is asked"): str(evaluation.task.repeats),
            **{name: str(value) for name, value in named.items() if value not in (None, "")},
            **dict(flat(evaluation.machine | evaluation.versions)),
        }

    def places(self) -> dict[object, int]:
        """By what makes a question the same in another evaluation."""
        seen, found = Counter[object](), dict[object, int]()
        for place, case in enumerate(self.card.cases):
            seen[key := (case.prompt, case.earlier_turns, case.expected)] += 1
            found[key, seen[key]] = place
        return found


@dataclass(frozen=True)
class Change:
    before: Side
    after: Side

    def differences(self) -> Iterator[tuple[str, str, str]]:
        one, other = self.before.facts(), self.after.facts()
        for name in one | other:
            if one.get(name) != other.get(name):
                yield name, one.get(name, tables.ABSENT), other.get(name, tables.ABSENT)

    @cached_property
    def shared(self) -> list[tuple[int, int]]:
        """The places of the questions that both asked, with the same expected answer."""
        before, after = self.before.places(), self.after.places()
        return [(before[key], place) for key, place in after.items() if key in before]

    @property
    def _outcomes(self) -> tuple[list[float | None], list[float | None]]:
        before, after = self.before.card.outcomes, self.after.card.outcomes
        return [before[old] for old, _ in self.shared], [after[new] for _, new in self.shared]

    @property
    def paired_test(self) -> PairedTest:
        return PairedTest.of(*self._outcomes)

    def fixed_and_broken(self) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
        fixed, broken = fixed_and_broken(*self._outcomes)
        return [self.shared[n - 1] for n in fixed], [self.shared[n - 1] for n in broken]
