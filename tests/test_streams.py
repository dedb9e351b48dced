"""Properties of what reads a stream: servers' events, and reasoning tags."""

import re
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from backends.registry import Registry
from catalog.schema import Entry
from runs.reasoning import ReasoningSplitter
from tests.asking import reply
from tests.servers import LightLlm, OpenAi, Tgi, delta, usage

KINDS = {OpenAi: "openai", Tgi: "tgi", LightLlm: "lightllm"}
KEYS = """choices delta content reasoning finish_reason usage prompt_tokens completion_tokens token
text special details index generated_tokens count_output_tokens finished error message code"""
LEAVES = some.sampled_from([None, True, 0, -1, 3, 10**30, 0.5, "", "hi", "stop", "length", "abort"])
VALUES = some.recursive(
    LEAVES,
    lambda inner: (
        some.lists(inner, max_size=2)
        | some.dictionaries(some.sampled_from(KEYS.split()), inner, max_size=4)
    ),
    max_leaves=6,
)
PIECES = some.lists(
    some.text('a 三😀"\\\r\n\u2028:', min_size=1, max_size=4), min_size=1, max_size=6
)


@pytest.fixture(scope="module", params=KINDS, ids=KINDS.values())
def told(request):
    """Gives the server's kind, and a function from its events to the reply."""
    with closing(request.param()) as server, closing(Registry()) as registry:
        server.step_s = 0
        prompting = {} if request.param is OpenAi else {"chat_format": "chatml"}
        model = Entry(id="far", backend=KINDS[request.param], url=server.url, **prompting)

        def record_of(events, **generation):
            server.scripts = [events]
            return reply(registry, model, **generation)

        yield request.param, record_of


def events_for(kind, pieces):
    if kind is OpenAi:
        return [*(delta(content=piece) for piece in pieces), delta("stop"), usage(9, len(pieces))]
    events = [
        {"index": count, "token": {"text": piece, "count_output_tokens": count}}
        for count, piece in enumerate(pieces, 1)
    ]
    details = {"finish_reason": "eos_token", "generated_tokens": len(pieces)}
    return [*events[:-1], events[-1] | {"finished": True, "details": details}]


@settings(max_examples=50)
@given(pieces=PIECES, stop=some.text("a三:", min_size=1, max_size=2))
def test_any_text_arrives_whole_or_up_to_its_stop_text(told, pieces, stop):
    kind, record_of = told
    whole = record_of(events_for(kind, pieces))
    assert (whole.text, whole.output_tokens, whole.error) == ("".join(pieces), len(pieces), None)
    assert record_of(events_for(kind, pieces), stop=[stop]).text == whole.text.partition(stop)[0]


def places_in(value):
    """Each (container, key) inside it."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places_in(value[key])


@pytest.mark.slow
@settings(max_examples=200)
@given(data=some.data())
def test_any_value_anywhere_gives_a_reply_or_a_clear_error(told, data):
    kind, record_of = told
    events = events_for(kind, ["One", " two", " three"])
    places = list(places_in(events))
    container, key = places[data.draw(some.integers(0, len(places) - 1))]
    container[key] = data.draw(VALUES)
    record = record_of(events)
    assert record.finish_reason in ("stop", "length", "error")
    assert "unexpected" not in str(record.error)
    assert record.output_tokens is None or 0 <= record.output_tokens < 2**31


TAGGED = some.lists(
    some.sampled_from(["<think>", "</think>", "<", "</", "think>", "\n", " ", "想"])
)


@given(TAGGED.map("".join), some.booleans(), some.integers(1, 9))
def test_any_text_in_any_chunks_splits_as_a_regular_expression_splits_it(text, opened, size):
    splitter = ReasoningSplitter("assistant\n<think>\n" if opened else "")
    parts = [splitter.push(text[at : at + size]) for at in range(0, len(text), size)]
    found = re.fullmatch(
        r"\s*<think>\s*(.*?)\s*(?:</think>\s*(.*))?", "<think>" * opened + text, re.S
    )
    expected = found.groups("") if found else ("", text)
    assert tuple(map("".join, zip(*parts, splitter.finish(), strict=True))) == expected
