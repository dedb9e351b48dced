"""Forms as each kind of server takes them, and its answers as they were asked for."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistants.forms import schema_for
from backends.events import Chunk, Done
from backends.remote.forms import SentForm
from backends.remote.strict_schemas import without_nulls
from catalog.settings import Generation
from runs import unfinished_json
from runs.replies import NOT_SWITCHED
from scoring.case import Case
from scoring.json_answers import schema_from
from tests.asking import finish, reply, start
from tests.browser import wait_for
from tests.servers import HANG, DashScope, OpenAi, OpenAiItself, Tgi, TgiChat, delta, on, refusal

ADDRESS = {"properties": {"city": {"type": "string"}, "zip": {"type": "integer", "default": 1}}}
PERSON = {
    "type": "object",
    "properties": {
        "备注": {"type": "string"},
        "kind": {"enum": ["new", "old"]},
        "home": {"$ref": "#/$defs/address", "description": "Where they live."},
        "age": {"type": ["integer", "null"]},
        "earlier": {"type": "array", "items": {"$ref": "#/$defs/address"}},
    },
    "required": ["kind"],
    "$defs": {"address": ADDRESS},
}
AS_OPENAI_WRITES = {
    "备注": None,
    "kind": "new",
    "home": {"city": '"zip": null', "zip": None},
    "age": None,
    "earlier": None,
}
AS_ASKED = {"kind": "new", "home": {"city": '"zip": null'}, "age": None}


@pytest.mark.parametrize(("dialect", "requests"), [("openai", 2), (None, 3)])
def test_openai_forces_a_schema_with_optional_fields(registry, serve, dialect, requests):
    far = serve(OpenAiItself)
    far.forced, far.step_s = AS_OPENAI_WRITES, 0
    for _ in range(2):
        record = reply(registry, on(far, dialect=dialect), json_schema=PERSON)
        assert (record.error, json.loads(record.text)) == (None, AS_ASKED)
    assert len(far.bodies) == requests  # Behind a proxy, its first refusal tells what it is.
    assert all(body["response_format"]["json_schema"]["strict"] for body in far.bodies)


def test_such_an_answer_may_be_cut_off_anywhere():
    people = {"type": "array", "items": PERSON | {"$defs": {}}, "$defs": PERSON["$defs"]}
    form = SentForm.of(Generation(json_schema=people), "strict schemas")
    whole = json.dumps({"answer": [AS_OPENAI_WRITES]}, ensure_ascii=False)
    for length in range(len(whole)):
        *chunks, done = form.as_asked([Chunk(0, 1, whole[:length]), Done("length")])
        text = "".join(chunk.text for chunk in chunks)
        assert unfinished_json.fault_in(text, schema_from(json.dumps(people))) is None
        assert done == Done("length") and "answer" not in text
    assert json.loads(text) == [AS_ASKED]


def test_openai_takes_the_form_that_is_made_from_expected_answers(registry, serve):
    answers = [{"kind": kind, "n": n, "tags": ["a"]} for n, kind in enumerate("aabb")]
    answers.append({"kind": "a"})
    cases = [Case(prompt="?", expected=json.dumps(answer), check="fields") for answer in answers]
    far = serve(OpenAiItself)
    far.forced = {"kind": "b", "n": None, "tags": None}
    record = reply(registry, on(far, dialect="openai"), json_schema=schema_for(cases))
    assert (record.error, json.loads(record.text)) == (None, far.forced)


@pytest.mark.parametrize(
    ("field", "words"),
    [({"type": "string", "format": "uri"}, "not a valid format"), ({"type": "object"}, "false")],
)
def test_what_openai_cannot_force_is_refused_with_its_reason(registry, serve, field, words):
    far = serve(OpenAiItself)
    record = reply(registry, on(far), json_schema={"type": "object", "properties": {"a": field}})
    assert words in str(record.error) and "Simplify it" in str(record.error)
    assert len(far.bodies) == 2


TREE = {"type": "array", "items": {"$ref": "#"}}
ADDRESSES = {"type": "array", "items": {"$ref": "#/$defs/address"}, "$defs": {"address": ADDRESS}}


@pytest.mark.parametrize("kind", [Tgi, TgiChat])
@pytest.mark.parametrize(
    ("schema", "answer"),
    [
        ({"type": "object"}, {"answer": {"a": "}"}}),
        ({"type": "integer"}, 12),
        (TREE, [[], [[]]]),
        (ADDRESSES, [{"city": "北京"}]),
    ],
)
def test_tgi_forces_a_schema_that_lists_no_fields(registry, serve, kind, schema, answer):
    far = serve(kind)
    far.forced = {"answer": answer}
    record = reply(registry, on(far), json_schema=schema)
    assert (record.error, json.loads(record.text)) == (None, answer)


@pytest.mark.parametrize("kind", [OpenAiItself, DashScope])
def test_any_object_is_asked_for_with_the_word_json(registry, serve, kind):
    far = serve(kind)
    far.forced = {"a": 1}
    for prompt in ("Hello", "Hello, in Json"):
        assert reply(registry, on(far), prompt, json_schema={"type": "object"}).text == '{"a": 1}'
    sent = [body["messages"][-1]["content"] for body in far.bodies]
    assert sent == ["Hello\n\nAnswer in JSON.", "Hello, in Json"]


@pytest.mark.parametrize("thinking", [None, False, True])
def test_dashscope_does_not_reason_before_a_forced_answer(registry, serve, thinking):
    far = serve(DashScope)
    far.forced = {"answer": "yes"}
    record = reply(registry, on(far), choices=["yes", "no"], thinking=thinking)
    assert (record.error, record.text, record.reasoning) == (None, "yes", "")
    assert NOT_SWITCHED[False] not in record.notices
    assert ("thinking" in record.ignored) == bool(thinking) and len(far.bodies) == 1
    assert bool(reply(registry, on(far), thinking=thinking).reasoning) == (thinking is not False)


def test_a_model_that_must_reason_says_that_it_cannot_force(registry, serve):
    far = serve(DashScope)
    far.always_thinks = True
    record = reply(registry, on(far), choices=["yes", "no"])
    assert "not supported when enable_thinking" in str(record.error)
    assert "use another model" in str(record.error) and reply(registry, on(far)).text


def test_a_refused_form_costs_later_requests_none_of_their_settings(registry, serve):
    far = serve(DashScope)
    unknown = on(far, dialect="vllm")
    assert reply(registry, unknown, choices=["yes"], thinking=True).error
    assert reply(registry, unknown, thinking=True).ignored == []


def test_no_form_is_blamed_where_none_was_sent(registry, serve):
    far = serve(OpenAi)
    far.scripts = [refusal("The context of grammar-fixer is 4096 tokens.")]
    assert "Shorten the conversation" in str(reply(registry, on(far)).error)

    far.scripts = [refusal("The request does not fit the schema: unknown field top_k.")]
    record = reply(registry, on(far), top_k=5)
    assert (record.error, record.ignored) == (None, ["top_k"])


def test_a_choice_that_is_cut_off_or_stopped_shows_its_beginning(registry, serve):
    far = serve(OpenAi)
    far.forced = {"answer": "billing"}
    cut = reply(registry, on(far), choices=["billing"], max_new_tokens=15)
    assert (cut.text, cut.finish_reason, cut.error) == ("bil", "length", None)

    far.scripts = [[delta(content='{"answer": "bil'), HANG]]
    job, record = start(registry, on(far), "Hello", choices=["billing"])
    wait_for(lambda: record.chunks)
    job.cancel()
    assert (finish(job, record).text, record.finish_reason) == ("bil", "cancelled")


def test_an_unforced_reply_is_ended_without_waiting_for_the_rest(registry, serve):
    far = serve(OpenAi)
    far.scripts = [[delta(content="Sure, here"), HANG]]
    assert "did not force" in str(reply(registry, on(far), json_schema=PERSON).error)
    assert far.left.wait(60)


NAMES = st.sampled_from(["a", "b", "名", 'a"', "null"])
VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(['"a": null', ", ", "\\", "a"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner),
    max_leaves=12,
)


@given(VALUES, st.sets(NAMES), st.booleans(), st.sampled_from([None, 1]))
def test_only_the_named_nulls_are_taken_out(value, names, escaped, indent):
    def kept(fields):
        return {name: held for name, held in fields if held is not None or name not in names}

    text = json.dumps(value, ensure_ascii=escaped, indent=indent)
    assert json.loads(without_nulls(text, names)) == json.loads(text, object_pairs_hook=kept)
