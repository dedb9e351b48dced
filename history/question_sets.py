"""Stored sets of questions. A change makes a new version, and the old ones stay."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    prompt: str
    expected: str | None = None
    check: str | None = None  # None for an open question, which no check scores.
    system_prompt: str | None = None
    category: str | None = None


@dataclass(frozen=True)
class QuestionSet:
    name: str
    cases: tuple[Case, ...]
    version: int = 0  # 0 for one that is not stored, such as a file's.
