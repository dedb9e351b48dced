"""Guessing the header, the column to read and those to produce, where the names do not say.

The cells decide. A header's words only tell apart columns that hold the same kind of thing.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from statistics import median
from typing import NamedTuple

from files.questions import contents
from files.questions.answer_cells import LONG_ANSWER_BYTES
from files.questions.cases import HEADER_WITHIN, Row
from files.questions.columns import find_columns
from files.questions.contents import Content
from files.questions.headers import (
    FIELDS,
    NONE,
    USUAL,
    field_of,
    find_header,
    meaning_of,
    rows_below,
    starts_with_unknown_header,
)
from files.questions.layout import Layout, Table, WhichColumns, as_flag
from scoring.check_names import standard_form

_SAMPLE = 300  # Rows, from all over the table.
_FEWEST_ROWS = 5  # No guess from fewer is clear.
_LONGEST_NAME = 60  # Characters.
_FIELDS_OF_A_QUIZ = {"expected", "check", "options", "lettered"}


def _names(english: str, chinese: str) -> re.Pattern[str]:
    """Returns a pattern that finds any of these words in a header, also in the plural."""
    return re.compile(rf"\b(?:{'|'.join(english.split())})s?\b|{'|'.join(chinese.split())}")


_TO_READ = _names(
    "message text body description content review comment feedback request complaint question "
    "query inquiry enquiry sentence utterance tweet narrative",
    "留言 内容 內容 正文 描述 评论 評論 评价 反馈 消息 文本 问题 問題 诉求 意见 句子",
)
_SUBJECT = _names("subject title headline", "主题 主題 标题 標題")
_WRITTEN_LATER = _names(
    "reply response answer resolution solution note remark",
    "回复 回覆 答复 结果 方案 备注 備註 处理",
)
_TO_PRODUCE = _names(
    "team category categories label class topic intent department queue sentiment",
    "团队 團隊 部门 部門 类别 類別 分类 分類 标签 標籤 意图 情感",
)
_KIND = _names("type kind group tag reason", "类型 類型 种类 原因")
_ABOUT_A_LABEL = _names("id confidence score note member lead", "编号 置信度 备注 成员 负责人")
# What a system records about a row, and no model is asked for.
_RECORD = _names(
    "id no status state channel source via name customer user requester author agent assignee "
    "assigned owner by e?mail phone address city country region language date time created updated",
    "号 號 状态 狀態 渠道 来源 來源 姓名 名称 昵称 客户$ 用户$ 客服$ 人$ 员$ "
    "邮箱 电话 手机 地址 城市 地区 日期 时间",
)


class Guess(NamedTuple):
    flags: dict[str, str]  # Those that were given, and those that settle the rest.
    is_clear: bool  # No other reading is about as likely.


@dataclass(frozen=True)
class _Column:
    place: int
    name: str
    cells: list[str]  # Of the sampled rows.
    content: Content

    def is_named(self, names: re.Pattern[str]) -> bool:
        return _has_word(self.name, names)

    @property
    def size(self) -> int:
        """The bytes in its different cells, so a long text that is repeated counts once."""
        return sum(len(cell[:1000].encode(errors="replace")) for cell in set(self.cells))

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def holds_questions(self) -> bool:
        return sum(cell.endswith(("?", "？")) for cell in self.cells) > len(self.cells) / 2


def guess_columns(table: Table) -> Guess:
    """Returns the likeliest way to read a table. What its flags say is kept."""
    rows, flags = table
    header = find_header(rows, flags) if "header" in flags else _header_of(rows, flags)
    body = rows_below(header, rows)
    flags = {"header": str(header.number) if header else NONE, **flags}
    if not body:
        return Guess(flags, is_clear=False)
    layout, is_contested = layout_by_names(header, body, flags)
    sample = _sample_of(body)
    columns = {place: _column(layout, sample, place) for place in sorted(layout.filled)}
    places = {
        field: its_places
        for field, its_places in layout.places.items()
        if its_places
        if field in flags or _holds_what_it_is_named(field, columns.get(its_places[0]))
    }
    taken = {place for its_places in places.values() for place in its_places}
    free = [column for place, column in columns.items() if place not in taken]
    is_clear = not is_contested and len(body) >= _FEWEST_ROWS

    read = columns.get(places.get("prompt", [-1])[0])
    if read is None and free:
        read, stands_out = _to_read(free)
        is_clear &= stands_out
    if read is None:
        return Guess(flags, is_clear=False)
    places["prompt"] = [read.place]
    others = [column for column in free if column is not read]
    if "passage" not in places and (subject := _subject_of(read, others)):
        places["passage"] = [subject.place]
        others.remove(subject)
    if "expected" not in places:
        has_empty_column = any(map(layout.name_at, set(layout.unused) - layout.filled))
        found, is_decided = _to_produce(read, others, has_empty_column)
        if header is None and len(found) > 1:  # Fields need names.
            found, is_decided = found[-1:], False
        places["expected"] = [column.place for column in found]
        is_clear &= is_decided
    category = columns.get(layout.places.get("category", [-1])[0])
    if category and category.content == "labels" and category in others:
        places["category"] = list({category.place} - set(places["expected"]))
    return Guess({field: as_flag(places.get(field, ())) for field in FIELDS} | flags, is_clear)


def flags_to_produce_category(layout: Layout, rows: Sequence[Row]) -> dict[str, str]:
    """Returns the flags that make the category the answer, as a sheet of sorted messages needs.

    There are none if the table has answers, options or checks, or if the column holds no labels.
    """
    if "category" not in layout.places or layout.places.keys() & _FIELDS_OF_A_QUIZ:
        return {}
    column = _column(layout, _sample_of(rows_below(layout.top, rows)), layout.places["category"][0])
    # Labels may not repeat in a short sheet. But "Subject" is as often a message's subject line.
    is_surely_named = meaning_of(column.name) == ("category", USUAL)
    if column.content != "labels" and not (is_surely_named and len(set(column.cells) - {""}) > 1):
        return {}
    return {
        "prompt": as_flag(layout.places["prompt"][:1]),
        "expected": as_flag([column.place]),
        "category": NONE,
    }


def _sample_of(rows: Sequence[Row]) -> Sequence[Row]:
    return rows[:: ceil(len(rows) / _SAMPLE)]


def _has_word(name: str, names: re.Pattern[str]) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", name[:_LONGEST_NAME])
    return bool(names.search(spaced.casefold()))


def _column(layout: Layout, rows: Sequence[Row], place: int) -> _Column:
    cells = [row.cell(place) for row in rows]
    return _Column(place, layout.name_at(place), cells, contents.content_of(cells))


def _header_of(rows: Sequence[Row], flags: Mapping[str, str]) -> Row | None:
    """Returns the row above the data whose cells are least like those below them, if any."""
    first_rows = rows[: 2 * HEADER_WITHIN]
    width = max(len(row.cells) for row in first_rows)
    usual_width = median(sum(map(bool, row.cells)) for row in rows[-HEADER_WITHIN:])
    by_names = find_header(rows, flags)
    header, best = None, 0
    for index, row in enumerate(first_rows[:HEADER_WITHIN]):
        below = rows[index + 1 : index + 1 + _SAMPLE]
        votes = [
            _vote(row.cell(place), [other.cell(place) for other in below if other.cell(place)])
            for place in range(width)
            if row.cell(place)
        ]
        if len(votes) < max(2, 0.6 * usual_width):  # A title.
            continue
        score = sum(votes) + (row is by_names)
        if score > best and votes.count(-1) <= len(votes) / 4:
            header, best = row, score
        elif -1 in votes:
            break
    if header is None and starts_with_unknown_header(first_rows[:HEADER_WITHIN]):
        return rows[0]
    return header


def _vote(cell: str, below: Sequence[str]) -> int:
    """Returns 1 if a cell looks like the name of those below, -1 if like one of them, or else 0."""
    if len(cell) > _LONGEST_NAME or below.count(cell) > 1:
        return -1
    content = contents.content_of(below)
    if contents.is_date_or_code(cell) or cell.isdecimal():
        return 0 if content in ("texts", "labels") else -1
    if content in ("ids", "dates", "contacts") or (below and all(map(str.isdecimal, below))):
        return -1 if any(map(str.isdigit, cell)) and content == "ids" else 1
    if not _is_as_short_as_a_name(cell) or cell.endswith(tuple(".?!。？！")):
        return -1 if content == "texts" else 0
    if field_of(cell) or any(_has_word(cell, names) for names in (_TO_READ, _TO_PRODUCE)):
        return 1
    is_rare_label = content == "labels" and cell not in below and len(below) > 5 * len(set(below))
    return int(is_rare_label or (content == "texts" and len(cell) < min(map(len, below))))


def _is_as_short_as_a_name(cell: str) -> bool:
    return len(cell.split()) <= 3 and len(cell.encode(errors="replace")) <= 24


def layout_by_names(
    header: Row | None, body: Sequence[Row], flags: Mapping[str, str]
) -> tuple[Layout, bool]:
    """Returns what the flags and the known names settle, and whether they leave a conflict."""
    try:
        return find_columns(header, body, flags), False
    except WhichColumns as unclear:
        layout = unclear.layout
        if unclear.field in flags:  # It names no column, or one that is taken.
            return layout, True
        if unclear.field not in layout.places:
            return layout, False
        if field_of(layout.name_of(unclear.field)) is None:  # It was only offered.
            del layout.places[unclear.field]
            return layout, False
        return layout, unclear.field != "category"


def _holds_what_it_is_named(field: str, column: _Column | None) -> bool:
    """Returns whether a known name has its usual meaning. A "User" or a "System" may not."""
    if column is None:  # It is empty.
        return field != "prompt"
    cells = list(filter(None, column.cells))
    match field:
        case "prompt":
            is_usual = meaning_of(column.name) == ("prompt", USUAL) or not column.name
            return column.content == "texts" or (is_usual and column.content != "labels")
        case "passage":
            return column.content == "texts" and meaning_of(column.name) == ("passage", USUAL)
        case "expected":  # An agent's whole reply is no answer to look for.
            return column.size <= LONG_ANSWER_BYTES * len(cells)
        case "check":
            return all(map(standard_form, cells))
        case "system_prompt":
            return not all(map(_is_as_short_as_a_name, cells))
    return field != "category"  # That may be the very thing to produce.


def _to_read(columns: Sequence[_Column]) -> tuple[_Column, bool]:
    """Returns the column with the questions, and whether it stands out from the rest."""

    def weight(column: _Column) -> float:
        """Its amount of text, raised or lowered by what it holds and by its header's words."""
        if column.holds_questions:
            return 8 * column.size
        by_content = {"texts": 1, "values": 0.3, "labels": 0.3}.get(column.content, 0.001)
        by_names = ((_WRITTEN_LATER, 0.1), (_TO_READ, 4), (_RECORD, 0.2))
        by_name = next((factor for names, factor in by_names if column.is_named(names)), 1)
        return column.size * by_content * by_name

    best, *rivals = sorted(columns, key=weight, reverse=True)
    has_words = best.content == "texts" or best.is_named(_TO_READ)
    return best, has_words and all(weight(best) > 3 * weight(rival) for rival in rivals)


def _subject_of(read: _Column, others: Sequence[_Column]) -> _Column | None:
    """Returns the column with each message's subject line, which is read with it."""
    for column in others:
        is_subject = column.is_named(_SUBJECT) and column.content in ("texts", "values")
        if is_subject and not contents.is_taken_from(column.cells, read.cells):
            return column
    return None


def _to_produce(
    read: _Column, others: Sequence[_Column], has_empty_column: bool
) -> tuple[list[_Column], bool]:
    """Returns the columns that follow from the one that is read, and whether that is clear."""
    fields = [column for column in others if contents.is_taken_from(column.cells, read.cells)]
    rest = [column for column in others if column not in fields]
    possible = [column for column in rest if column.content in ("labels", "values", "texts")]
    named = _named_as_wanted(possible)
    not_records = [column for column in possible if not column.is_named(_RECORD)]
    labels = [column for column in not_records if column.content == "labels"]
    chosen = named or [column for column in labels if contents.depends_on(column.cells, read.cells)]
    if fields or chosen:
        is_sure = len(read.cells) >= contents.ROWS_TO_COMPARE or labels == chosen
        is_clear = (is_sure or bool(named)) and len(chosen) <= 1
        return [column for column in others if column in (*fields, *chosen)], is_clear
    if has_empty_column and not labels:  # That one is yet to be filled.
        return [], not not_records
    # Nothing shows what is wanted, and people add their own column on the right.
    kinds = [column for column in labels if column.is_named(_KIND)]
    likely = kinds or labels or not_records or (possible if len(others) == 1 else [])
    return likely[-1:], len(possible) <= 1 or len(labels) == 1


def _named_as_wanted(columns: Sequence[_Column]) -> list[_Column]:
    """Returns the columns such as "Team", but not "Team ID" or one that is mostly unused."""
    named = [
        column
        for column in columns
        if column.is_named(_TO_PRODUCE) and not column.is_named(_ABOUT_A_LABEL)
    ]
    most = max((column.filled for column in named), default=0)
    return [column for column in named if column.filled > most / 2]
