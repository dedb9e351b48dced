"""An index of documents' passages, in SQLite's FTS5. It is held in memory, and never stored."""

import sqlite3
import threading
from collections import defaultdict
from collections.abc import Sequence

from assistants.passages.splitting import passages_of
from assistants.passages.terms import query_for, spaced
from assistants.tokens import dense_tokens
from files.documents import Attachment
from runs.passages import Passage

MOST_PASSAGES = 5
CANDIDATES = 200  # The best matches of each question in a conversation.
WEAKEST = 0.4  # As a share of the best score. A weaker match would only distract, and take time.
EARLIER_WEIGHT = 0.6  # Of each question in a conversation, against the one after it.
TAG_TOKENS = 16  # What the tags around a passage take in a request.


class Index:
    def __init__(self, documents: Sequence[Attachment]) -> None:
        self._passages = [passage for document in documents for passage in passages_of(document)]
        self._lock = threading.Lock()
        self._connection = sqlite3.connect(":memory:", check_same_thread=False)
        with self._connection:
            self._connection.execute(
                """CREATE VIRTUAL TABLE passages
                USING fts5(words, content='', tokenize='porter unicode61 remove_diacritics 2')"""
            )
            self._connection.executemany(
                "INSERT INTO passages (rowid, words) VALUES (?, ?)",
                ((number, spaced(passage.text)) for number, passage in enumerate(self._passages)),
            )

    def __del__(self) -> None:
        self._connection.close()

    def search(self, questions: Sequence[str], room: int) -> list[Passage]:
        """Returns the passages for a conversation's last question that fit, the best first."""
        ranked = sorted(self._scores(questions).items(), key=lambda scored: -scored[1])
        chosen: dict[str, Passage] = {}  # By their text, which a document may repeat.
        for number, score in ranked:
            if len(chosen) == MOST_PASSAGES or score < WEAKEST * ranked[0][1]:
                break
            passage = self._passages[number]
            tokens = TAG_TOKENS + dense_tokens(passage.file + passage.text)
            if tokens > room and not chosen:  # A part of the best is worth more than any other.
                return [passage._replace(text=passage.text[: len(passage.text) * room // tokens])]
            if tokens <= room and passage.text not in chosen:
                chosen[passage.text] = passage
                room -= tokens
        return list(chosen.values())

    def _scores(self, questions: Sequence[str]) -> dict[int, float]:
        """Adds up the questions' scores, each against its best, so that a short one counts too."""
        scores = defaultdict[int, float](float)
        for age, question in enumerate(reversed(questions)):
            matches = self._matches(question)
            for number, score in matches:
                scores[number] += EARLIER_WEIGHT**age * score / matches[0][1]
        return scores

    def _matches(self, question: str) -> list[tuple[int, float]]:
        """Returns the numbers of the best passages with their BM25 scores, which are negative."""
        query = query_for(question)
        if not query:
            return []
        with self._lock:
            return self._connection.execute(
                """SELECT rowid, bm25(passages) AS score FROM passages WHERE passages MATCH ?
                ORDER BY score, rowid LIMIT ?""",
                (query, CANDIDATES),
            ).fetchall()
