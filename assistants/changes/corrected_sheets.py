"""What a person changed or confirmed in a sheet that an assistant had filled."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from assistants.changes.change import Correction, counted
from assistants.changes.labelled_rows import LabelledRows, NotALabel, is_unchanged
from assistants.filling.answered_rows import AnsweredRow
from assistants.filling.plan import CHECK_THIS, Plan, is_confirmation
from common.errors import UserError
from common.i18n import Message, joined, msg
from files.questions.cases import faults_in, require_formula_results
from files.sheets import Sheet, read_sheet


@dataclass
class SheetCorrections:
    corrections: list[Correction] = field(default_factory=list)
    unchecked: int = 0  # The rows that have the assistant's answer, and no sign of a look.
    unknown: int = 0  # Those of which it is not known what the assistant answered.

    def described(self) -> Message:
        sentences = [counted(self.corrections)]
        if self.unchecked:
            left_out = msg(
                "Rows that have only the assistant's own answer, and so are left out: {count}.",
                count=self.unchecked,
            )
            sentences.append(left_out)
        if self.unknown:
            left_out = msg(
                "Rows that it did not answer in any of your stored sheets are left out: {count}. "
                "To add them, type OK under “Check this”.",
                count=self.unknown,
            )
            sentences.append(left_out)
        return joined(*sentences)


def corrections_in(
    sheet: Sheet, plan: Plan, answered: Iterable[AnsweredRow], labelled: LabelledRows
) -> SheetCorrections:
    """Finds the rows that a person changed or confirmed, given all that the assistant answered."""
    for missing in (header for header in plan.written if header not in plan.places):
        raise UserError(
            "The sheet has no column “{name}”. Upload the filled sheet, with your corrections.",
            name=missing,
        )
    answers = defaultdict[str, list[AnsweredRow]](list)
    for earlier in answered:
        # A row that gained nothing has only what it came with, which may be a person's.
        if earlier.written.keys() - {CHECK_THIS} or not any(earlier.cells.values()):
            answers[labelled.change.key_of(earlier.case)].append(earlier)
    reading, found = read_sheet(sheet), SheetCorrections()
    require_formula_results(reading.asked, set(plan.places.values()))
    for row, bare_case in zip(reading.asked, reading.cases, strict=True):
        case, mark = plan.case_of(row, bare_case), plan.cell(row, CHECK_THIS)
        cells = {header: plan.cell(row, header) for header in plan.written}
        if not (any(cells.values()) or (is_confirmation(mark) and plan.shape[0].is_field)):
            continue
        given = answers.get(labelled.change.key_of(case), [])
        same = [
            one
            for one in given
            if all(is_unchanged(cells[at], one.cells.get(at, "")) for at in cells)
        ]
        was_unmarked = (
            CHECK_THIS in plan.places and not mark and all(one.check_this for one in same)
        )
        if not (given or is_confirmation(mark)):
            found.unknown += 1
        elif same and not (was_unmarked or is_confirmation(mark)):
            found.unchecked += 1
        else:
            # With no answer to compare with, all that the row has is the person's.
            original = next(iter(same or given), AnsweredRow(row.number, case, {}))
            with faults_in(row.number):
                try:
                    correction = labelled.correction(replace(original, case=case), cells)
                except NotALabel:
                    found.unchecked += 1
                    continue
            if correction:
                was_wrong = correction.was_wrong and bool(given)
                found.corrections.append(replace(correction, was_wrong=was_wrong))
    # Of two rows with one text, the one that was changed comes last, and so counts.
    found.corrections.sort(key=lambda correction: correction.was_wrong)
    return found
