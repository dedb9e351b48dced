"""Long texts, each stored once however many rows hold it.

A row is stored with its long texts cut out. Its column `cuts` says where each was, and the table
`text_uses` says which texts it needs. Triggers delete a text with the last row that needs it.
"""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, reduce
from operator import getitem
from typing import Any, Literal, NamedTuple

from history.files import Damaged

SHORTEST_SHARED = 200  # In characters. Referring to a text takes about as many bytes.
# As `Attachment.ahead_of` puts a document into a prompt.
_DOCUMENT = re.compile(r"<document>\n(.*)\n</document>", re.DOTALL)

# The body that a server was sent holds each text with JSON's escapes.
Spelling = Literal["plain", "json", "ascii_json"]
_SPELLINGS: tuple[Spelling, ...] = ("plain", "json", "ascii_json")
ValuePath = Sequence[Any]  # A column's name, and then the keys that lead to a string in it.


class Cut(NamedTuple):
    """Where a long text was taken out of a string."""

    path: ValuePath
    offset: int  # In what is left of the string.
    text_id: int
    spelling: Spelling


def long_texts_in(value: Any, repeated: Sequence[str] = ()) -> set[str]:
    """Returns the parts of plain data's strings that are worth storing once.

    A string is split round an attached document and round each of the `repeated` texts, as those
    recur in other rows while what is around them differs.
    """
    found: set[str] = set()
    for _, string in _strings_in(value, SHORTEST_SHARED):
        parts = _DOCUMENT.split(string)
        for text in repeated:
            if len(text) >= SHORTEST_SHARED:
                parts = [piece for part in parts for piece in part.partition(text)]
        found.update(part.strip() for part in parts)
    return {text for text in found if len(text) >= SHORTEST_SHARED}


def cut_out(
    connection: sqlite3.Connection, row_id: str, values: Mapping[str, Any], texts: Iterable[str]
) -> tuple[dict[str, Any], str | None]:
    """Stores those of the texts that occur in a row's values, and notes that the row uses them.

    Returns the values without the texts, and the content of the row's column `cuts`.
    """
    longest_first = sorted(texts, key=lambda text: (-len(text), text))
    short_values = dict(values)
    text_ids: dict[str, int] = {}
    cuts: list[Cut] = []
    if longest_first:
        for path, string in _strings_in(dict(values), len(longest_first[-1])):
            rest = ""
            for piece in _split(string, longest_first):
                if isinstance(piece, str):
                    rest += piece
                    continue
                text, spelling = piece
                if text not in text_ids:
                    text_ids[text] = _store(connection, text)
                cuts.append(Cut(path, len(rest), text_ids[text], spelling))
            short_values = _with_string(short_values, path, rest)
    _note_uses(connection, row_id, list(text_ids.values()))
    return short_values, json.dumps(cuts, separators=(",", ":")) if cuts else None


def keep_by_hash(
    connection: sqlite3.Connection, row_id: str, hashes: Iterable[str], new: Mapping[str, str]
) -> None:
    """Notes that a row uses just these texts. `new` has, by hash, any that may not be stored."""
    text_ids = []
    for text_hash in hashes:
        query = "SELECT id FROM texts WHERE hash = ?"
        row = connection.execute(query, (bytes.fromhex(text_hash),)).fetchone()
        if row or text_hash in new:
            text_ids.append(row[0] if row else _store(connection, new[text_hash]))
    _note_uses(connection, row_id, text_ids)


def used_by(connection: sqlite3.Connection, row_id: str) -> dict[str, str]:
    """Returns the texts that a row uses, by their hashes."""
    query = "SELECT hash, content FROM texts JOIN text_uses ON text_id = id WHERE row_id = ?"
    return {row[0].hex(): row[1] for row in connection.execute(query, (row_id,))}


def hash_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def cuts_from(column: str | None) -> list[Cut]:
    """Parses a row's column `cuts`."""
    return [Cut(*cut) for cut in json.loads(column or "[]")]


class TextReader:
    """Reads each text once, so that all the rows which hold it share one copy in memory.

    Rows and their texts must be read in one transaction, as another process may delete both.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._texts: dict[int, str] = {}

    def load(self, cuts: Iterable[Cut]) -> None:
        """Reads the texts now, so that they can be restored after the connection has closed."""
        for cut in cuts:
            if cut.text_id in self._texts:
                continue
            query = "SELECT content FROM texts WHERE id = ?"
            row = self._connection.execute(query, (cut.text_id,)).fetchone()
            if row is None:
                raise Damaged("a long text is missing")
            self._texts[cut.text_id] = row[0]

    def restore(self, values: Mapping[str, Any], cuts: Sequence[Cut]) -> dict[str, Any]:
        """Returns the given columns' values with their long texts back in place."""
        wanted = [cut for cut in cuts if cut.path[0] in values]
        self.load(wanted)
        whole_values = dict(values)
        for cut in reversed(wanted):  # From the end, so that the other offsets still hold.
            string: Any = reduce(getitem, cut.path, whole_values)
            text = _spelt(self._texts[cut.text_id], cut.spelling)
            longer = string[: cut.offset] + text + string[cut.offset :]
            whole_values = _with_string(whole_values, cut.path, longer)
        return whole_values


def _strings_in(value: Any, shortest: int, path: ValuePath = ()) -> Iterator[tuple[ValuePath, str]]:
    """Yields each string in plain data that has at least that length, after its path."""
    if isinstance(value, str) and len(value) >= shortest:
        yield path, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _strings_in(item, shortest, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _strings_in(item, shortest, (*path, index))


def _with_string(value: Any, path: ValuePath, string: str) -> Any:
    """Returns a copy of plain data that has this string at that path."""
    if not path:
        return string
    changed = value.copy()
    changed[path[0]] = _with_string(value[path[0]], path[1:], string)
    return changed


def _spelt(text: str, spelling: Spelling) -> str:
    return text if spelling == "plain" else _escaped(text, spelling == "ascii_json")


@lru_cache(maxsize=4)  # Row after row holds the same document.
def _escaped(text: str, only_ascii: bool) -> str:
    return json.dumps(text, ensure_ascii=only_ascii)[1:-1]


def _split(string: str, texts: Sequence[str]) -> list[str | tuple[str, Spelling]]:
    """Returns the string as the texts that occur in it, and the strings between those."""
    pieces: list[str | tuple[str, Spelling]] = [string]
    for text in texts:
        for spelling in _SPELLINGS:
            unsplit, pieces = pieces, []
            for piece in unsplit:
                if not isinstance(piece, str) or len(piece) < len(text):
                    pieces.append(piece)
                    continue
                first, *others = piece.split(_spelt(text, spelling))
                pieces.append(first)
                for other in others:
                    pieces += [(text, spelling), other]
    return pieces


def _store(connection: sqlite3.Connection, text: str) -> int:
    """Returns the text's id, and stores the text if it is new."""
    text_hash = hashlib.sha256(text.encode()).digest()
    if not connection.in_transaction:
        connection.execute("BEGIN IMMEDIATE")  # Or the text might be deleted before it is used.
    row = connection.execute("SELECT id FROM texts WHERE hash = ?", (text_hash,)).fetchone()
    if row:
        return int(row[0])
    query = "INSERT INTO texts (hash, content) VALUES (?, ?)"
    text_id = connection.execute(query, (text_hash, text)).lastrowid
    assert text_id is not None
    return text_id


def _note_uses(connection: sqlite3.Connection, row_id: str, text_ids: list[int]) -> None:
    """Replaces the list of texts that a row uses."""
    uses = [(row_id, text_id) for text_id in text_ids]
    connection.executemany("INSERT OR IGNORE INTO text_uses VALUES (?, ?)", uses)
    connection.execute(
        """DELETE FROM text_uses WHERE row_id = ?
        AND text_id NOT IN (SELECT value FROM json_each(?))""",
        (row_id, json.dumps(text_ids)),
    )
