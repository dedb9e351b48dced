"""Looking up one row's passages."""

import threading
from dataclasses import dataclass
from functools import lru_cache

from assistants.passages.index import Index
from common.digests import digest
from files.attachments import fingerprint
from files.documents import Attachment
from runs.passages import Passage
from scoring.case import Case

EARLIER_QUESTIONS = 2  # That a follow-up is looked up with.

_indexing = threading.Lock()  # Rows are asked at once, and one index serves them all.


@dataclass(frozen=True)
class DocumentLookup:
    """A search that is yet to be made. A stored answer is found by its key, without an index."""

    documents: tuple[Attachment, ...]
    room: int
    questions: tuple[str, ...]

    @classmethod
    def of(cls, case: Case, documents: tuple[Attachment, ...], room: int) -> "DocumentLookup":
        earlier = [text for role, text in case.earlier_turns if role == "user"]
        return cls(documents, room, (*earlier[-EARLIER_QUESTIONS:], case.prompt))

    @property
    def key(self) -> str:
        return digest(fingerprint(self.documents), self.room, self.questions)

    def passages(self) -> list[Passage]:
        with _indexing:
            index = _index_of(self.documents)
        return index.search(self.questions, self.room)


@lru_cache(maxsize=4)
def _index_of(documents: tuple[Attachment, ...]) -> Index:
    return Index(documents)
