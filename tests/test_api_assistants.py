"""Saved assistants through the API. They run as they were measured, whatever a caller sends."""

import json
from contextlib import closing
from enum import Enum
from typing import Literal

import openai
import pytest
from pydantic import BaseModel, create_model

from access.roles import AT_THE_MACHINE, User
from assistants.assistant import Assistant
from assistants.columns import Columns
from assistants.learning.teach import teach
from assistants.saved import Score
from assistants.task import Task, Wording
from backends.taught.answers import UNFAMILIAR
from backends.taught.entries import taught_entry
from common.jobs import Job
from manage.workspace import Workspace
from tests import saving
from tests.asking import user
from tests.browser import dashboard
from tests.checkpoints import described, entry, write_catalog
from tests.sharing import KEY, SECRETS
from tests.test_api import client_for, in_this_process
from tests.test_api_clients import last_request, says, system, tool
from tests.test_learning import FILLERS, TOPICS, messages
from tests.tiny_encoders import write_encoder

SORTING = Task(
    (Wording("1", "Sort it."),), (("Refund?", "Billing"),), choices=("Billing", "Card lost")
)
TEAM = Columns("Message", answer="Team")
ORDER = {"City": "Oslo", "Order no": 4711, "Note": None}


@pytest.fixture
def client(scripted_workspace):
    with in_this_process(scripted_workspace) as port:
        yield client_for(f"http://127.0.0.1:{port}")


@pytest.fixture
def save(scripted_workspace):
    def save_one(task=SORTING, columns=TEAM, name="sorter", by=AT_THE_MACHINE):
        model = scripted_workspace.catalog().entry("a")
        model = model.with_values({"generation": {"temperature": 0}})
        assistant = Assistant(model, seed=7, columns=columns).with_task(task)
        scripted_workspace.seen_by(by).assistants.save(name, assistant, Score(None, 0), (), by)

    return save_one


def ask(client, text="Hi", **more):
    return client.chat.completions.create(model="sorter", messages=[user(text)], **more)


def typed(client, model):
    """Asks as instructor does, and returns the arguments."""
    reply = ask(client, tools=[tool(model)], tool_choice="required")
    return json.loads(reply.choices[0].message.tool_calls[0].function.arguments)


def test_the_newest_version_is_listed_and_answers_but_a_private_one_is_not(
    client, save, scripted, scripted_workspace
):
    says(scripted, "Billing")
    admin = User("admin-1", admin=True)
    save(name="工单 1/2")
    save(Task((Wording("1", "Sort it well."),)), name="工单 1/2")
    save(by=admin)
    assert [model.id for model in client.models.list()] == ["工单 1/2", "a", "b", "c"]
    assert client.models.retrieve("工单 1/2").version == 2
    assert client.responses.create(model="工单 1/2", input="Hi").output_text == "Billing"
    assert last_request(scripted).messages[0] == system("Sort it well.")
    with pytest.raises(openai.NotFoundError):
        ask(client)
    scripted_workspace.seen_by(admin).assistants.set_shared("sorter", True, admin)
    assert ask(client).model == "sorter"


@pytest.mark.slow
def test_a_dashboard_with_a_password_serves_the_same_assistants(models, tmp_path):
    catalog, admin = (
        write_catalog(tmp_path, {"tiny": described(models.tiny)}),
        User("a", admin=True),
    )
    saved = {"local": (AT_THE_MACHINE, False), "private": (admin, False), "shared": (admin, True)}
    with closing(Workspace(catalog)) as workspace:
        assistant = Assistant(workspace.catalog().entry("tiny"), seed=7)
        for name, (by, shared) in saved.items():
            assistants = workspace.seen_by(by).assistants
            assistants.save(name, assistant, Score(None, 0), (), by, shared=shared)
    with dashboard(catalog, **SECRETS) as server:
        client = client_for(server.url).with_options(api_key=KEY)
        assert {model.id for model in client.models.list()} == {"local", "shared", "tiny"}
        with pytest.raises(openai.NotFoundError):
            client.responses.create(model="private", input="Hi")


def test_a_caller_adds_to_the_task_and_changes_no_setting(client, save, scripted):
    says(scripted, "Billing")
    save()
    plain = ask(client, temperature=0)
    measured = last_request(scripted)
    assert (measured.generation.seed, plain.ignored) == (7, []) and "confidence" not in dir(plain)
    reply = client.chat.completions.create(
        model="sorter",
        messages=[system("You are a helpful assistant."), user("Hi")],
        temperature=0.7,
        seed=1,
        response_format={"type": "text"},
        tools=[tool(create_model("Search", words=str))],
    )
    sent = last_request(scripted)
    assert sent.messages[0] == system("Sort it.\n\nYou are a helpful assistant.")
    assert (sent.messages[1:], sent.generation) == (measured.messages[1:], measured.generation)
    assert reply.ignored == ["temperature", "seed", "tools", "response_format"]
    assert ask(client, max_tokens=2).choices[0].finish_reason == "length"


@pytest.mark.parametrize(("task", "is_read"), [(SORTING, False), (Task(), True)])
def test_earlier_turns_reach_only_one_that_chats(client, save, scripted, task, is_read):
    says(scripted, "Billing")
    save(task)
    turns = [user("Before"), {"role": "assistant", "content": "Card lost"}, user("Hi")]
    reply = client.chat.completions.create(model="sorter", messages=turns)
    assert (user("Before") in last_request(scripted).messages) == is_read
    assert reply.ignored == ([] if is_read else ["messages"])


def test_a_reply_warns_that_the_weights_have_changed(client, scripted_workspace, scripted):
    saving.save(scripted_workspace, task=Task())
    assert ask(client).notices == []
    scripted.stamp = lambda _: "other files"
    assert "since sorter was scored" in ask(client).notices[0]


@pytest.mark.slow
def test_a_taught_one_says_how_sure_it_is(client, scripted_workspace, tmp_path):
    words = [*FILLERS, *(word for words in TOPICS.values() for word in words)]
    encoder = entry(write_encoder(tmp_path / "encoder", words), "transformers")
    lesson = teach(encoder, messages(150), 0.95, scripted_workspace.registry, Job())
    scripted_workspace.learned.add(lesson.content, "this test")
    taught = Assistant(taught_entry(encoder, lesson.learned), seed=7, columns=TEAM)
    scripted_workspace.assistants.save("sorter", taught, Score(None, 0), (), AT_THE_MACHINE)
    text = "my parcel is late please help courier"
    reply = ask(client, text)
    assert (reply.choices[0].message.content, reply.ignored) == ("delivery", [])
    assert 0.5 < reply.confidence <= 1 and reply.check_this is None
    *_, last = ask(client, "zq 8841 xk", stream=True, temperature=1)
    assert (last.check_this, last.ignored) == (str(UNFAMILIAR), ["temperature"])
    form = create_model("Sorted", label=str, confidence=float)
    response = client.responses.parse(
        model="sorter", instructions="Be kind.", input=text, text_format=form
    )
    assert response.output_parsed == form(label="delivery", confidence=response.confidence)
    assert response.ignored == ["input"]


def test_several_columns_come_as_an_object_and_a_missing_one_is_named(client, save, scripted):
    task = Task((Wording("1", "Sort it.\n\nFrom {{Country}}: {{question}}"),))
    save(task, Columns("Message", ("Country",)))
    reply = ask(client, json.dumps({"message": "Hi", "Country": "Norway", "Phone\ud800": "1"}))
    assert reply.ignored == ["messages.Phone?"]
    assert last_request(scripted).messages[-1] == user("From Norway: Hi")
    for text, lacking in (("Hi", "Country"), ('{"Country": "Norway"}', "Message")):
        with pytest.raises(openai.BadRequestError, match=f"lacks “{lacking}”") as refused:
            ask(client, text)
        assert refused.value.code == "missing_column"


class Teams(Enum):
    billing = "billing"
    lost = "card lost"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"category": str}, {"category": "Card lost"}),
        ({"team": Teams, "why": (str, "")}, {"team": "card lost"}),
        ({"teams": list[Teams]}, {"teams": ["card lost"]}),
    ],
)
def test_a_label_is_put_into_the_callers_type(client, save, scripted, fields, expected):
    says(scripted, "Card lost")
    save()
    ask(client)
    measured, model = last_request(scripted), create_model("Sorted", **fields)
    assert typed(client, model) == expected and last_request(scripted) == measured
    with client.responses.stream(
        model="sorter", input="Hi", text_format=create_model("T", t=str)
    ) as stream:
        assert stream.get_final_response().output_parsed.t == "Card lost"
    reply = ask(client, response_format={"type": "json_object"})
    assert json.loads(reply.choices[0].message.content) == {"Team": "Card lost"}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"team": Literal["Billing", "Other"]}, "Card lost"),
        ({"team": str, "urgency": int}, "gives Team, and has nothing for urgency"),
        ({"team": int}, "not of type 'integer'"),
    ],
)
def test_a_type_that_its_answers_cannot_fit_is_refused_unasked(
    client, save, scripted, fields, words
):
    save()
    with pytest.raises(openai.BadRequestError) as refused:
        typed(client, create_model("Sorted", **fields))
    assert words in refused.value.body["message"] and scripted.requests == []


def test_fields_are_put_under_the_callers_names_and_types(client, save, scripted):
    class Order(BaseModel):
        city: str
        order_no: str
        note: str = ""

    says(scripted, f"Here it is: {json.dumps(ORDER)}")
    save(Task(), Columns("Message", fields=tuple(ORDER)))
    assert typed(client, Order) == {"city": "Oslo", "order_no": "4711"}
    assert typed(client, create_model("Order", order_no=int)) == {"order_no": 4711}
    reply = ask(client, response_format={"type": "json_object"})
    assert json.loads(reply.choices[0].message.content) == ORDER
    with pytest.raises(openai.BadRequestError, match=r"does not fit the schema at \$.note"):
        typed(client, create_model("Order", note=str))
