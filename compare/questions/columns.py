"""Which row of a table is its header, and which column holds what."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from common.errors import UserError
from common.i18n import Message, joined, msg
from compare.questions import checks
from compare.questions.cases import HEADER_WITHIN, MAX_COLUMNS, Row
from compare.questions.choices import LETTERS

NONE = "none"
FLAGS = {
    "prompt": "--prompt-column",
    "expected": "--expected-column",
    "check": "--check-column",
    "system_prompt": "--system-column",
    "category": "--category-column",
    "sheet": "--sheet",
    "header": "--header-row",
}
# The second names of each count only where there is none of the first.
_NAMES = {
    "prompt": (
        "prompt question userprompt questiontext 问题 問題 题目 題目 提示词 提问 题干 问题内容",
        "q input query instruction problem user 输入 问 指令 提示",
    ),
    "expected": (
        "expected answer expectedanswer expectedoutput expectedresult expectedresponse "
        "correctanswer referenceanswer groundtruth "
        "答案 标准答案 参考答案 正确答案 预期答案 期望答案 预期 期望 预期输出 期望输出 预期结果",
        "a output target reference response completion ideal gold solution 回答 输出 答",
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
    "options": ("option choice 选项", ""),
    "aside": (
        "id no nr number index row note comment remark source author date difficulty "
        "序号 编号 题号 备注 说明 来源 作者 日期 难度",
        "",
    ),
}
_MEANINGS = {
    name: (field, rank)
    for field, ranks in _NAMES.items()
    for rank, names in enumerate(ranks)
    for name in names.split()
}
FIELDS = tuple(field for field in FLAGS if field in _NAMES)


class Ambiguous(UserError):
    """The command names the flag, while the page asks."""

    def __init__(self, cause: Message, remedy: Message) -> None:
        super().__init__(joined(cause, remedy))
        self.cause = cause


class WhichSheet(Ambiguous):
    def __init__(self, cause: Message, sheets: Sequence[str]) -> None:
        super().__init__(cause, msg("Name one with --sheet: {names}.", names=_listed(sheets)))
        self.sheets = sheets


class WhichColumns(Ambiguous):
    """`top` is the header, or else the first row."""

    def __init__(
        self, cause: Message, field: str, top: Row, has_header: bool, guess: Mapping[str, int]
    ) -> None:
        remedy = msg(
            "Name it with {flag}: by its header, by its number where there is no header, "
            "or as none. Row {row} has: {names}.",
            flag=FLAGS[field],
            row=top.number,
            names=_listed(top.cells),
        )
        super().__init__(cause, remedy)
        self.top, self.has_header, self.guess = top, has_header, dict(guess)


def title_of(field: str) -> Message:
    return {
        "prompt": msg("Question"),
        "expected": msg("Expected answer"),
        "check": msg("Check"),
        "system_prompt": msg("System prompt"),
        "category": msg("Category"),
    }[field]


def known_names(row: Row, columns: Mapping[str, str]) -> int:
    """How much it looks like a header."""
    cells = [cell for cell in row.cells if len(cell) < 200]
    asked = {_key(name) for field, name in columns.items() if field in FIELDS and not _place(name)}
    meant = [meaning for cell in cells if (meaning := _meaning(cell)) and meaning[0] in FIELDS]
    fields = {field for field, _ in meant}
    if len(fields) == 1 and not _is_telling(row, *min(meant, key=lambda meaning: meaning[1])):
        fields.clear()
    return len(fields) + 2 * len((asked - {NONE, ""}) & set(map(_key, cells)))


def _is_telling(row: Row, field: str, rank: int) -> bool:
    """Whether one known name makes a header. An answer of "A" or "system" does not."""
    if field == "prompt":
        return rank == 0 or row.number == 1
    return (field, rank) == ("expected", 0) and sum(map(bool, row.cells)) > 1


def standard_name(name: str) -> str:
    """One for all the spellings of a field."""
    field, rank = _meaning(name) or ("", 1)
    return field if field in FIELDS and rank == 0 else name


def find_header(rows: Sequence[Row], columns: Mapping[str, str]) -> Row | None:
    if (number := columns.get("header")) is not None:
        found = next((row for row in rows if str(row.number) == number.strip()), None)
        if not found and number.strip() not in ("0", NONE):
            raise UserError(msg("Row {row} is empty, so it is not the header.", row=number[:20]))
        return found
    best, most, below_data = None, 0, False
    for row in rows[:HEADER_WITHIN]:
        # Below what may be a question, one telling word is more likely to be a question too.
        if (count := known_names(row, columns)) > max(most, below_data):
            best, most = row, count
        below_data |= any(cell.rstrip().endswith(("?", "？")) for cell in row.cells)
    return best


def find_columns(
    header: Row | None, body: Sequence[Row], columns: Mapping[str, str]
) -> dict[str, int]:
    """The place of each field, and of options under their letters."""
    filled = {place for row in body for place, cell in enumerate(row.cells) if cell.strip()}
    names = header.cells if header else []
    # Any title above a header that was not recognised is narrower than that header.
    top = header or max(body[:HEADER_WITHIN], key=lambda row: min(2, sum(map(bool, row.cells))))
    top = Row(top.number, top.cells + [""] * (max(filled, default=0) + 1 - len(top.cells)))
    asked = {field: columns[field].strip() for field in FIELDS if field in columns}
    found = _lettered_options(names)
    for field, name in asked.items():
        if (place := _named(name, field, names, top)) is not None:
            found[field] = place
    free = {p: _meaning(name) for p, name in enumerate(names) if p not in found.values()}
    for place, meaning in free.items():
        if meaning == ("category", 1) and _holds_checks(body, place):  # Headed "type".
            free[place] = ("check", 1)
    doubled = []
    for field in (field for field in _NAMES if field not in (*asked, "aside")):
        first, second = ([p for p in free if free[p] == (field, rank)] for rank in (0, 1))
        if places := [p for p in first if p in filled] or first or second:
            found[field] = places[0]
            doubled += [field] if len(places) > 1 and field in FIELDS else []
    unknown = {p for p in filled - {*found.values()} if not free.get(p) and _is_named(names, p)}
    if not header and not asked and len(filled) == 1:
        return {"prompt": min(filled)}
    if "prompt" not in found:
        raise WhichColumns(
            msg("It is not clear which column has the questions."),
            "prompt",
            top,
            bool(header),
            found,
        )
    if doubled:
        cause = msg("More than one column could be “{field}”.", field=title_of(doubled[0]))
        raise WhichColumns(cause, doubled[0], top, bool(header), found)
    if unknown and "expected" not in (*found, *asked) and "prompt" not in asked:
        cause = msg("It is not clear whether a column has the expected answers.")
        raise WhichColumns(cause, "expected", top, bool(header), found | {"expected": min(unknown)})
    return found


def _is_named(names: Sequence[str], place: int) -> bool:
    """Left of the header's names there are only row numbers."""
    return any(map(_key, names[: place + 1]))


def _named(name: str, field: str, names: Sequence[str], top: Row) -> int | None:
    same = [place for place, cell in enumerate(names) if _key(cell) == _key(name) != ""]
    if len(same) == 1:
        return same[0]
    if name.casefold() in (NONE, ""):
        return None
    if not same and 0 < _place(name) <= len(top.cells):
        return _place(name) - 1
    raise WhichColumns(
        msg("“{name}” does not name one column.", name=name[:60]), field, top, bool(names), {}
    )


def _place(name: str) -> int:
    """Of a number or a spreadsheet's letter, from 1. Otherwise 0."""
    if re.fullmatch("[A-Za-z]", name):
        return ord(name.upper()) - ord("A") + 1
    return int(name) if re.fullmatch("[0-9]{1,3}", name) and int(name) <= MAX_COLUMNS else 0


def _lettered_options(names: Sequence[str]) -> dict[str, int]:
    keys = [re.sub("option|choice|选项", "", _key(name)).upper() for name in names]
    found = {letter: keys.index(letter) for letter in LETTERS if letter in keys}
    return found if {"A", "B"} <= found.keys() else {}


def _holds_checks(body: Sequence[Row], place: int) -> bool:
    cells = {cell for row in body for cell in row.cells[place : place + 1] if cell.strip()}
    return all(map(checks.standard_form, cells))


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=1024)
def _meaning(name: str) -> tuple[str, int] | None:
    """Also of `Questions`, `Answer (optional)` and `问题/Question`."""
    for key in map(_key, (name, re.split(r"[(（\[/\n]", name.strip())[0])):
        if meaning := _MEANINGS.get(key) or (len(key) > 3 and _MEANINGS.get(key.removesuffix("s"))):
            return meaning
    return None


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f'"{" ".join(name.split())[:30]}"' for name in list(names)[:12])
