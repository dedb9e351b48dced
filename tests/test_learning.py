"""Teaching a real, tiny model, and its answers afterwards."""

import json
import random
import shutil
from contextlib import closing

import numpy as np
import pytest

from assistants.learning.estimate import estimate
from assistants.learning.lesson import FINDINGS_JSON
from assistants.learning.teach import teach
from backends.registry import Registry
from backends.taught import backend, features
from backends.taught.answers import EMPTY, UNFAMILIAR
from backends.taught.entries import cannot_be_taught, taught_entry
from backends.taught.features import FeatureStore
from backends.taught.learned import Output
from backends.taught.worker import classifier, tagger
from backends.variant import Variant
from catalog.schema import Entry
from common.errors import UserError
from common.jobs import Cancelled, Job
from history.database import Database, history_file
from history.learned import LearnedStore
from manage.models.space import stored_for
from runs.replies import answer, new_record
from runs.taught_replies import answer_many
from scoring.case import Case
from scoring.checks import passes
from tests.checkpoints import entry
from tests.hub_server import MODEL, UNNEEDED
from tests.tiny_encoders import WINDOW, write_encoder
from weights.pooling import Pooling

pytestmark = pytest.mark.slow

TOPICS = {
    "billing": ["invoice", "refund", "charge", "price"],
    "delivery": ["parcel", "courier", "late", "address"],
    "account": ["password", "login", "email", "locked"],
}
FILLERS = ["my", "the", "please", "help", "with", "about", "again", "today", "is", "why"]
CITIES = ["北京", "上海", "广州", "深圳", "Oslo", "San Jose"]


def messages(count, seed=0, most_topics=1):
    draw, cases = random.Random(seed), []
    for _ in range(count):
        topics = sorted(draw.sample(list(TOPICS), draw.randint(1, most_topics)))
        words = [word for topic in topics for word in draw.sample(TOPICS[topic], 3)]
        words += draw.sample(FILLERS, 3)
        draw.shuffle(words)
        cases.append(Case(" ".join(words), ", ".join(topics), "label", labels=tuple(TOPICS)))
    return cases


def orders(count, seed=0):
    draw, cases = random.Random(seed), []
    for number in range(count):
        order, topic = draw.randrange(10_000, 99_999), draw.choice(list(TOPICS))
        city = draw.choice(CITIES) if number % 4 else None
        parts = [f"订单号是{order}", f"{draw.randrange(99)} " + " ".join(TOPICS[topic] * 2)]
        parts += [f"请寄到{city}给我"] if city else []
        draw.shuffle(parts)
        fields = {"order": order, "to": {"city": city}, "team": topic, "gist": f"x{number}y"}
        cases.append(Case("，".join(parts), json.dumps(fields), "fields"))
    return cases


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    words = [*FILLERS, *(word for words in TOPICS.values() for word in words)]
    return entry(write_encoder(tmp_path_factory.mktemp("encoder"), words), "transformers")


@pytest.fixture(scope="module")
def engines():
    with closing(Registry()) as registry:
        yield registry


@pytest.fixture(scope="module")
def sorter(encoder, engines):
    return teach(encoder, messages(150), 0.95, engines, Job())


def ask(registry, model, lesson, texts):
    registry.read_learned = {lesson.learned: lesson.content}.get
    taught = taught_entry(model, lesson.learned)
    with registry.use(taught, Job()) as loaded:
        return answer_many(loaded, taught, texts, Job())


def outcome(record):
    return record.text, record.check_this, record.second_guess


def share_right(cases, answers):
    return np.mean([passes(case, one.text) for case, one in zip(cases, answers, strict=True)])


def test_it_sorts_new_rows_and_marks_those_unlike_any_it_knows(encoder, engines, sorter):
    new = messages(60, seed=1)
    others = ["zq 8841 xk", " ", "x" * 100_001, "half a character \ud83d"]
    *records, strange, empty, too_long, broken = ask(
        engines, encoder, sorter, [*(case.prompt for case in new), *others]
    )
    assert share_right(new, records) > 0.95
    assert sum(not record.check_this for record in records) > 45
    assert all(record.second_guess in TOPICS.keys() - {record.text} for record in records)
    assert (strange.check_this, empty.check_this) == (UNFAMILIAR, EMPTY)
    assert "Shorten it" in str(too_long.error) and broken.text in TOPICS
    findings = sorter.findings
    assert findings.promise.unmarked == sum(not one.check_this for one in sorter.answers) > 120
    assert [rows for rows, _ in findings.curve] == [15, 30, 60, 120]
    assert findings.curve[-1][1] == share_right(messages(150), sorter.answers)
    assert FINDINGS_JSON.validate_json(FINDINGS_JSON.dump_json(findings)) == findings


def test_answers_are_the_same_alone_in_a_batch_and_after_a_restart(encoder, engines, sorter):
    texts = [case.prompt for case in messages(20, seed=2, most_topics=3)]
    together = ask(engines, encoder, sorter, texts)
    store = LearnedStore(Database(history_file()))
    taught = taught_entry(encoder, store.add(sorter.content, "an evaluation"))
    with closing(Registry()) as restarted:
        restarted.read_learned = store.content
        loaded = restarted.load(Entry.model_validate(taught.to_json()), Job())
        for text, expected in zip(texts, together, strict=True):
            record = new_record(taught, text)
            turns = [{"role": "system", "content": "refund"}, {"role": "user", "content": text}]
            answer(loaded, taught, turns, record, Job())
            assert outcome(record) == outcome(expected) and record.finish_reason == "stop"
            assert record.confidence == pytest.approx(expected.confidence, abs=0.0011)


def test_what_was_learned_goes_with_its_last_use():
    database = Database(history_file())
    store = LearnedStore(database)
    learned = store.add(b"numbers", "first")
    store.use(learned, "second")
    for user, left in (("first", b"numbers"), ("second", None)):
        with database.transaction() as connection:
            connection.execute("DELETE FROM learned_uses WHERE used_by = ?", (user,))
        assert store.content(learned) == left


def test_shuffled_labels_score_by_chance_and_get_no_promise(encoder, engines):
    answers = [case.expected for case in messages(150)]
    random.Random(0).shuffle(answers)
    cases = [
        Case(c.prompt, label, "label") for c, label in zip(messages(150), answers, strict=True)
    ]
    lesson = teach(encoder, cases * 2, 0.95, engines, Job())  # Duplicates must not give it away.
    findings = lesson.findings
    assert findings.curve[-1][1] < 0.47 and findings.promise is None
    assert all(one.check_this and one.confidence < 0.7 for one in lesson.answers)
    assert not findings.suspect_rows
    assert FINDINGS_JSON.validate_json(FINDINGS_JSON.dump_json(findings)) == findings


def test_duplicates_and_the_rows_order_change_nothing(encoder, engines, sorter, started):
    shouted = [Case(f"{case.prompt.upper()}!", case.expected, "label") for case in messages(150)]
    again = teach(encoder, messages(150)[::-1] + shouted, 0.95, engines, Job())
    assert (again.learned, again.findings) == (sorter.learned, sorter.findings)
    assert again.answers[150:] == sorter.answers
    assert started == ["taught learning"]


def test_it_names_wrong_labels_and_rare_ones(encoder, engines):
    cases = messages(150)
    right = cases[7].expected
    cases[7] = Case(cases[7].prompt, min(TOPICS.keys() - {right}), "label")
    cases.append(Case("zq xk", "other", "label"))
    findings = teach(encoder, cases, 0.95, engines, Job()).findings
    assert findings.suspect_rows == ((7, right),)
    assert findings.rare_labels == (("", "other", 1),)


def test_a_cell_may_hold_several_labels(encoder, engines):
    lesson = teach(encoder, messages(200, most_topics=2), 0.9, engines, Job())
    new = messages(40, seed=1, most_topics=2)
    records = ask(engines, encoder, lesson, [case.prompt for case in new])
    assert share_right(new, records) > 0.9 and any(", " in record.text for record in records)


@pytest.mark.parametrize("labels", [1, 2, 5])
@pytest.mark.parametrize("may_be_empty", [False, True])
def test_labels_that_never_vary_are_given_as_they_were(labels, may_be_empty):
    output = Output(("tags",), "labels", tuple("abcde"[:labels]), may_be_empty=may_be_empty)
    vectors, words = np.eye(4, dtype=np.float32), [classifier.hashed_words("")] * 4
    numbers = classifier.fit(vectors, words, [[0]] * 4, output)
    guess = classifier.guess(vectors, words, numbers, output)[0]
    assert guess.best == [0] != guess.second and guess.probability == pytest.approx(1)


def test_a_value_is_found_anywhere_in_a_text_and_never_invented(encoder, engines):
    lesson = teach(encoder, orders(80), 0.9, engines, Job())
    assert lesson.findings.untaught_fields == ("gist",)
    new = orders(30, seed=1)
    long = "please help, " * WINDOW + "订单号是55512"
    texts = [*(case.prompt for case in new), long, "", "？", "nothing of the kind"]
    found = [json.loads(record.text) for record in ask(engines, encoder, lesson, texts)]
    wanted = [json.loads(case.expected) for case in new]
    assert sum(one.items() <= row.items() for one, row in zip(found, wanted, strict=False)) >= 28
    assert found[len(new)]["order"] == 55512
    for text, one in zip(texts, found, strict=True):
        assert str(one["order"] or "") in text and (one["to"]["city"] or "") in text


def test_the_taggers_chances_are_those_of_every_run_taken_one_by_one():
    first, last = np.random.default_rng(0).normal(0, 3, (2, 1, 6, 1))
    runs = np.triu(np.exp(first[0] + last[0].T))
    chances, total = tagger.Scores(first, last, np.zeros((1, 1))).chances()
    assert np.exp(total[0, 0]) == pytest.approx(runs.sum() + 1)
    assert chances.first.ravel() == pytest.approx(runs.sum(axis=1) / (runs.sum() + 1))
    assert chances.last.ravel() == pytest.approx(runs.sum(axis=0) / (runs.sum() + 1))


def test_the_end_of_a_long_text_counts(encoder, engines, sorter):
    start = " ".join(FILLERS * WINDOW)
    texts = [f"{start} {' '.join(words * WINDOW * 3)}" for words in TOPICS.values()]
    assert [record.text for record in ask(engines, encoder, sorter, texts)] == list(TOPICS)


def test_a_cancelled_run_goes_on_from_the_rows_that_it_read(encoder, engines, monkeypatch):
    class Stopping(Job):
        def report(self, step, done=0, total=0):
            if str(step) == "Reading the rows":
                counts.append(done)
            if len(counts) == 3:
                self.cancel()

    monkeypatch.setattr(backend, "MOST_IN_A_STEP", 10)
    cases, counts = messages(40, seed=3), []
    with pytest.raises(Cancelled):
        teach(encoder, cases, 0.95, engines, Stopping())
    assert counts == [0, 10, 20]
    counts.append("resumed")
    assert len(teach(encoder, cases, 0.95, engines, Stopping()).answers) == 40
    assert counts[4] >= 20 and counts[-1] == 40


def test_kept_features_are_private_bounded_and_listed_for_deleting(tmp_path, monkeypatch):
    model = entry(write_encoder(tmp_path), "transformers")
    store = FeatureStore.of(model)
    store.add(["old", "new"], [b"x" * 600, b"y" * 600])
    assert store.missing(["new", "other"]) == {"other"}
    assert store.file.stat().st_mode & 0o077 == 0
    monkeypatch.setattr(features, "MOST_KEPT", 1000)
    store.trim()
    assert store.missing(["old", "new"]) == {"old"}
    assert [stored.files for stored in stored_for(model)] == [(store.file,)]
    store.file.write_bytes(b"damaged" * 1000)
    assert store.missing(["new"]) == {"new"}


def test_features_go_with_their_text_or_after_long_disuse(tmp_path, monkeypatch):
    monkeypatch.setattr(features, "cache_folder", lambda: tmp_path)
    sources = ({"backend": "transformers", "source": {"huggingface": f"a/{one}"}} for one in "bc")
    stores = [FeatureStore.of(Entry.model_validate(values)) for values in sources]
    secret = {features.key_for(weights, words, "secret") for weights in "ab" for words in (0, 1)}
    keys = [*secret, features.key_for("a", False, "another row")]
    for store in stores:
        store.add(keys, [b"numbers"] * 5)
    features.delete_for(["secret"])
    features.delete_unused()
    assert [store.missing(keys) for store in stores] == [secret, secret]
    monkeypatch.setattr(features, "KEPT_FOR_S", -3600)
    features.delete_unused()
    assert [store.missing(keys) for store in stores] == [set(keys)] * 2


def test_other_weights_or_a_damaged_lesson_give_no_answer(encoder, engines, sorter, tmp_path):
    other = entry(write_encoder(tmp_path, seed=1), "transformers")
    with pytest.raises(UserError, match="taught on other weights"):
        ask(engines, other, sorter, ["refund"])
    engines.read_learned = lambda _: sorter.content[:-1]
    with engines.use(taught := taught_entry(encoder, "0" * 64), Job()) as loaded:  # noqa: SIM117
        with pytest.raises(UserError, match="missing or damaged"):
            answer_many(loaded, taught, ["refund"], Job())


def test_a_chat_model_is_taught_whatever_its_backend(models, engines):
    model = entry(models.tiny, "llamacpp", engine={"precision": "q4_0", "device": "cuda"})
    lesson = teach(model, orders(60), 0.9, engines, Job())
    new = orders(20, seed=1)
    records = ask(engines, model, lesson, [case.prompt for case in new])
    found = [json.loads(record.text)["order"] for record in records]
    assert found == [json.loads(case.expected)["order"] for case in new]
    assert outcome(ask(engines, model, lesson, [new[0].prompt])[0]) == outcome(records[0])
    assert (records[0].backend, records[0].precision) == ("transformers", "float32")


def test_lessons_share_an_engine_and_no_answers(encoder):
    first, second = (Variant.of(taught_entry(encoder, learned)) for learned in "ab")
    assert first.load_key == second.load_key != Variant.of(encoder).load_key
    assert first.answer_key() != second.answer_key()


def test_teaching_keeps_within_the_memory_budget(encoder):
    with closing(Registry(budget=10**6)) as registry, pytest.raises(UserError, match="memory"):
        teach(encoder, messages(20), 0.95, registry, Job())


def test_the_estimate_grows_with_the_rows(encoder, engines):
    preview = engines.preview(taught_entry(encoder), Job())
    few, many = (estimate(preview, messages(count)) for count in (20, 400))
    assert few.seconds < many.seconds and preview.footprint.peak_memory < few.memory < many.memory


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"backend": "openai", "url": "http://127.0.0.1:1/v1"}, "on a server"),
        ({"backend": "llamacpp", "source": {"path": "model.gguf"}}, "safetensors"),
    ],
)
def test_a_model_without_its_own_weights_cannot_be_taught(values, reason):
    assert reason in str(cannot_be_taught(Entry.model_validate(values)))


@pytest.mark.parametrize("hub", ["huggingface", "modelscope"])
def test_an_encoder_is_downloaded_with_its_own_pooling(hubs, registry, tmp_path, hub):
    folder = write_encoder(tmp_path / "encoder", pooling="cls_token")
    files = [file for file in folder.rglob("*") if file.is_file()]
    needed = {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
    hubs[hub].files.clear()
    for name, body in (needed | UNNEEDED).items():
        hubs[hub].replace(name, body)
    model = Entry.model_validate({"backend": "transformers", "source": {hub: MODEL}})
    fetched = registry.fetch(Variant.of(taught_entry(model)), Job())
    assert fetched.pooling == Pooling(("cls",), WINDOW)
    assert {name for name, _ in hubs[hub].sent} == needed.keys()
    # As another program leaves it, which needed only the model.
    shutil.rmtree(fetched.weights.base.folder / "1_Pooling")
    (fetched.weights.base.folder / "modules.json").unlink()
    again = registry.fetch(Variant.of(taught_entry(model)), Job())
    assert again.weights_hash == fetched.weights_hash
