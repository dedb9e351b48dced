"""The names that people give their columns, and which row of a table holds them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

from common.errors import UserError
from files.questions.cases import HEADER_WITHIN, MAX_COLUMNS, Row
from scoring.options import LETTERS, options_in

NONE = "none"
FIELDS = ("prompt", "expected", "passage", "check", "system_prompt", "category")
# The second names of each count only where there is none of the first.
NAMES = {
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
    "aside": (
        "id idx no nr number index row note comment remark source author date difficulty "
        "序号 编号 题号 备注 说明 来源 作者 日期 难度",
        "",
    ),
}
EXPECTED_FIELD = re.compile(r"(?i)(?:expected[\s_:.-]+|(?:期望|预期)[\s_:：的]*)(?P<field>\w.*)")
_SHORT_NAME = re.compile(r"\s*(?:[^\W\d]{1,20}(?:[ -][^\W\d]{1,20})?\.?)?\s*")
_MEANINGS = {
    name: (field, rank)
    for field, ranks in NAMES.items()
    for rank, names in enumerate(ranks)
    for name in names.split()
}


_NUMBERING = re.compile(
    r"(?i)(?:q|question|prompt|problem|问题|题目)[\s_(-]*(?:#|№|no|nr|num|number|id|编号|序号)\W*"
)


def known_names(row: Row, columns: Mapping[str, str]) -> int:
    """How much it looks like a header."""
    cells = [cell for cell in row.cells if len(cell) < 200]
    asked = {
        key_of(name) for field, name in columns.items() if field in FIELDS and not place_of(name)
    }
    meant = [meaning for cell in cells if (meaning := meaning_of(cell)) and meaning[0] in FIELDS]
    fields = {field for field, _ in meant}
    if "prompt" in fields and any(EXPECTED_FIELD.fullmatch(cell.strip()) for cell in cells):
        fields.add("expected")
    if len(fields) == 1 and not _is_telling(row, *min(meant, key=lambda meaning: meaning[1])):
        fields.clear()
    return len(fields) + 2 * len((asked - {NONE, ""}) & set(map(key_of, cells)))


def _is_telling(row: Row, field: str, rank: int) -> bool:
    """Whether one known name makes a header. An answer of "A" or "system" does not."""
    if field == "prompt":
        return rank == 0 or row.number == 1
    return (field, rank) == ("expected", 0) and sum(map(bool, row.cells)) > 1


def standard_name(name: str) -> str:
    """One for all the spellings of a field."""
    field, rank = meaning_of(name) or ("", 1)
    return field if field in FIELDS and rank == 0 else name


def find_header(rows: Sequence[Row], columns: Mapping[str, str]) -> Row | None:
    if (number := columns.get("header")) is not None:
        found = next((row for row in rows if str(row.number) == number.strip()), None)
        if not found and number.strip() not in ("0", NONE):
            raise UserError("Row {row} is empty, so it is not the header.", row=number[:20])
        return found
    if is_multiple_choice(rows[:HEADER_WITHIN]):
        return None
    best, most, below_data = None, 0, False
    for row in rows[:HEADER_WITHIN]:
        # Below what may be a question, one telling word is more likely to be a question too.
        if (count := known_names(row, columns)) > max(most, below_data):
            best, most = row, count
        below_data |= any(cell.rstrip().endswith(("?", "？")) for cell in row.cells)
    is_picked = best is None and "prompt" in columns
    return rows[0] if is_picked and is_unknown_header(rows[:HEADER_WITHIN]) else best


def is_unknown_header(rows: Sequence[Row]) -> bool:
    """Whether the first row is a word or two over each column, and unlike the questions below."""
    if len(rows) < 2 or not all(map(_SHORT_NAME.fullmatch, rows[0].cells)):
        return False
    longest = [max(row.cells, key=len).strip() for row in rows]
    unlike = [text.endswith(("?", "？")) or len(text) > 2 * len(longest[0]) for text in longest[1:]]
    return 2 * sum(unlike) > len(unlike)


def is_multiple_choice(rows: Sequence[Row]) -> bool:
    """Whether each row is a question, three or more options and a letter, as in MMLU."""
    width = len(rows[0].cells) if rows else 0
    if not 5 <= width <= len(LETTERS) + 2 or meaning_of(rows[0].cells[0]):
        return False
    letters = set(LETTERS[: width - 2])
    shaped = all(len(row.cells) == width and row.cell(width - 1) in letters for row in rows)
    is_header = ("prompt", 0) in map(meaning_of, rows[0].cells)
    return shaped and not is_header and not all(any(map(options_in, row.cells)) for row in rows)


def place_of(name: str) -> int:
    """Of a number or a spreadsheet's letter, from 1. Otherwise 0."""
    if re.fullmatch("[A-Za-z]", name):
        return ord(name.upper()) - ord("A") + 1
    return int(name) if re.fullmatch("[0-9]{1,3}", name) and int(name) <= MAX_COLUMNS else 0


def key_of(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=1024)
def meaning_of(name: str) -> tuple[str, int] | None:
    """Also of `Questions`, `Answer (optional)` and `问题/Question`."""
    if _NUMBERING.fullmatch(name.strip()):
        return "aside", 0
    for key in map(key_of, (name, re.split(r"[(（\[/\n]", name.strip())[0])):
        if meaning := _MEANINGS.get(key) or (len(key) > 3 and _MEANINGS.get(key.removesuffix("s"))):
            return meaning
    return None
