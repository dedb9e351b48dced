"""Which column of a table holds what, and the questions to ask where that is not clear."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from common.errors import UserError
from common.i18n import Message, joined, msg
from files.questions.cases import Row
from files.questions.headers import BY_NUMBER, EXPECTED_FIELD, NONE, key_of

# What the user can say of a file's layout, and the command's flag for each.
FLAGS = {
    "prompt": "--prompt-column",
    "expected": "--expected-column",
    "passage": "--passage-column",
    "check": "--check-column",
    "system_prompt": "--system-column",
    "category": "--category-column",
    "sheet": "--sheet",
    "header": "--header-row",
    "first_option": "--first-option",
    "encoding": "--encoding",
}


class Ambiguous(UserError):
    """A file can be read in several ways. The command names the flag to use, and the page asks."""

    def __init__(self, cause: Message, remedy: Message) -> None:
        super().__init__(joined(cause, remedy))
        self.cause = cause


class WhichSheet(Ambiguous):
    """It is not clear which sheet of a workbook has the questions."""

    def __init__(self, cause: Message, sheets: Sequence[str]) -> None:
        super().__init__(cause, msg("Name one with --sheet: {names}.", names=_quoted(sheets)))
        self.sheets = sheets


class WhichNumbering(Ambiguous):
    """It is not clear which option an answer means by its number."""

    def __init__(self, cause: Message) -> None:
        remedy = msg(
            "Give the first option's number with --first-option: 0, 1, "
            "or none where an answer is an option's own text."
        )
        super().__init__(cause, remedy)


class Table(NamedTuple):
    """All of a table's rows, and what is known of its layout."""

    rows: Sequence[Row]
    flags: Mapping[str, str]


@dataclass
class Layout:
    """Which columns of a table hold which fields."""

    top: Row  # The header, or else the first row. It has a cell for every column.
    has_header: bool
    filled: set[int]  # The places of the columns that have anything in them below the header.
    # The places of each field's columns. Besides the fields of `headers.NAMES_BY_FIELD`, `lettered`
    # has a column for each option, and `best` has a further right answer.
    places: dict[str, list[int]]
    seems_headed: bool = False  # The first row looks like a header, with names that are not known.

    def name_at(self, place: int) -> str:
        """Returns a column's name, which is empty in a table with no header."""
        return self.top.cell(place) if self.has_header else ""

    def name_of(self, field: str) -> str:
        """Returns the name of a field's first column, which is empty if it has none."""
        if not self.has_header or field not in self.places:
            return ""
        return self.top.cell(self.places[field][0])

    @property
    def has_several_columns(self) -> bool:
        return len(self.filled) > 1 or self.top.has_several_cells

    @property
    def unused(self) -> list[int]:
        """The places of the columns that hold no field."""
        used = {place for places in self.places.values() for place in places}
        return [place for place in range(len(self.top.cells)) if place not in used]

    @property
    def expected_fields(self) -> list[str]:
        """The names of the expected object's fields, where it is spread over several columns."""
        headers = [self.top.cell(place) for place in self.places.get("expected", ())]
        if not self.has_header or len(headers) < 2 or headers[0].startswith("__expected"):
            return []
        names = []
        for header in headers:
            prefixed = EXPECTED_FIELD.fullmatch(header)
            names.append(prefixed["field"] if prefixed else header)
        return names

    @property
    def for_instructions(self) -> list[tuple[str, int | None]]:
        """The name and place of each column that instructions may use.

        The question's own column has None for its place. Expected answers are never among them.
        """
        hidden_fields = ("expected", "best", "check", "tolerance", "earlier_turns")
        hidden = {place for field in hidden_fields for place in self.places.get(field, ())}
        columns = [
            (self.name_at(place), None if place in self.places["prompt"] else place)
            for place in sorted(self.filled - hidden)
            if self.name_at(place)
        ]
        if columns in ([("question", None)], [("prompt", None)]):
            return []  # Instructions can always use these names for the question.
        return columns

    def taken(self) -> Message:
        """Says which columns are read and produced, for when they were guessed."""
        read = self._listed([*self.places.get("passage", ()), *self.places["prompt"]])
        if "expected" not in self.places:
            return msg(
                "Reading {read}, with no expected answers. "
                "To change that, use --prompt-column and --expected-column.",
                read=read,
            )
        return msg(
            "Reading {read}, and expecting {expected}. "
            "To change that, use --prompt-column and --expected-column.",
            read=read,
            expected=self._listed(self.places["expected"]),
        )

    def _listed(self, places: Iterable[int]) -> str:
        """Names columns for a message, by their headers or else by their numbers."""
        return ", ".join(
            _quoted([self.name_at(place)]) if self.name_at(place) else str(place + 1)
            for place in places
        )

    def left_out(self, used_by_instructions: Iterable[str] = ()) -> Message | None:
        """Says which columns neither a field nor the instructions use, if there are any."""
        used_keys = set(map(key_of, used_by_instructions)) - {""}
        places = [
            place
            for place in self.unused
            if place in self.filled and key_of(self.top.cell(place)) not in used_keys
        ]
        return msg("Columns left out: {names}.", names=self._listed(places)) if places else None


class WhichColumns(Ambiguous):
    """It is not clear which column holds a field. `layout` is the best guess."""

    table = Table((), {})  # From which a better guess can be made.

    def __init__(self, cause: Message, field: str, layout: Layout) -> None:
        remedy = msg(
            "Name it with {flag}: by its header, by its number where there is no header, "
            "or as none. Row {row} has: {names}.",
            flag=FLAGS[field],
            row=layout.top.number,
            names=_quoted(layout.top.cells),
        )
        super().__init__(cause, remedy)
        self.field, self.layout = field, layout


def as_flag(places: Iterable[int]) -> str:
    """Returns the flag that names these columns by their numbers, whatever their headers are."""
    return ",".join(f"{BY_NUMBER}{place + 1}" for place in places) or NONE


def title_of(field: str) -> Message:
    """Returns what users see a field called."""
    return {
        "prompt": msg("Question"),
        "expected": msg("Expected answer"),
        "passage": msg("Passage"),
        "check": msg("Check"),
        "system_prompt": msg("System prompt"),
        "category": msg("Category"),
    }[field]


def _quoted(names: Iterable[str]) -> str:
    """Quotes the first few names for a message, each on one line and cut short."""
    short_names = [" ".join(name.split())[:30] for name in list(names)[:12]]
    return ", ".join(f'"{name}"' for name in short_names)
