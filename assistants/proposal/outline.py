"""What a task is about, in the sheet's own words, and the instructions that say so."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from assistants import field_table, forms
from assistants.field_table import Field
from assistants.held_out import Split
from assistants.kinds import TaskKind
from assistants.languages import chinese_share
from assistants.proposal.same_rows import SameRows
from assistants.task import Task
from catalog.answer_forms import MAX_CHOICES, MAX_SCHEMA
from scoring.case import Case
from scoring.fields import fields_of
from scoring.labels import MAX_LABELS, LabelSet


class Phrases(NamedTuple):
    """What the instructions are made of, in one language. Models read it, so it has no `tr`."""

    one_label: str
    several_labels: str
    fields: str
    document: str
    text: str  # This and the next stand in for a column that has no header.
    label: str
    one_of: str
    comma: str
    colon: str


ENGLISH = Phrases(
    one_label="Read the {read}, and reply with only the {produced} that fits it best. "
    "It is one of these:",
    several_labels="Read the {read}, and reply with only each {produced} that fits it, separated "
    "by commas. Choose from these:",
    fields="Read the {read}, and reply with only a JSON object. Use null where it gives no value. "
    "The fields are:",
    document="Answer the question from the document. Keep the answer short.",
    text="text",
    label="label",
    one_of=" (one of: {values})",
    comma=", ",
    colon=": ",
)
CHINESE = Phrases(
    one_label="阅读{read}，只回答最合适的一个{produced}。可选的有：",
    several_labels="阅读{read}，只回答所有合适的{produced}，用逗号分隔。可选的有：",
    fields="阅读{read}，只回答一个 JSON 对象。其中没有的值写 null。字段有：",
    document="根据文档回答问题，回答要简短。",
    text="文本",
    label="标签",
    one_of="（取值为：{values}）",
    comma="、",
    colon="：",
)
# Matches the start of any proposed instructions, whichever headers were put into them.
_ANY_OPENING = re.compile(
    "|".join(
        ".{1,200}".join(map(re.escape, re.split(r"\{\w+\}", opening)))
        for phrases in (ENGLISH, CHINESE)
        for opening in (phrases.one_label, phrases.several_labels, phrases.fields, phrases.document)
    )
)


@dataclass(frozen=True)
class Outline:
    """A task's kind, its columns, and its labels or fields."""

    kind: TaskKind = "questions"
    read: str = ""  # This and the next are headers, which a sheet may lack.
    produced: str = ""
    is_chinese: bool = False
    labels: tuple[str, ...] = ()
    takes_several: bool = False  # Whether an answer may list several labels.
    schema: str = ""
    field_names: tuple[str, ...] = ()

    @classmethod
    def of(cls, cases: Sequence[Case], kind: TaskKind) -> "Outline":
        """Returns what the rows show for a task of this kind. No held-out row has a part in it."""
        return _outline_of(SameRows(cases), kind)

    def with_labels(self, labels: Sequence[str]) -> "Outline":
        """Takes a list of choices, in which a choice that lists several labels is no new one."""
        return replace(self, labels=LabelSet(labels).labels if self.takes_several else (*labels,))

    def with_schema(self, schema: str) -> "Outline":
        return replace(self, schema=schema, field_names=field_table.names_in(schema))

    @property
    def fields(self) -> tuple[Field, ...] | None:
        """The fields as a table shows them, or None if no table can."""
        if self.field_names and not self.schema:
            return tuple(map(Field, self.field_names))
        return field_table.fields_in(self.schema)

    @property
    def form(self) -> Task:
        """A task with only the form that the answers can be forced into, if there is one."""
        if self.kind == "fields" and 0 < len(self.schema) <= MAX_SCHEMA:
            return Task(json_schema=self.schema)
        # Lists of labels are too many to force.
        if self.kind == "labels" and not self.takes_several and len(self.labels) <= MAX_CHOICES:
            return Task(choices=self.labels)
        return Task()

    @property
    def listing(self) -> str:
        """The part of the instructions that has a line for each label or field."""
        if self.kind == "labels":
            lines: Sequence[str] = self.labels
        else:
            lines = [self._line_for(field) for field in self.fields or map(Field, self.field_names)]
        return "\n".join(map(_as_plain_line, lines))

    @property
    def instructions(self) -> str:
        """Empty for plain questions, and while there is no label or field to ask for."""
        phrases = self._phrases
        if self.kind == "document":
            return phrases.document
        if not self.listing:
            return ""
        for_labels = phrases.several_labels if self.takes_several else phrases.one_label
        opening = (for_labels if self.kind == "labels" else phrases.fields).format(
            read=f"“{self.read}”" if self.read else phrases.text,
            produced=f"“{self.produced}”" if self.produced else phrases.label,
        )
        return f"{_as_plain_line(opening)}\n{self.listing}"

    @property
    def _phrases(self) -> Phrases:
        return CHINESE if self.is_chinese else ENGLISH

    def _line_for(self, field: Field) -> str:
        phrases, line = self._phrases, field.name
        if field.allowed:
            line += phrases.one_of.format(values=phrases.comma.join(field.allowed))
        return line + phrases.colon + field.meaning if field.meaning else line


def has_proposed_instructions(task: Task) -> bool:
    return len(task.wordings) == 1 and bool(_ANY_OPENING.match(task.wordings[0].instructions))


def _as_plain_line(text: str) -> str:
    """Joins its lines, and puts a space into `{{`, which in instructions would name a column."""
    return re.sub(r"\{(?=\{)", "{ ", " ".join(text.splitlines()))


@lru_cache(maxsize=4)  # A page asks at each redraw.
def _outline_of(sheet: SameRows, kind: TaskKind) -> Outline:
    cases = sheet.cases
    rows = Split.of(cases).to_learn
    outline = Outline(
        kind,
        read=next((name for case in cases for name, cell in case.cells if cell is None), ""),
        produced=next((case.answer_column for case in cases if case.answer_column), ""),
        is_chinese=chinese_share([row.prompt for row in rows or cases]) > 0.5,
    )
    if kind == "labels":
        return _with_labels_of([row for row in rows if not fields_of(row)], outline)
    if kind == "fields":
        return _with_fields_of([row for row in rows if fields_of(row)], outline)
    return outline


def _with_labels_of(rows: Sequence[Case], outline: Outline) -> Outline:
    answers = list(dict.fromkeys(filter(None, ((row.expected or "").strip() for row in rows))))
    if not answers or (not rows[0].labels and len(answers) > MAX_LABELS):
        return outline
    # A row's `labels` are those of the whole set, so some may be only in held-out rows.
    listed = list(map(LabelSet([*rows[0].labels, *answers]).expected_in, answers))
    labels = tuple(sorted({label for of_answer in listed for label in of_answer}))
    return replace(outline, labels=labels, takes_several=any(len(one) > 1 for one in listed))


def _with_fields_of(rows: Sequence[Case], outline: Outline) -> Outline:
    if schema := forms.schema_for(rows):
        return outline.with_schema(field_table.simplified(schema))
    names = dict.fromkeys(name for row in rows for name in fields_of(row))
    return replace(outline, field_names=tuple(names))
