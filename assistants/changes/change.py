"""A change that is not saved yet, and the rows that an assistant would have with it."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pydantic import TypeAdapter

from assistants.changes.renaming import Rename
from assistants.columns import Columns
from common.i18n import Message, msg
from scoring.case import Case
from scoring.case_sets import with_labels


def row_key(row: Case, columns: Columns) -> str:
    """Returns what the assistant reads of a row, whatever its capitals, spaces and last mark."""
    cells = dict(reversed(row.cells))
    others = [cells.get(header) or "" for header in columns.others]
    text = unicodedata.normalize("NFKC", "\0".join([*others, row.transcript]))
    return " ".join(text.casefold().split()).rstrip(" .!?。")


@dataclass(frozen=True)
class Correction:
    """A row with the answer that a person gave it."""

    row: Case
    was_wrong: bool  # If not, they confirmed the assistant's answer.


def counted(corrections: Sequence[Correction]) -> Message:
    wrong = sum(correction.was_wrong for correction in corrections)
    return msg(
        "Rows corrected: {corrected}. Rows confirmed: {confirmed}.",
        corrected=wrong,
        confirmed=len(corrections) - wrong,
    )


@dataclass(frozen=True)
class Change:
    """What people have changed since the last version. Its corrections have the new names."""

    columns: Columns  # Those of the version that it was made for.
    corrections: tuple[Correction, ...] = ()  # The latest comes last.
    renames: tuple[Rename, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.corrections or self.renames)

    def key_of(self, row: Case) -> str:
        return row_key(row, self.columns)

    def with_corrections(self, new: Iterable[Correction]) -> "Change":
        """Returns it with these corrections in place of any earlier ones of the same text."""
        by_key = {self.key_of(correction.row): correction for correction in new}
        kept = [old for old in self.corrections if self.key_of(old.row) not in by_key]
        return replace(self, corrections=(*kept, *by_key.values()))

    def has(self, row: Case) -> bool:
        """Returns whether it has a correction of the row's text."""
        return self.key_of(row) in self._keys

    @cached_property
    def _keys(self) -> set[str]:
        return {self.key_of(correction.row) for correction in self.corrections}

    def without(self, row: Case) -> "Change":
        key = self.key_of(row)
        kept = tuple(old for old in self.corrections if self.key_of(old.row) != key)
        return replace(self, corrections=kept)

    def with_rename(self, rename: Rename) -> "Change":
        rows = _renamed([correction.row for correction in self.corrections], [rename])
        pairs = zip(self.corrections, rows, strict=True)
        corrections = tuple(replace(correction, row=row) for correction, row in pairs)
        return replace(self, corrections=corrections, renames=(*self.renames, rename))

    def applied_to(self, rows: Sequence[Case]) -> tuple[Case, ...]:
        """Returns the rows, renamed and corrected, and then the corrections of other texts."""
        corrected = {self.key_of(one.row): one.row for one in self.corrections}
        changed, known = _renamed(rows, self.renames), set()
        for index, key in enumerate(map(self.key_of, changed) if corrected else ()):
            if key in corrected:
                known.add(key)
                answer = corrected[key]
                changed[index] = replace(
                    changed[index], expected=answer.expected, check=answer.check
                )
        changed += [row for key, row in corrected.items() if key not in known]
        return with_labels(changed, [False] * len(changed))


def _renamed(rows: Sequence[Case], renames: Sequence[Rename]) -> list[Case]:
    answers = {row.expected: row.expected for row in rows if row.expected}
    for rename in renames:
        answers = {old: rename.in_answer(new) for old, new in answers.items()}
    return [replace(row, expected=answers[row.expected]) if row.expected else row for row in rows]


CHANGE_JSON = TypeAdapter(Change)
