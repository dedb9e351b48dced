"""Which column of a table holds what, and the questions to ask where that is not clear."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from common.errors import UserError
from common.i18n import Message, joined, msg
from files.questions.cases import Row
from files.questions.headers import EXPECTED_FIELD, key_of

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
}


class Ambiguous(UserError):
    """The command names the flag, while the page asks."""

    def __init__(self, cause: Message, remedy: Message) -> None:
        super().__init__(joined(cause, remedy))
        self.cause = cause


class WhichSheet(Ambiguous):
    def __init__(self, cause: Message, sheets: Sequence[str]) -> None:
        super().__init__(cause, msg("Name one with --sheet: {names}.", names=_listed(sheets)))
        self.sheets = sheets


class WhichNumbering(Ambiguous):
    def __init__(self, cause: Message) -> None:
        remedy = msg(
            "Give the first option's number with --first-option: 0, 1, "
            "or none where an answer is an option's own text."
        )
        super().__init__(cause, remedy)


@dataclass
class Layout:
    top: Row  # The header, or else the first row.
    has_header: bool
    filled: set[int]
    # By field. `lettered` has a column for each option, and `best` a further right answer.
    places: dict[str, list[int]]
    seems_headed: bool = False  # By names that are not known.

    def name_of(self, field: str) -> str:
        return (
            self.top.cell(self.places[field][0]) if self.has_header and field in self.places else ""
        )

    @property
    def expected_fields(self) -> list[str]:
        """Their names, where several columns hold the expected answer."""
        names = [self.top.cell(place) for place in self.places.get("expected", ())]
        if not (self.has_header and names[1:]) or names[0].startswith("__expected"):
            return []
        return [found["field"] if (found := EXPECTED_FIELD.fullmatch(n)) else n for n in names]

    @property
    def for_instructions(self) -> list[tuple[str, int | None]]:
        """The columns that instructions may name. The question's has no place."""
        not_offered = ("expected", "best", "check", "tolerance", "earlier_turns")
        hidden = {place for field in not_offered for place in self.places.get(field, ())}
        named = (p for p in sorted(self.filled - hidden) if self.has_header and self.top.cell(p))
        found = [(self.top.cell(p), None if p in self.places["prompt"] else p) for p in named]
        return [] if found in ([("question", None)], [("prompt", None)]) else found

    @property
    def free(self) -> list[int]:
        used = {place for places in self.places.values() for place in places}
        return [place for place in range(len(self.top.cells)) if place not in used]

    def left_out(self, used: Iterable[str] = ()) -> Message | None:
        """`used` are the names that instructions ask for."""
        taken = set(map(key_of, used)) - {""}
        names = [
            _listed([self.top.cell(place)])
            if self.has_header and self.top.cell(place)
            else str(place + 1)
            for place in self.free
            if place in self.filled and key_of(self.top.cell(place)) not in taken
        ]
        return msg("Columns left out: {names}.", names=", ".join(names)) if names else None


class WhichColumns(Ambiguous):
    """`layout` is the best guess."""

    def __init__(self, cause: Message, field: str, layout: Layout) -> None:
        remedy = msg(
            "Name it with {flag}: by its header, by its number where there is no header, "
            "or as none. Row {row} has: {names}.",
            flag=FLAGS[field],
            row=layout.top.number,
            names=_listed(layout.top.cells),
        )
        super().__init__(cause, remedy)
        self.layout = layout


def title_of(field: str) -> Message:
    return {
        "prompt": msg("Question"),
        "expected": msg("Expected answer"),
        "passage": msg("Passage"),
        "check": msg("Check"),
        "system_prompt": msg("System prompt"),
        "category": msg("Category"),
    }[field]


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f'"{" ".join(name.split())[:30]}"' for name in list(names)[:12])
