"""What was measured is what runs: an evaluation, a sheet, Chat and the API send a row alike."""

import csv
import io
import json
import random
from dataclasses import replace

import pytest

from assistants.prompts import with_example_cells
from assistants.rows import as_message
from assistants.task import Task
from compare.chat.columns import Column
from files.documents import Attachment
from files.questions.reading import read_cases
from tests.asking import user
from tests.checkpoints import write_catalog
from tests.filling import replying, run_sheet
from tests.saving import save
from tests.test_api import client_for, in_this_process

TASKS = 24
REPLY = '{"Team": "billing"}'
WORDS = ("late", "退款", "{{Plan}}", '"quoted"', "a,b", "007", "two\nlines", "{", "é")
WORDINGS = (
    None,
    "Sort it.",
    "Sort it.\n\n«{{question}}»",
    "Sort it.\n\nPlan: {{plan}}\nMessage: {{Message}}",
    "{{Plan}} and {{Region}}",
    "Read this.\n\n{{Context}}\n\nFor {{Plan}}: {{Message}}",
)
OWN_PROMPTS = {
    "a": {},
    "b": {"system_prompt": "Own.", "generation": {"seed": 3, "temperature": 0.9}},
    "c": {
        "system_prompt": "Own.",
        "question_format": "Q: {{question}}",
        "examples": [{"question": "Own question", "answer": "Own answer"}],
    },
}
RULES = Attachment("rules.txt", "The rules. " * 30)
NOTES = Attachment("notes.txt", "\n\n".join(f"# Message{n}\nFirst things first." for n in range(4)))
FORMS = ({}, {"choices": (REPLY, "other")}, {"json_schema": '{"type": "object"}'})


class Drawn:
    """A task and its rows, drawn by chance."""

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.wording = WORDINGS[seed % len(WORDINGS)] or ""
        self.model = chance.choice(list(OWN_PROMPTS))
        named = [name for name in ("Plan", "Region") if name.lower() in self.wording.lower()]
        has_passage = "Context" in self.wording or chance.random() < 0.3
        self.read = ["Message", *named, *(["Context"] if has_passage else [])]
        self.system_prompts = chance.choice([[""], ["The set's."], ["One.", "Two.", ""]])
        self.has_turns = chance.random() < 0.4
        self.rows = [self._row(number) for number in range(4)]
        flags = {"prompt": "Message", "expected": "Team"}
        self.cases = tuple(read_cases("past.csv", self.file(team="billing"), flags))
        examples = [(self.cases[3].prompt, "billing"), ("Typed", "other")][: chance.randrange(3)]
        documents = chance.choice([(), (RULES,), (RULES, NOTES)])
        task = replace(
            Task.worded_as([self.wording] if self.wording else []),
            examples=tuple(examples),
            documents=documents,
            passage_tokens=256 if len(documents) > 1 else None,
            temperature=chance.choice([None, 0, 0.4]),
            **chance.choice(FORMS),
        )
        self.task = with_example_cells(task, self.cases)

    def _text(self, start):
        return " ".join([start, *self.chance.sample(WORDS, 2)])

    def _row(self, number):
        row = {header: self._text(f"{header}{number}") for header in (*self.read, "Unread")}
        if "Region" in row and number == 1:
            row["Region"] = ""
        if any(self.system_prompts):
            row["system_prompt"] = self.system_prompts[number % len(self.system_prompts)]
        if self.has_turns:
            first = as_message({header: self._text("First") for header in self.read})
            turns = [user(first), {"role": "assistant", "content": REPLY}]
            row["earlier_turns"] = json.dumps(turns)
        return row

    def file(self, team):
        text = io.StringIO()
        writer = csv.DictWriter(text, [*self.rows[0], "Team"])
        writer.writeheader()
        writer.writerows(row | {"Team": team} for row in self.rows)
        return text.getvalue().encode()

    def as_a_chat(self, row):
        """Returns the system prompt that a caller must give, if any, and the row's turns."""
        system_prompt = row["system_prompt"] if len(self.system_prompts) > 1 else ""
        message = as_message({header: row[header] for header in self.read})
        return system_prompt, [*json.loads(row.get("earlier_turns", "[]")), user(message)]


@pytest.fixture
def workspace(scripted_workspace, scripted, tmp_path):
    scripted.honours = scripted.honours | {"choices", "json_schema"}
    replying(scripted, lambda _: REPLY)
    source = {"backend": "scripted", "source": {"path": "a"}}
    write_catalog(tmp_path, {model: source | own for model, own in OWN_PROMPTS.items()})
    return scripted_workspace


def test_an_evaluation_a_sheet_chat_and_the_api_send_the_same_request(workspace, scripted):
    def sent(number):
        """Returns what was sent for the row since the last call."""
        requests = [request for _, request in scripted.requests]
        scripted.requests.clear()
        [request] = [one for one in requests if f"Message{number} " in one.messages[-1]["content"]]
        return request.messages, request.generation.model_dump()

    with in_this_process(workspace) as port:
        client = client_for(f"http://127.0.0.1:{port}")
        for seed in range(TASKS):
            drawn, name, number = Drawn(seed), f"task {seed}", seed // len(WORDINGS) % 3
            saved = save(workspace, name, drawn.task, drawn.cases, models=drawn.model, seed=seed)
            measured = sent(number)
            # Or the sheet would be given the evaluation's answers, and send nothing.
            workspace.evaluations.store.evaluations.delete(saved.evaluation_id)

            run_sheet(workspace, drawn.file(team=""), assistant=name)
            assert sent(number) == measured, f"A sheet, with the seed {seed}"

            system_prompt, turns = drawn.as_a_chat(drawn.rows[number])
            conversation = workspace.new_conversation([Column(name)], system_prompt or None)
            for turn in turns[::2]:
                conversation.ask(turn["content"], workspace.catalog_with_assistants()).job.wait(60)
            assert sent(number) == measured, f"Chat, with the seed {seed}"

            system = [{"role": "system", "content": system_prompt}] if system_prompt else []
            client.chat.completions.create(model=name, messages=system + turns)
            assert sent(number) == measured, f"The API, with the seed {seed}"
