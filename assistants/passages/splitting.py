"""From a document to its passages. None crosses a heading or the end of a page."""

import re
from collections.abc import Iterator
from itertools import groupby

from assistants.tokens import dense_tokens
from files.documents import Attachment
from runs.passages import Passage

# In tokens. Shorter paragraphs are joined, and a longer one is divided.
SHORTEST, LONGEST = 50, 220
LONGEST_HEADING = 20
MOST_HEADINGS = 3  # More short lines in a row than this are a list.

_BLANK_LINE = re.compile(r"\n\s*\n")
_MARKDOWN_HEADING = re.compile(r"#{1,6}\s")
_TABLE_RULE = re.compile(r"[|\s:-]+")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_ENDS_OF_PROSE = tuple(".,;!。，；！")  # A heading may be a question.
# Where a long text is divided, the best place first: after a sentence, a line, and a word.
_BREAKS = [re.compile(after) for after in (r"(?<=[.!?]\s|.[。！？])", r"(?<=\n)", r"(?<=[\s，、])")]


def passages_of(document: Attachment) -> Iterator[Passage]:
    """Yields all of its text, each part under its heading and a table's rows under their header."""
    splitter = _Splitter()
    for number, page in document.pages():
        for text in splitter.split(page):
            yield Passage(document.name, number, text)


class _Splitter:
    """Splits one page after another, as a section or a table may go on over several."""

    def __init__(self) -> None:
        self._heading = ""
        self._header: list[str] = []  # Of the last table, until prose follows it.

    def split(self, page: str) -> Iterator[str]:
        headings: list[str] = []  # Those that nothing has followed yet.
        prose = ""  # What is still too short to be a passage.
        may_continue_a_table = True
        for block in _blocks(page):
            if _is_heading(block):
                headings.append(block)
                if len(headings) > MOST_HEADINGS:
                    prose = f"{prose}\n{headings.pop(0)}"
            else:
                if prose and (headings or _is_table(block)):
                    yield from self._under_heading(_pieces(prose))
                    prose = ""
                self._heading, headings = "\n".join(headings) or self._heading, []
                if _is_table(block):
                    yield from self._under_heading(self._table(block, may_continue_a_table))
                else:
                    prose, self._header = f"{prose}\n\n{block}", []
                may_continue_a_table = False
            if dense_tokens(prose) >= SHORTEST:
                yield from self._under_heading(_pieces(prose))
                prose = ""
        yield from self._under_heading(_pieces("\n".join([prose, *headings])))
        self._heading = "\n".join(headings) or self._heading

    def _under_heading(self, texts: list[str]) -> Iterator[str]:
        return (f"{self._heading}\n{text.strip()}".strip() for text in texts if text.strip())

    def _table(self, block: str, may_continue: bool) -> list[str]:
        rows = block.split("\n")
        goes_on = may_continue and self._header and _width(self._header[-1]) == _width(rows[0])
        if not goes_on or rows[0] == self._header[0]:
            length = _header_length(rows)
            self._header, rows = rows[:length], rows[length:]
        header = "\n".join(self._header)
        if not rows or dense_tokens(header) > LONGEST:
            return _pieces(block)
        parts = [part for row in rows for part in _pieces(f"{row}\n")]
        return [f"{header}\n{some_rows}" for some_rows in _packed(parts, LONGEST // 2)]


def _blocks(page: str) -> Iterator[str]:
    """Yields the paragraphs, tables and Markdown headings, which need no blank line between."""

    def kind(line: str) -> str:
        return line if _MARKDOWN_HEADING.match(line) else "table" if _is_table(line) else "prose"

    for paragraph in _BLANK_LINE.split(page):
        for _, lines in groupby(paragraph.strip().split("\n"), kind):
            if block := "\n".join(lines).strip():
                yield block


def _is_table(block: str) -> bool:
    return block.startswith("|")


def _is_heading(block: str) -> bool:
    if "\n" in block or _is_table(block):
        return False
    if _MARKDOWN_HEADING.match(block):
        return dense_tokens(block) <= 2 * LONGEST_HEADING
    return dense_tokens(block) <= LONGEST_HEADING and not block.endswith(_ENDS_OF_PROSE)


def _width(row: str) -> int:
    return len(_CELL_BORDER.findall(row)) - 1


def _header_length(rows: list[str]) -> int:
    """Counts the first row, with any title above it and any Markdown rule below it."""
    length = 2 if len(rows) > 1 and _width(rows[0]) == 1 < _width(rows[1]) else 1
    has_a_rule = length < len(rows) and _TABLE_RULE.fullmatch(rows[length])
    return length + 1 if has_a_rule else length


def _pieces(text: str, level: int = 0) -> list[str]:
    """Divides a text at the best breaks that leave no piece too long."""
    if dense_tokens(text) <= LONGEST:
        return [text]
    if level == len(_BREAKS):
        return [text[start : start + LONGEST] for start in range(0, len(text), LONGEST)]
    parts = [piece for part in _BREAKS[level].split(text) for piece in _pieces(part, level + 1)]
    return list(_packed(parts, LONGEST))


def _packed(parts: list[str], most_tokens: int) -> Iterator[str]:
    """Joins neighbours for as long as they stay within that length."""
    joined, tokens = "", 0
    for part in parts:
        part_tokens = dense_tokens(part) + 1  # Or short words would be rounded down to nothing.
        if joined and tokens + part_tokens > most_tokens:
            yield joined
            joined, tokens = "", 0
        joined, tokens = joined + part, tokens + part_tokens
    yield joined
