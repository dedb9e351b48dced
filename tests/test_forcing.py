"""Forced answers: on a real engine, on servers, and where they cannot be had."""

import json
from contextlib import closing

import openai
import pytest
from jsonschema import validate

from api.chat_completions import read_request
from api.errors import ApiError
from assistants.prompts import applied
from assistants.task import Task
from backends.kinds import backend_rules
from backends.registry import Registry
from backends.variant import Variant
from catalog.editing import edited
from catalog.fields import checked
from catalog.overrides import parse_assignments, with_overrides
from catalog.reading import parse_catalog
from common.errors import UserError
from common.jobs import Job
from compare.alternatives import engines_for
from compare.chat.columns import Column
from compare.votes.rated import rated_variant
from manage.workspace import Workspace
from runs.forcing import forcing_offer, require_forcing_before_a_load
from tests.asking import finish, reply, start, user
from tests.checkpoints import described, entry, write_catalog
from tests.servers import LightLlm, OpenAi, Tgi, TgiChat, delta, on, refusal
from tests.test_api import client_for, in_this_process

ORDER = {
    "type": "object",
    "properties": {
        "category": {"enum": ["billing", "shipping"]},
        "order": {"type": ["integer", "null"], "minimum": 10, "maximum": 99999},
        "tags": {"type": "array", "items": {"type": "boolean"}, "maxItems": 2},
    },
    "required": ["category", "order", "tags"],
    "additionalProperties": False,
}
CHINESE = {
    "type": "object",
    "properties": {
        "类别": {"enum": ["退货", "物流😀"]},
        "备注": {"type": "string", "maxLength": 6},
    },
    "required": ["类别", "备注"],
    "additionalProperties": False,
}
LONGEST = {"enum": list(range(1000, 4998))}  # 20,000 characters, and 23,998 with spaces.
CHOICES = ["billing", "billing error", 'say "退货"', "a\\b"]


@pytest.fixture(scope="module")
def registry():
    with closing(Registry()) as made:
        yield made


@pytest.fixture(scope="module", params=["none", "lookup"])
def tiny(models, request):
    """Its weights are random, so only the forcing can make an answer valid."""
    return entry(models.tiny, "llamacpp", context=512, engine={"speculation": request.param})


@pytest.mark.parametrize("schema", [ORDER, CHINESE], ids=["English", "Chinese"])
def test_every_forced_reply_fits_its_schema(registry, tiny, schema):
    settings = {"json_schema": schema, "temperature": 1.5, "top_k": 0, "max_new_tokens": 200}
    asked = [start(registry, tiny, "订单 12 is late", seed=seed, **settings) for seed in range(16)]
    records = [finish(*started) for started in asked]
    assert [(r.error, r.finish_reason) for r in records] == [(None, "stop")] * 16
    for record in records:
        validate(json.loads(record.text), schema)
    assert len({record.text for record in records}) > 4


def test_choices_come_whole_whatever_else_is_set(registry, tiny):
    settings = {"choices": CHOICES, "temperature": 2, "top_k": 0, "stop": "i", "ignore_eos": True}
    records = [reply(registry, tiny, seed=seed, **settings) for seed in range(24)]
    assert {record.text for record in records} <= set(CHOICES)
    assert len({record.text for record in records}) > 2 and not any(r.error for r in records)
    assert {"stop", "ignore_eos"} <= set(records[0].ignored)
    assert reply(registry, tiny, max_new_tokens=9).text not in CHOICES


def test_earlier_turns_make_way_only_for_the_longest_choice(registry, tiny):
    messages = [user(" word" * 420), {"role": "assistant", "content": "yes"}, user("And?")]
    record = reply(registry, tiny, messages, choices=("yes", "no"), max_new_tokens=200)
    assert record.messages == messages and record.text in ("yes", "no")
    assert not record.notices
    assert reply(registry, tiny, messages, max_new_tokens=200).messages == messages[2:]


def test_a_forced_text_takes_the_models_usual_tokens(registry, models):
    small = entry(models.small, "llamacpp", engine={"precision": "q8_0"})
    record = reply(
        registry, small, "Name France's capital.", choices=["The capital of France is Paris."]
    )
    assert record.output_tokens <= 12 < len(record.text)


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"type": "array", "uniqueItems": True}, "uniqueItems"),
        ({"type": "string", "pattern": "(?=a)b"}, "look-ahead"),
        ({"type": "integer", "minimum": 5, "maximum": 3}, "greater than maximum"),
        ({"$ref": "other.json"}, "cannot force this form"),
        ({"type": "string", "format": "uri"}, "Unknown format: uri"),  # A later llguidance has it.
        ({"$ref": "#"}, "cannot force this form"),
    ],
)
def test_a_schema_that_the_engine_would_pass_over_is_refused(registry, tiny, schema, words):
    record = reply(registry, tiny, json_schema=schema)
    assert words in str(record.error) and record.text == ""


@pytest.mark.parametrize("form", [{"json_schema": ORDER}, {"choices": ["billing 退货" * 9]}])
def test_a_cut_answer_says_so_and_is_no_fault(registry, tiny, form):
    for length in range(1, 13):
        record = reply(registry, tiny, max_new_tokens=length, seed=length, **form)
        assert (record.finish_reason, record.error) == ("length", None)


def test_an_engine_that_gives_up_midway_is_found_out_and_stopped(registry, tiny):
    """After the opening bracket, so many ways to go on are more than llguidance keeps track of."""
    schema = {"anyOf": [{"type": "array", "items": {"const": n}} for n in range(400)]}
    for length in (6, 400):
        record = reply(registry, tiny, json_schema=schema, temperature=0, max_new_tokens=length)
        assert "llamacpp did not force this answer" in str(record.error)
        assert record.text.startswith("[") and record.output_tokens < 40


def test_the_api_refuses_what_the_engine_cannot_force(models, tmp_path):
    catalog = write_catalog(tmp_path, {"a": described(models.tiny, "llamacpp")})
    with closing(Workspace(catalog)) as workspace, in_this_process(workspace) as port:
        create = client_for(f"http://127.0.0.1:{port}").chat.completions.create

        def ask(schema, **more):
            form = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
            return create(model="a", messages=[user("Hi")], response_format=form, **more)

        for stream in (False, True):
            with pytest.raises(openai.BadRequestError, match="Unknown format: uri"):
                ask({"type": "string", "format": "uri"}, max_tokens=4, stream=stream)
        assert json.loads(ask(LONGEST).choices[0].message.content) in LONGEST["enum"]


@pytest.mark.parametrize("backend", ["dashinfer", "transformers"])
def test_an_engine_that_cannot_says_so_before_it_loads_and_offers_one_that_can(
    registry, models, backend, started
):
    model = entry(models.tiny, backend, generation={"choices": CHOICES})
    with pytest.raises(UserError, match=f"{backend} cannot force.*backend=llamacpp"):
        require_forcing_before_a_load(model, registry, Job())
    assert started == []
    offered = with_overrides(model, forcing_offer(model), backend_rules())
    assert reply(registry, offered).text in CHOICES


def test_a_column_that_cannot_force_fails_alone(scripted_workspace, scripted):
    chat = scripted_workspace.new_conversation([Column("a", {"choices": ["x"]}), Column("b")])
    turn = chat.ask("Hi", scripted_workspace.catalog(), together=True)
    assert chat.wait(60)
    forced, free = (given.record for given in turn.replies.values())
    assert "scripted cannot force" in str(forced.error) and free.text == "b says Hi"
    assert ("load", "a") not in scripted.log


def says(text):
    return [delta(content=text[:5]), delta("stop", content=text[5:]), "[DONE]"]


def test_a_server_gets_the_schema_and_gives_a_choice_bare(registry, serve):
    far = serve(OpenAi)
    far.scripts = [says('{"类别": "退货", "备注": ""}'), says('{"answer": "a\\\\b"}')]
    assert reply(registry, on(far), json_schema=CHINESE).error is None
    chosen = reply(registry, on(far), choices=CHOICES)
    assert (chosen.text, chosen.error) == ("a\\b", None) and chosen.first_answer_at
    first, second = (body["response_format"]["json_schema"] for body in far.bodies)
    assert first == {"name": "answer", "schema": CHINESE, "strict": True}
    assert second["schema"]["properties"]["answer"]["enum"] == CHOICES
    far.scripts = [[delta("length", content='{"answer": "billing"} \n \t'), "[DONE]"]]
    padded = reply(registry, on(far), choices=CHOICES)
    assert (padded.text, padded.finish_reason) == ("billing", "stop")


@pytest.mark.parametrize("form", [{"choices": CHOICES}, {"json_schema": ORDER}])
@pytest.mark.parametrize("kind", [OpenAi, TgiChat, Tgi])
@pytest.mark.parametrize("length", [1, 100], ids=["cut off", "whole"])
def test_a_server_that_passes_over_the_form_is_found_out(registry, serve, kind, form, length):
    far = serve(kind)
    record = reply(registry, on(far), max_new_tokens=length, **form)
    assert "did not force this answer" in str(record.error) and record.finish_reason == "error"
    [body] = far.bodies
    sent = body["parameters"]["grammar"] if kind is Tgi else body["response_format"]
    assert sent["type"] == ("json_schema" if kind is OpenAi else "json")


def test_a_refused_form_is_never_left_out_to_get_an_answer(registry, serve):
    far, light = serve(OpenAi), serve(LightLlm)
    far.scripts = [refusal("Unsupported parameter: 'response_format'")]
    assert "response_format" in str(reply(registry, on(far), json_schema=ORDER).error)
    assert "cannot force" in str(reply(registry, on(light), choices=CHOICES).error)
    assert len(far.bodies) == 1 and light.bodies == []


def test_ratings_tell_forced_answers_apart_and_hold_no_text(registry, serve):
    far = serve(OpenAi)
    far.scripts = [says("billing"), says('{"answer": "billing"}')]
    free, forced = (
        rated_variant(reply(registry, on(far), **s)) for s in ({}, {"choices": CHOICES})
    )
    assert not {"choices", "json_schema"} & free.settings.keys()
    assert free.id != forced.id and "billing" not in str(forced.settings)


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ("{'type': 'object'}", "not a valid JSON Schema"),
        ({"type": "text"}, "not a valid JSON Schema"),
        ({"category": "billing"}, "describes no form"),
        ("[" * 9000, "not a valid JSON Schema"),
        ('{"maximum": NaN}', "not a valid JSON Schema"),
        ({"enum": [*LONGEST["enum"][1:], 10_000]}, "20,000 characters"),
        ('{"enum": [' + ",".join(["1e9"] * 4000) + "]}", "20,000 characters"),
        (" " * 200_000 + '{"type": "null"}', "20,000 characters"),
        ('{"items": ' * 65 + "true" + "}" * 65, "64 levels"),
    ],
    ids=range(9),
)
def test_a_bad_schema_is_refused_with_the_reason(schema, words):
    with pytest.raises(UserError, match=words):
        checked("json_schema", schema)


@pytest.mark.parametrize("spacing", [{"separators": (",", ":")}, {}, {"indent": 4}], ids=str)
def test_a_schema_at_the_limit_is_taken_however_it_is_spaced(tmp_path, spacing):
    typed = json.dumps(LONGEST, **spacing)
    plain = entry(tmp_path, "llamacpp")
    by_a_task = applied(Task(json_schema=typed), plain)
    for forced in (by_a_task, with_overrides(plain, {"json_schema": typed}, backend_rules())):
        asked_again = forced.with_values({"generation": {"seed": 1}})
        assert asked_again.generation.json_schema == json.dumps(LONGEST)


@pytest.mark.parametrize(
    "typed", ["是, no", "是，no,", "[是, no]", '["是", "no"]', "是\r\n\n no\n是"]
)
def test_choices_as_people_type_them(typed):
    assert checked("choices", parse_assignments([f"choices={typed}"])["choices"]) == ("是", "no")


WRITTEN = """\
models:
  a:
    backend: llamacpp
    source: {path: a}
    generation:
      choices: [no, 007]
      json_schema:  # The answer.
        type: object
        properties:
          seed: {type: [integer, null], maximum: 9}
          code: {enum: [007, no, "1", 1, null]}
        additionalProperties: false
      temperature: 0
"""


def test_a_schema_in_the_catalogue_keeps_its_types_and_can_be_replaced(tmp_path):
    def generation(text):
        return parse_catalog(text.encode(), tmp_path / "m", backend_rules()).entry("a").generation

    read = generation(WRITTEN)
    assert read.choices == ("no", "007") and json.loads(read.json_schema) == {
        "type": "object",
        "properties": {
            "seed": {"type": ["integer", "null"], "maximum": 9},
            "code": {"enum": ["007", "no", "1", 1, None]},
        },
        "additionalProperties": False,
    }
    path = ("models", "a", "generation", "json_schema")
    for new in (checked("json_schema", CHINESE), None):
        changed = generation(edited(WRITTEN, path, new))
        assert (changed.json_schema, changed.temperature) == (new, 0)


def test_response_format():
    def settings(asked):
        return read_request({"model": "a", "messages": [user("Hi")], "response_format": asked}).form

    named = {"type": "json_schema", "json_schema": {"name": "order", "schema": ORDER}}
    assert json.loads(settings(named)["json_schema"]) == ORDER
    assert settings({"type": "json_object"})["json_schema"] == '{"type": "object"}'
    assert settings({"type": "text"}) == {"choices": (), "json_schema": None}
    assert settings(None) == {}
    for bad in ("json", {"type": "json_schema"}, named | {"json_schema": {"schema": {"type": 3}}}):
        with pytest.raises(ApiError) as refused:
            settings(bad)
        assert (refused.value.status, refused.value.param) == (400, "response_format")


def test_a_search_offers_no_engine_that_would_refuse_the_form(models):
    def engines(**generation):
        own = Variant.of(entry(models.tiny, "llamacpp", generation=generation))
        return {changes["backend"] for changes in engines_for(own)}

    assert engines(choices=CHOICES) == {"llamacpp", "openvino"} == engines() - {"dashinfer"}
    assert "dashinfer" in engines()
