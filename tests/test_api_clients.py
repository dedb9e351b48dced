"""What clients send at their defaults: tools, /v1/responses, and the keys that come along."""

import json
import random
from contextlib import ExitStack, closing
from typing import Literal

import httpx2
import openai
import pytest
from openai.types.chat import ChatCompletion
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import BaseModel, TypeAdapter

from backends.events import Chunk, Done, Started
from catalog.answer_forms import FORMS
from manage.workspace import Workspace
from tests import servers
from tests.asking import user
from tests.checkpoints import described, write_catalog
from tests.servers import OpenAi, delta, refusal, usage
from tests.test_api import client_for, in_this_process


class Sender(BaseModel):
    known: bool


class Ticket(BaseModel):
    """A customer's message, sorted."""

    team: Literal["billing", "物流"]
    sender: Sender


class Spam(BaseModel):
    sender: Sender


TICKET = {"team": "物流", "sender": {"known": True}}
NAMED = {"type": "function", "function": {"name": "Ticket"}}


def tool(model):
    function = {"name": model.__name__, "parameters": model.model_json_schema()}
    return {"type": "function", "function": function}


def system(text, role="system"):
    return {"role": role, "content": text}


@pytest.fixture
def api(tmp_path):
    """Serves a catalogue of these entries, and returns a client."""
    with ExitStack() as stack:

        def start(**entries):
            workspace = stack.enter_context(closing(Workspace(write_catalog(tmp_path, entries))))
            return client_for(f"http://127.0.0.1:{stack.enter_context(in_this_process(workspace))}")

        yield start


def says(scripted, text):
    """The scripted engine can force from now on, and writes this text, a letter at a time."""

    def script(self, request, job):
        yield Started(0, 5, request.generation.max_new_tokens)
        yield from (Chunk(1, 1, letter) for letter in text[: request.generation.max_new_tokens])
        yield Done("stop" if len(text) <= request.generation.max_new_tokens else "length")

    scripted.script, scripted.honours = script, scripted.honours | {*FORMS}


def last_request(scripted):
    return scripted.requests[-1][1]


SCRIPTED = {"backend": "scripted", "source": {"path": "a"}, "system_prompt": "Be kind."}


def test_typed_output_from_a_real_engine_that_cannot_force_it_itself(api, models):
    client = api(tiny=described(models.tiny, context=1024))
    chat = {"model": "tiny", "messages": [user("Where is my parcel?")], "seed": 1}
    parsed = client.chat.completions.parse(**chat, response_format=Ticket)
    assert isinstance(parsed.choices[0].message.parsed, Ticket)
    assert "cannot force the answer's form. So the same weights answered on" in parsed.notices[0]
    chat |= {"tools": [openai.pydantic_function_tool(Ticket)], "tool_choice": NAMED}
    [choice] = client.chat.completions.parse(**chat).choices
    ticket = choice.message.tool_calls[0].function.parsed_arguments
    assert (type(ticket), choice.finish_reason, choice.message.content) == (
        Ticket,
        "tool_calls",
        None,
    )
    with client.chat.completions.stream(**chat) as stream:
        [call] = stream.get_final_completion().choices[0].message.tool_calls
    assert isinstance(call.function.parsed_arguments, Ticket)
    chat |= {"tools": [tool(Ticket), tool(Spam)], "tool_choice": "required"}
    [call] = client.chat.completions.create(**chat).choices[0].message.tool_calls
    {"Ticket": Ticket, "Spam": Spam}[call.function.name].model_validate_json(
        call.function.arguments
    )
    asked = {"model": "tiny", "input": "Where is my parcel?", "text_format": Ticket}
    assert isinstance(client.responses.parse(**asked).output_parsed, Ticket)
    with client.responses.stream(**asked) as stream:
        assert isinstance(stream.get_final_response().output_parsed, Ticket)
    free = client.responses.create(model="tiny", input="Hi", max_output_tokens=3)
    assert (free.status, free.usage.output_tokens, free.notices) == ("incomplete", 3, [])


def test_an_entrys_own_form_is_not_moved_to_another_engine(api, scripted):
    client = api(a=SCRIPTED | {"generation": {"choices": ["x"]}})
    with pytest.raises(openai.BadRequestError, match="scripted cannot force"):
        client.chat.completions.create(model="a", messages=[user("Hi")])


def test_a_retry_shows_the_model_its_call_and_the_error(api, scripted):
    says(scripted, json.dumps(TICKET))
    client = api(a=SCRIPTED | {"question_format": "Sort: {{question}}"})
    asked = {"model": "a", "tools": [tool(Ticket)], "tool_choice": NAMED}
    first = client.chat.completions.create(**asked, messages=[user("Hi")])
    message = ChatCompletion.model_validate(first.to_dict()).choices[0].message
    error = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "Wrong team."}
    client.chat.completions.create(**asked, messages=[user("Hi"), message, error])
    instructions, *turns = last_request(scripted).messages
    assert instructions["content"].startswith("Be kind.\n\nAnswer with the arguments")
    assert "A customer's message, sorted." in instructions["content"]
    call = {"role": "assistant", "content": json.dumps(TICKET)}
    assert turns == [user("Sort: Hi"), call, user("Result of Ticket: Wrong team.")]

    asked = {"model": "a", "tools": [{"type": "function", **tool(Ticket)["function"]}]}
    asked["tool_choice"] = {"type": "function", "name": "Ticket"}
    [call] = client.responses.create(**asked, input="Hi").output
    error = {"type": "function_call_output", "call_id": call.call_id, "output": "Wrong team."}
    client.responses.create(**asked, input=[user("Hi"), call, error])
    assert last_request(scripted).messages == [instructions, *turns]


@pytest.mark.parametrize("tools", [[tool(Ticket)], [tool(Ticket), tool(Spam)]])
def test_a_call_that_is_cut_off_says_so(api, scripted, tools):
    says(scripted, json.dumps({"name": "Ticket", "arguments": TICKET} if tools[1:] else TICKET))
    reply = api(a=SCRIPTED).chat.completions.create(
        model="a", messages=[user("Hi")], tools=tools, tool_choice="required", max_tokens=5
    )
    assert reply.choices[0].finish_reason == "length"


@pytest.mark.parametrize("calls", [False, True])
def test_a_responses_stream_has_openais_events_and_ends_as_the_whole(api, scripted, calls):
    says(scripted, json.dumps(TICKET) if calls else "<think>Hm</think>Hello")
    asked = {"model": "a", "instructions": "Be brief.", "store": False, "truncation": "disabled"}
    asked["input"] = [{"role": "user", "content": [{"type": "input_text", "text": "Hi"}]}]
    if calls:
        function = {"type": "function", "strict": False, **tool(Ticket)["function"]}
        asked |= {"tools": [function], "tool_choice": "required"}
    client = api(a=SCRIPTED)
    whole = Response.model_validate(client.responses.create(**asked).to_dict())
    sent = client.responses.create(**asked, stream=True)
    events = [TypeAdapter(ResponseStreamEvent).validate_python(event.to_dict()) for event in sent]
    assert [event.sequence_number for event in events] == list(range(len(events)))
    assert (events[0].type, events[-1].type) == ("response.created", "response.completed")
    written = "".join(event.delta for event in events if event.type.endswith(".delta"))
    for response in (whole, events[-1].response):
        first = response.output[0]
        said = first.arguments if calls else first.content[0].text + response.output_text
        assert said == written == (json.dumps(TICKET) if calls else "HmHello")
        assert (response.ignored, response.usage.input_tokens) == ([], 5)


@pytest.mark.parametrize(
    ("change", "param", "words"),
    [
        ({"previous_response_id": "resp_1"}, "previous_response_id", "stores no responses"),
        ({"input": [{"type": "item_reference", "id": "x"}]}, "input", "stores no responses"),
        ({"input": [user([{"type": "input_image"}])]}, "input", "input[0].content[0] has the"),
        ({"input": None}, "input", "one or more"),
        ({"background": True}, "background", "does not offer"),
        ({"text": {"format": {"type": "json_schema"}}}, "text", "needs a schema"),
        ({"max_output_tokens": 0}, "max_output_tokens", "max_output_tokens cannot be"),
    ],
)
def test_what_responses_cannot_do_is_named(api, scripted, change, param, words):
    with pytest.raises(openai.BadRequestError) as refused:
        api(a=SCRIPTED).responses.create(model="a", input="Hi", extra_body=change)
    assert refused.value.param == param and words in refused.value.body["message"]


def test_reasoning_is_switched_and_other_keys_are_listed(api, scripted):
    client = api(a=SCRIPTED | {"generation": {"thinking": True}})

    def asked_with(**keys):
        reply = client.chat.completions.create(model="a", messages=[user("Hi")], extra_body=keys)
        return last_request(scripted).generation.thinking, reply.ignored

    assert asked_with(reasoning_effort="none") == asked_with(enable_thinking=False) == (False, [])
    assert asked_with(reasoning_effort="low") == (True, ["reasoning_effort"])
    assert asked_with(user="me", n=1, store=False, metadata={"a": "b"}, tools=[]) == (True, [])
    unknown = {"min_p": 0.1, "guided_choice": ["a"], "chat_template_kwargs": {"date": "x"}}
    assert asked_with(**unknown)[1] == ["min_p", "guided_choice", "chat_template_kwargs.date"]
    assert asked_with(think=False, do_sample=False, min_p=0)[1] == ["think", "do_sample", "min_p"]
    assert asked_with(max_tokens=7, max_completion_tokens=9)[1] == ["max_tokens"]
    assert asked_with(max_tokens=9, max_completion_tokens=9)[1] == []
    named = [user("Hi") | {"name": "Ada", "refusal": None}]
    assert asked_with(messages=named)[1] == ["messages.name"]
    reply = client.responses.create(model="a", input=named, text={"verbosity": "low"})
    assert reply.ignored == ["text.verbosity", "input.name"]
    says(scripted, "{}")
    form = {"name": "any", "description": "A city.", "schema": {"type": "object"}}
    nested = {"type": "json_schema", "json_schema": form}
    assert asked_with(response_format=nested)[1] == ["response_format.json_schema.description"]
    text = {"format": {"type": "json_schema", **form}}
    reply = client.responses.create(model="a", input="Hi", text=text)
    assert reply.ignored == ["text.format.description"]
    keys = {"reasoning": {"effort": "none"}, "tools": [{"type": "web_search"}], "store": True}
    assert client.responses.create(model="a", input="Hi", **keys).ignored == ["store", "tools"]
    assert last_request(scripted).generation.thinking is False


@pytest.mark.parametrize(
    ("own", "kept"),
    [
        ({}, ""),
        ({"examples": [{"question": "Q", "answer": "A"}]}, "Be kind.\n\n"),
        ({"question_format": "{{question}}?"}, "Be kind.\n\n"),
        ({"generation": {"choices": ["x"]}}, "Be kind.\n\n"),
    ],
)
def test_system_messages_are_merged_and_never_replace_a_task(api, scripted, own, kept):
    says(scripted, "x")
    messages = [system("One."), user("Hi"), system("Two.", "developer")]
    api(a=SCRIPTED | own).chat.completions.create(model="a", messages=messages)
    first, *turns = last_request(scripted).messages
    assert first == system(f"{kept}One.\n\nTwo.")
    assert len(turns) == 1 + 2 * len(own.get("examples", ()))


def call_delta(index, arguments, name=None):
    opening = {"id": f"call_{name}", "type": "function"} if name else {}
    function = {"arguments": arguments} | ({"name": name} if name else {})
    return delta(tool_calls=[{"index": index, "function": function, **opening}])


@pytest.mark.parametrize("second_index", [1, 0])  # Some servers give every call the number 0.
def test_a_server_gets_the_tools_and_its_calls_come_back(api, serve, second_index):
    server = serve(OpenAi)
    calls = [call_delta(0, "", "Ticket"), call_delta(0, '{"a":'), call_delta(0, " 1}")]
    calls += [call_delta(second_index, "{}", "Spam"), delta("tool_calls"), usage(9, 7), "[DONE]"]
    server.scripts = [calls, calls]
    create = api(far=servers.described(server)).chat.completions.create
    asked = {"model": "far", "tools": [tool(Ticket), tool(Spam)], "parallel_tool_calls": True}
    reply = create(**asked, messages=[user("Hi")])
    message = reply.choices[0].message
    made = [(call.id, call.function.name, call.function.arguments) for call in message.tool_calls]
    assert made == [("call_Ticket", "Ticket", '{"a": 1}'), ("call_Spam", "Spam", "{}")]
    assert (reply.choices[0].finish_reason, reply.ignored, reply.notices) == ("tool_calls", [], [])
    chunks = create(**asked, messages=[user("Hi")], stream=True)
    parts = [part for chunk in chunks for part in chunk.choices[0].delta.tool_calls or ()]
    assert "".join(part.function.arguments for part in parts if part.index == 0) == '{"a": 1}'
    result = {"role": "tool", "tool_call_id": "call_Spam", "content": "Done"}
    create(**asked, messages=[user("Hi"), message, result])
    body = server.bodies[-1]
    assert (body["tools"], body["parallel_tool_calls"]) == (asked["tools"], True)
    assert body["messages"][-2:] == [message.to_dict() | {"content": ""}, result]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "first",
    [
        refusal("registry.ollama.ai/library/gemma3:1b does not support tools"),
        (500, {"error": {"code": 500, "message": "tools param requires --jinja flag"}}, {}),
        [delta(content="I would rather talk."), delta("stop"), usage(9, 7), "[DONE]"],
    ],
)
def test_a_server_that_makes_no_call_is_forced_to(api, serve, first, stream):
    server = serve(OpenAi)
    server.scripts, server.forced = [first], TICKET
    client = api(far=servers.described(server))
    asked = {
        "model": "far",
        "messages": [user("Hi")],
        "tools": [tool(Ticket)],
        "tool_choice": NAMED,
    }
    if stream:
        with client.chat.completions.stream(**asked) as events:
            message = events.get_final_completion().choices[0].message
    else:
        reply = client.chat.completions.create(**asked)
        message = reply.choices[0].message
        assert "asked again without the tools" in reply.notices[0]
    assert json.loads(message.tool_calls[0].function.arguments) == TICKET and not message.content
    assert ["tools" in body for body in server.bodies] == [True, False]


def test_a_server_without_tools_answers_an_offer_of_them_in_text(api, serve):
    server = serve(OpenAi)
    server.scripts = [refusal('"auto" tool choice requires --enable-auto-tool-choice to be set')]
    create = api(far=servers.described(server)).chat.completions.create
    reply = create(model="far", messages=[user("Hi")], tools=[tool(Ticket)])
    assert reply.choices[0].message.content.startswith("One two") and reply.ignored == ["tools"]


def damaged(value, dice):
    """Returns a copy with one value, at any depth, replaced by one of another kind."""
    if isinstance(value, dict | list) and value and dice.random() < 0.8:
        copy = value.copy()
        key = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy[key] = damaged(value[key], dice)
        return copy
    return dice.choice([None, 7, "", "\ud800", [], {}, [None], {"type": []}, True])


def test_a_damaged_request_is_never_an_unexpected_failure(api, scripted):
    says(scripted, json.dumps(TICKET))
    url, dice = api(a=SCRIPTED).base_url, random.Random(1)
    function = {"name": "Ticket", "arguments": "{}"}
    call = {"role": "assistant", "tool_calls": [{"id": "1", "function": function}]}
    chat = {"messages": [user("Hi"), call, {"role": "tool", "tool_call_id": "1", "content": "No"}]}
    items = [{"type": "function_call", "call_id": "1", **function}]
    items += [{"type": "function_call_output", "call_id": "1", "output": "No"}]
    responses = {"input": [user("Hi"), *items], "text": {"format": {"type": "text"}}}
    both = {"model": "a", "tools": [tool(Ticket)], "tool_choice": NAMED, "reasoning": {"a": 1}}
    with httpx2.Client(timeout=120) as http:
        for route, body in [("chat/completions", chat), ("responses", responses)] * 100:
            sent = json.dumps(damaged(body | both, dice))
            assert "unexpected" not in http.post(f"{url}{route}", content=sent).text, sent
