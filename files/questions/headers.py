"""The names that people give their columns, and which row of a table holds them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from common.errors import UserError
from files.questions.cases import HEADER_WITHIN, MAX_COLUMNS, Row
from scoring.options import LETTERS, options_in

NONE = "none"  # As a flag's value, this says that there is no such column or row.
BY_NUMBER = "$"  # As a flag's value, "$2" is the second column, even if another is headed "2".
# The fields whose columns the user can name.
FIELDS = ("prompt", "expected", "passage", "check", "system_prompt", "category")

# A name's rank. A fallback name counts only where no column has a usual one.
USUAL, FALLBACK = 0, 1
# Each field's usual names, and then its fallback names, as `key_of` gives them.
NAMES_BY_FIELD = {
    "prompt": (
        "prompt question userprompt questiontext 问题 問題 题目 題目 提示词 提问 题干 问题内容",
        "q input query instruction problem user message conversation stem 输入 问 指令 提示",
    ),
    "expected": (
        "expected answer expectedanswer expectedoutput expectedresult expectedresponse "
        "correctanswer referenceanswer groundtruth standardanswer answerkey "
        "acceptedanswer acceptableanswer "
        "答案 标准答案 参考答案 正确答案 预期答案 期望答案 预期 期望 预期输出 期望输出 预期结果",
        "a output target reference response completion ideal gold solution label correct "
        "bestanswer finalanswer possibleanswer answerindex answeridx correctoption 回答 输出 答",
    ),
    "passage": (
        "context passage paragraph article story document 上下文 材料 阅读材料 文章 段落 原文",
        "body background 背景",
    ),
    "check": (
        "check checktype checker 检查 检查方式 检查方法 评分方式 判分方式 匹配方式 校验 校验方式",
        "scoring scorer grader match matchtype 判定方式",
    ),
    "system_prompt": ("system systemprompt systemmessage 系统提示词 系统提示 系统", ""),
    "category": (
        "category categorie 类别 類別 分类",
        "topic subject tag group type 类型 主题 题型",
    ),
    "tolerance": ("tolerance 容差 误差 允许误差", ""),
    "options": ("option choice answerchoice ending 选项", ""),
    "earlier_turns": ("earlierturns", ""),
    # Columns that are known to be of no use to a case.
    "aside": (
        "id idx no nr number index row note comment remark source author date difficulty "
        "序号 编号 题号 备注 说明 来源 作者 日期 难度",
        "",
    ),
}
# The header of one field of an expected object, such as "expected order" or 期望的类别.
EXPECTED_FIELD = re.compile(r"(?i)(?:expected[\s_:.-]+|(?:期望|预期)[\s_:：的]*)(?P<field>\w.*)")

# A header such as "Question #" or "Q no.", whose column has numbers and no questions.
_QUESTION_NUMBER = re.compile(
    r"(?i)(?:q|question|prompt|problem|问题|题目)[\s_(-]*(?:#|№|no|nr|num|number|id|编号|序号)\W*"
)
# What begins a remark or a translation, as in "Answer (optional)" or "问题/Question".
_REMARK_START = re.compile(r"[(（\[/\n]")
# Up to two words, with no digits.
_SHORT_NAME = re.compile(r"\s*(?:[^\W\d]{1,20}(?:[ -][^\W\d]{1,20})?\.?)?\s*")
_QUESTION_MARKS = ("?", "？")
_TOO_LONG_FOR_A_NAME = 200  # Characters.


class ColumnMeaning(NamedTuple):
    """The field that a column's name stands for, and how surely."""

    field: str
    rank: int  # USUAL or FALLBACK.


_MEANING_BY_KEY = {
    key: ColumnMeaning(field, rank)
    for field, names_by_rank in NAMES_BY_FIELD.items()
    for rank, names in enumerate(names_by_rank)
    for key in names.split()
}


def key_of(name: str) -> str:
    """Returns the form in which names are compared: `Expected_Answer` is "expectedanswer"."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=1024)
def meaning_of(name: str) -> ColumnMeaning | None:
    """Returns what a column's name means, even in the plural or with a remark after it."""
    if _QUESTION_NUMBER.fullmatch(name.strip()):
        return ColumnMeaning("aside", USUAL)
    without_remark = _REMARK_START.split(name.strip())[0]
    for key in (key_of(name), key_of(without_remark)):
        if key in _MEANING_BY_KEY:
            return _MEANING_BY_KEY[key]
        singular = key.removesuffix("s")
        if len(key) > 3 and singular in _MEANING_BY_KEY:  # "as" is no plural of "a".
            return _MEANING_BY_KEY[singular]
    return None


def field_of(name: str) -> str | None:
    """Returns the field that a column's name stands for, or None if the name is not known."""
    meaning = meaning_of(name)
    return meaning.field if meaning else None


def standard_name(name: str) -> str:
    """Returns the field for any of its usual names, and any other name as it is."""
    meaning = meaning_of(name)
    if meaning and meaning.field in FIELDS and meaning.rank == USUAL:
        return meaning.field
    return name


def column_number(name: str) -> int | None:
    """Returns the number, from 1, of the column that is called `2` or `B`, or else None."""
    if re.fullmatch("[A-Za-z]", name):
        return ord(name.upper()) - ord("A") + 1
    name = name.removeprefix(BY_NUMBER)
    if re.fullmatch("[0-9]{1,3}", name) and 1 <= int(name) <= MAX_COLUMNS:
        return int(name)
    return None


def find_header(rows: Sequence[Row], flags: Mapping[str, str]) -> Row | None:
    """Returns the row that the user has named as the header, or else the likeliest, if any."""
    if "header" in flags:
        return _row_numbered(flags["header"], rows)
    first_rows = rows[:HEADER_WITHIN]
    if is_multiple_choice(first_rows):
        return None
    header, score_to_beat = None, 0
    for row in first_rows:
        score = header_score(row, flags)
        if score > score_to_beat:
            header, score_to_beat = row, score
        # Below what may be a question, a row with one known word is likely a question too.
        if any(cell.rstrip().endswith(_QUESTION_MARKS) for cell in row.cells):
            score_to_beat = max(score_to_beat, 1)
    if header is None and "prompt" in flags and starts_with_unknown_header(first_rows):
        return rows[0]
    return header


def rows_below(header: Row | None, rows: Sequence[Row]) -> Sequence[Row]:
    """Returns a table's body. Where files were joined their header comes again, and is left out."""
    body = rows[rows.index(header) + 1 :] if header else rows
    if header and len(header.cells) > 1:
        return [row for row in body if row.cells != header.cells]
    return body


def _row_numbered(number: str, rows: Sequence[Row]) -> Row | None:
    """Returns the row with that number, or None where the user says that there is no header."""
    for row in rows:
        if str(row.number) == number.strip():
            return row
    if number.strip() in ("0", NONE):
        return None
    raise UserError("Row {row} is empty, so it is not the header.", row=number[:20])


def header_score(row: Row, flags: Mapping[str, str]) -> int:
    """Returns how much a row looks like a header.

    It gets 1 for each field that it names, and 2 for each name that the user has given.
    """
    cells = [cell for cell in row.cells if len(cell) < _TOO_LONG_FOR_A_NAME]
    meanings = [
        meaning for meaning in map(meaning_of, cells) if meaning and meaning.field in FIELDS
    ]
    fields = {meaning.field for meaning in meanings}
    if "prompt" in fields and any(EXPECTED_FIELD.fullmatch(cell.strip()) for cell in cells):
        fields.add("expected")
    if len(fields) == 1:
        surest = min(meanings, key=lambda meaning: meaning.rank)
        if not _is_enough_for_a_header(surest, row):
            fields.clear()
    given_names = {
        key_of(name)
        for field, name in flags.items()
        if field in FIELDS and column_number(name) is None
    }
    given_names_in_row = (given_names - {NONE, ""}) & set(map(key_of, cells))
    return len(fields) + 2 * len(given_names_in_row)


def _is_enough_for_a_header(meaning: ColumnMeaning, row: Row) -> bool:
    """Returns whether one known name makes its row a header. An answer "A" or "system" does not."""
    if meaning.field == "prompt":
        has_other_names = any(
            field_of(cell[:_TOO_LONG_FOR_A_NAME]) == "aside" for cell in row.cells
        )
        return meaning.rank == USUAL or row.number == 1 or has_other_names
    return meaning == ("expected", USUAL) and row.has_several_cells


def starts_with_unknown_header(rows: Sequence[Row]) -> bool:
    """Returns whether the first row has a word or two in each cell, unlike most rows below it."""
    if len(rows) < 2 or not all(_SHORT_NAME.fullmatch(cell) for cell in rows[0].cells):
        return False
    longest_name, *longest_cells = (max(row.cells, key=len).strip() for row in rows)
    unlike_names = [
        cell
        for cell in longest_cells
        if cell.endswith(_QUESTION_MARKS) or len(cell) > 2 * len(longest_name)
    ]
    return len(unlike_names) > len(longest_cells) / 2


def is_multiple_choice(rows: Sequence[Row]) -> bool:
    """Returns whether each row is a question, three or more options and a letter, as in MMLU."""
    if not rows:
        return False
    first_cells = rows[0].cells
    width = len(first_cells)
    option_count = width - 2
    if not 3 <= option_count <= len(LETTERS):
        return False
    names_the_question = any(meaning_of(cell) == ("prompt", USUAL) for cell in first_cells)
    if names_the_question or meaning_of(first_cells[0]):
        return False  # The first row is a header.
    letters = set(LETTERS[:option_count])
    if not all(len(row.cells) == width and row.cell(width - 1) in letters for row in rows):
        return False
    # Where every question lists its own options, the other columns hold something else.
    return not all(any(options_in(cell) for cell in row.cells) for row in rows)
