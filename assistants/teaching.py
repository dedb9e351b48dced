"""Teaching a saved assistant again from changed rows, scored as an evaluation would score it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from assistants.assistant import Assistant
from assistants.held_out import Split
from assistants.learning.teach import teach
from assistants.other_fields import examples_in
from assistants.saved import SavedAssistant
from assistants.unmarked_rows import USUALLY_SURE, UnmarkedRows, passes_as_taught
from backends.registry import Registry
from backends.variant import Variant
from common.i18n import msg
from common.jobs import Job
from history.learned import LearnedStore
from runs.bulk import answer_in_groups
from runs.other_fields import with_other_fields
from scoring.case import Case
from scoring.checks import score


@dataclass(frozen=True)
class Relearned:
    assistant: Assistant
    replies: dict[int, str]  # By a scored row's index, from a model that did not learn from it.
    unmarked: UnmarkedRows


def learn_again(
    saved: SavedAssistant,
    rows: Sequence[Case],
    registry: Registry,
    store: LearnedStore,
    used_by: str,
    job: Job,
) -> Relearned:
    """Teaches it these rows in place of its own, and stores what it learned for `used_by`."""
    entry = saved.assistant.entry
    split = Split.of(rows, examples_in([entry.for_other_fields]))
    sure = saved.score.unmarked.sure if saved.score.unmarked else USUALLY_SURE
    lesson = teach(entry, split.to_learn, sure, registry, job)
    entry = entry.with_values({"learned": store.add(lesson.content, used_by)})
    texts = [case.prompt for case in split.to_score]
    if split.is_cross_validated:
        by_index = dict(zip(split.learned, lesson.answers, strict=True))
        given = [by_index[index] for index in split.scored]
        if other := entry.other_fields_entry:
            given = with_other_fields(registry, other, texts, given, job)
        answers = [(answer.text, answer.check_this) for answer in given]
    else:
        answers = []
        for records in answer_in_groups(registry, Variant.of(entry), texts, job):
            answers += [(record.text, record.check_this or record.error) for record in records]
            job.report(msg("Scoring the held-out rows"), len(answers), len(texts))
    replies = {index: text for index, (text, _) in zip(split.scored, answers, strict=True)}
    scores = (
        score(case, text, False)
        for case, (text, check_this) in zip(split.to_score, answers, strict=True)
        if not check_this
    )
    are_right = [passes_as_taught(found, lesson.findings.untaught_fields) for found in scores]
    unmarked = UnmarkedRows.of(lesson.findings, split, are_right)
    return Relearned(replace(saved.assistant, entry=entry), replies, unmarked)
