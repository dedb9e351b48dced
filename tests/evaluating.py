"""Evaluations of scripted models, whose answers and speeds are known."""

from access.roles import User
from backends.events import Chunk, Done, Started
from backends.variant import Variant
from common import clock
from compare.evaluation.run import EvaluationRun
from compare.evaluation.spec import EvaluationSpec
from compare.questions.sets import QuestionSet
from compare.verdict.needs import ANSWER_TOKENS, Needs
from compare.verdict.verdict import Verdict
from scoring.case import Case
from tests.speed import made_round, made_run


def numbered(count, **more):
    """Returns the questions q0, q1 and so on, each of which expects "right"."""
    return tuple(Case(f"q{number}", "right", "contains", **more) for number in range(count))


def reply_with(scripted, say, ending="stop"):
    """Makes the backend answer with `say(model, prompt)`, which may also raise."""

    def script(self, request, job):
        yield Started(clock.now(), 5, request.generation.max_new_tokens)
        yield Chunk(clock.now(), 2, say(self.entry.id, request.messages[-1]["content"]))
        yield Done(ending)

    scripted.script = script


def knowing(scripted, **known):
    """Makes each model get that many of the first questions right."""

    def say(model, prompt):
        return "right" if prompt in (f"q{number}" for number in range(known[model])) else "wrong"

    reply_with(scripted, say)


def spec_for(workspace, cases, models="a", needs=None, judge=None, seed=0):
    catalog = workspace.catalog()
    entries, judge = tuple(map(catalog.entry, models)), judge and catalog.entry(judge)
    return EvaluationSpec(QuestionSet("set", tuple(cases)), entries, needs or Needs(), judge, seed)


def begin(workspace, spec, since=(), owner="local"):
    """Starts the spec's run in the background, and returns it."""
    evaluations = workspace.seen_by(User(owner)).evaluations
    since = None if since is None else dict(since)
    draft = evaluations.evaluation_for(spec, owner, since)
    return workspace.runner.start(EvaluationRun(evaluations, spec, draft))


def verdict_on(workspace, evaluation, needs, linked_only=True):
    store = workspace.evaluations.store
    return Verdict.of(store.evidence(evaluation, linked_only), needs, store)


def evaluate(workspace, *args, since=(), **options):
    """Runs an evaluation to its end, and returns its verdict. The arguments are `spec_for`'s."""
    spec = spec_for(workspace, *args, **options)
    run = begin(workspace, spec, since)
    assert run.job.wait(600) and run.job.error is None
    return verdict_on(workspace, run.result, spec.needs)


def store_speed(workspace, model, waits=(1, 1, 1), paces=(10, 10, 10), users=1, mb=700, busy=False):
    """Stores a speed test of the model, with a round for each wait and pace."""
    pairs = zip(waits, paces, strict=True)
    rounds = [made_round(model, (64, ANSWER_TOKENS, users), *pair) for pair in pairs]
    for round_ in rounds:
        round_.disturbed = busy
        for record in round_.records:
            record.peak_rss_mb = mb
    run = made_run(rounds)
    run.models[model].speed_key = Variant.of(workspace.catalog().entry(model)).speed_key()
    workspace.speed_tests.store.save(run)
