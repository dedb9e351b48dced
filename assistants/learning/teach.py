"""Teaching a model from labelled rows: it reads them, learns, and tries itself on them."""

from base64 import b64decode
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from assistants.learning.estimate import learning_memory
from assistants.learning.folds import folds_of, text_key
from assistants.learning.lesson import Lesson
from assistants.learning.review import Review, shares_to_try
from assistants.learning.targets import Targets, targets_of
from backends.host import activity, machine
from backends.local.process import run_task
from backends.registry import Registry
from backends.taught.backend import TaughtBackend
from backends.taught.entries import taught_entry
from backends.taught.features import FeatureStore, key_for
from backends.taught.learned import Learned
from backends.variant import Variant
from catalog.schema import Entry
from common.errors import UserError
from common.i18n import msg
from common.jobs import Job, Progress
from common.units import size_text
from scoring.case import Case


def teach(entry: Entry, cases: Sequence[Case], sure: float, registry: Registry, job: Job) -> Lesson:
    """Teaches the entry's model to give each case's expected answer.

    `sure` is how right the unmarked answers must be. The rows that have been read are kept, so
    calling this again goes on from where a cancel came.
    """
    targets, variant = targets_of(cases), Variant.of(taught_entry(entry))
    backend = registry.fetch(variant, job)
    assert isinstance(backend, TaughtBackend) and backend.inspected
    memory = learning_memory(backend.inspected, targets)
    if memory > registry.capacity():
        raise _too_many_rows(memory)
    texts = [case.prompt for case in targets.cases]
    keys = [key_for(backend.weights_hash, targets.has_copied_fields, text) for text in texts]
    try:
        _read(
            dict(zip(keys, texts, strict=True)), targets.has_copied_fields, variant, registry, job
        )
        if not registry.make_room(memory, job):
            raise _too_many_rows(memory)
        result = _learn(targets, keys, variant.entry, job)
    finally:
        with suppress(UserError, OSError):  # It must not hide why teaching failed.
            FeatureStore.of(entry).trim()
    review = Review(targets, result["guesses"], result["resemblances"], sure)
    learned = Learned(
        backend.weights_hash, backend.revision, tuple(targets.outputs), review.marking
    )
    content = learned.packed(b64decode(result["numbers"]))
    return Lesson(content, review.answers(), review.findings())


def _too_many_rows(memory: int) -> UserError:
    return UserError(
        "Learning from these rows needs about {size} of memory, and that much is not free. "
        "Close other programs, use fewer rows, or pick a smaller model.",
        size=size_text(memory),
    )


def _read(
    texts: dict[str, str], with_words: bool, variant: Variant, registry: Registry, job: Job
) -> None:
    """Has the model read those of the texts, given by their keys, that have no features yet."""
    keys = sorted(FeatureStore.of(variant.entry).missing(texts))
    if not keys:
        return
    with registry.use(variant, job) as loaded, activity.working(job):
        assert isinstance(loaded.backend, TaughtBackend)
        step, done = msg("Reading the rows"), len(texts) - len(keys)
        job.report(step, done, len(texts))
        for count in loaded.backend.keep_features([texts[k] for k in keys], keys, with_words, job):
            job.report(step, done := done + count, len(texts))


def _learn(targets: Targets, keys: list[str], entry: Entry, job: Job) -> Any:
    hashes = [text_key(case.prompt) for case in targets.cases]
    group_of = {found: number for number, found in enumerate(dict.fromkeys(hashes))}
    placement = machine.placement(entry.engine)
    spec = {
        "features": str(FeatureStore.of(entry).file),
        "keys": keys,
        "texts": [case.prompt for case in targets.cases],
        "outputs": [asdict(output) for output in targets.outputs],
        "targets": targets.targets,
        "folds": folds_of(hashes),
        "groups": [group_of[found] for found in hashes],
        "shares": shares_to_try(len(keys)),
        "threads": placement.threads,
        "cpus": placement.cpus,
    }
    with activity.sharing(job), activity.working(job):
        return run_task("backends.taught.worker.learning", spec, {}, job, Progress(msg("Learning")))
