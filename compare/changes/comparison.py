"""The saved version of an assistant and the changed one, on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from assistants.changes.renaming import Rename
from assistants.unmarked_rows import UnmarkedRows
from common.errors import UserError
from common.i18n import Message, msg
from compare.verdict.marks import Mark
from scoring.case import Case
from scoring.statistics import PairedTest, Rate, fixed_and_broken


@dataclass(frozen=True)
class ComparedRow:
    text: str
    expected: str
    saved_answer: str
    changed_answer: str


@dataclass(frozen=True)
class Comparison:
    saved: Rate
    changed: Rate
    fixed: tuple[ComparedRow, ...]
    broken: tuple[ComparedRow, ...]
    version: int  # The saved one's.
    evaluation_id: str  # Of the run that scored the changed one.
    unmarked: UnmarkedRows | None = None  # The changed one's, if it is taught.

    @classmethod
    def of(
        cls,
        marked: Sequence[tuple[Case, Mark, Mark]],
        renames: Sequence[Rename],
        version: int,
        evaluation_id: str,
    ) -> "Comparison":
        """Compares the saved and the changed one's marks on each row, which has the new names.

        The saved one's answers get those too, or a new name alone would seem to fix its rows.
        """
        before = [_with_new_names(saved, row, renames) for row, saved, _ in marked]
        outcomes = [mark.outcome for mark in before], [mark.outcome for _, _, mark in marked]
        saved_rate, changed_rate = map(Rate.of, outcomes)
        if not (saved_rate and changed_rate):
            raise UserError(NO_ROWS_LEFT)

        def compared(number: int) -> ComparedRow:
            row, _, changed = marked[number - 1]
            return ComparedRow(
                row.prompt, row.expected or "", before[number - 1].reply, changed.reply
            )

        fixed, broken = (tuple(map(compared, numbers)) for numbers in fixed_and_broken(*outcomes))
        return cls(saved_rate, changed_rate, fixed, broken, version, evaluation_id)

    def described(self) -> list[Message]:
        sentences = [
            msg(
                "On the same {rows:,} rows, version {version} is right in {saved:.0%}, and the "
                "changed one in {changed:.0%}.",
                rows=self.changed.scored,
                version=self.version,
                saved=self.saved.share,
                changed=self.changed.share,
            ),
            msg(
                "Fixed: {fixed}. Broken: {broken}.", fixed=len(self.fixed), broken=len(self.broken)
            ),
        ]
        fixed, broken = len(self.fixed), len(self.broken)
        test = PairedTest(fixed, broken, self.changed.scored - fixed - broken)
        if fixed != broken and test.too_close:
            sentences.append(msg("Chance could explain a difference of that size."))
        return [*sentences, self.unmarked.sentence()] if self.unmarked else sentences


NO_ROWS_LEFT = msg(
    "No labelled row is left to check it on, as examples do not count. Confirm some more rows."
)
COMPARISON_JSON = TypeAdapter(Comparison)


def _with_new_names(mark: Mark, row: Case, renames: Sequence[Rename]) -> Mark:
    reply = mark.record.text
    for rename in renames:
        reply = rename.in_reply(reply)
    return Mark.of(row, replace(mark.answer, record=replace(mark.record, text=reply)))
