"""An assistant: a variant, a task and a seed. Whatever asks one gets its request from here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from assistants import prompts
from assistants.columns import Columns
from assistants.rows import row_in
from assistants.task import Task
from backends.contract import ChatMessage
from backends.kinds import backend_rules
from catalog.answer_forms import FORMS
from catalog.overrides import with_overrides
from catalog.schema import Entry
from runs.prompts import ModelRequest
from scoring.case import Case

Method = Literal["prompted", "taught"]


@dataclass(frozen=True)
class Assistant:
    """All that decides its answers. A catalogue's entry is one too, with the entry's own prompt."""

    entry: Entry  # A copy of the variant that was scored, with the task's settings applied.
    task: Task = field(default_factory=Task)  # It has one wording at most.
    seed: int | None = None  # Only a catalogue's entry has none.
    columns: Columns = field(default_factory=Columns)

    @property
    def learned(self) -> str | None:
        """The hash of what was learned, if it was taught."""
        return self.entry.learned

    @property
    def method(self) -> Method:
        return "taught" if self.learned else "prompted"

    @property
    def is_from_catalog(self) -> bool:
        return self.seed is None

    @property
    def answers_each_row_alone(self) -> bool:
        """Whether it sorts or extracts, and was scored with no earlier turns to sway it."""
        columns = self.columns
        has_a_form = columns.has_labels or columns.fields or self.entry.generation.form
        return bool(has_a_form or columns.others) and not columns.has_earlier_turns

    @property
    def seeded_entry(self) -> Entry:
        """The entry with the assistant's seed among its settings."""
        if self.seed is None:
            return self.entry
        return self.entry.with_values({"generation": {"seed": self.seed}})

    def request(self, case: Case, added_system: str | None = None) -> ModelRequest:
        """Returns what the model is sent for the row, with any system text that a caller adds."""
        if added_system is not None and self._takes_the_callers_system_prompt(case):
            case, added_system = replace(case, system_prompt=added_system), None
        [wording] = prompts.wordings_of(self.task)
        prompt = prompts.prompt_for(self.task, wording, case, self.entry.system_prompt)
        if added_system:
            own = self.entry.system_prompt if prompt.system_prompt is None else prompt.system_prompt
            prompt = replace(prompt, system_prompt=f"{own}\n\n{added_system}".lstrip())
        return prompt.request(self.entry, self.seed)

    def _takes_the_callers_system_prompt(self, case: Case) -> bool:
        """Returns whether a caller's system text stands in for the model's, and is not added."""
        if self.is_from_catalog:
            entry = self.entry
            return not (entry.examples or entry.question_format or entry.generation.form)
        return self.columns.system_prompt_for_each_row and not case.system_prompt

    def request_for(self, messages: Sequence[ChatMessage]) -> ModelRequest:
        """Returns the request for a chat, whose last message from the user is the row.

        Its system messages are merged and added. It raises `MissingColumn` if the row lacks one.
        """
        system = [message["content"] for message in messages if message["role"] == "system"]
        turns = [message for message in messages if message["role"] != "system"]
        asked = [index for index, message in enumerate(turns) if message["role"] == "user"]
        last = asked[-1] if asked else -1
        text = turns[last]["content"] if asked else ""
        row = Case(text) if self.is_from_catalog else row_in(text, self.columns)
        earlier = tuple((turn["role"], turn["content"]) for turn in turns[: max(last, 0)])
        added = "\n\n".join(filter(None, system)) if system else None
        entry, sent = self.request(replace(row, earlier_turns=earlier), added)
        return ModelRequest(entry, [*(sent if asked else sent[:-1]), *turns[last + 1 :]])

    def with_task(self, task: Task) -> "Assistant":
        """Returns the same variant with another task, whose settings are applied to it."""
        return replace(self, entry=prompts.applied(task, self.entry), task=task)

    def with_settings(self, overrides: Mapping[str, Any]) -> "Assistant":
        """Returns it with these settings, by their bare names, in place of its own."""
        entry, task, seed = (
            with_overrides(self.entry, overrides, backend_rules()),
            self.task,
            self.seed,
        )
        if "temperature" in overrides:
            task = replace(task, temperature=None)
        if "context_length" in overrides:
            task = replace(task, context_length=None)
        if not overrides.keys().isdisjoint(FORMS):
            task = replace(task, choices=(), json_schema=None)
        if seed is not None and overrides.get("seed") is not None:
            seed = entry.generation.seed
        return replace(self, entry=entry, task=task, seed=seed)

    def named(self, name: str) -> "Assistant":
        """Returns it under a name, which its replies then carry in place of its model's."""
        return replace(self, entry=self.entry.model_copy(update={"id": name, "label": name}))
