"""The shape of `models.yaml`."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from catalog.chat_formats import CHAT_FORMATS
from catalog.invalid import Invalid
from catalog.locations import Place, as_source, gguf_name, usable_source, usable_url, variable_name
from catalog.precisions import PRECISIONS
from catalog.settings import AnyCase, EngineSettings, Generation, Section, Text, setting
from common.errors import UserError

VERSION = 1
MAX_EXAMPLES = 50
QUESTION = "{{question}}"
PROMPTING = ("system_prompt", "examples", "question_format")  # What comes with each question.
BARE_SOURCES = ("adapter", "draft_model")  # Each may be written as just a hub id or a folder.
SOURCES = ("source", *BARE_SOURCES)
NOT_IN_FILES = ("id", "learned", "for_other_fields")  # What Abreast fills in of an entry.

Source = Annotated[dict[Annotated[Place, AnyCase], Text], AfterValidator(usable_source)]
Scope = str | None  # A model's id, or None for the defaults.


@dataclass(frozen=True)
class Rules:
    """What a backend asks of its entries."""

    required: tuple[tuple[str, ...], ...]  # One key, at least, of each group.
    dialects: tuple[str, ...] = ()
    precisions: tuple[str, ...] = ()


BackendRules = Mapping[str, Rules]


def precisions_in(backends: BackendRules) -> list[str]:
    """Any backend's, as a model may fall back, and the defaults reach every backend."""
    offered = (name for rules in backends.values() for name in rules.precisions)
    return ["auto", *dict.fromkeys((*PRECISIONS, *offered))]


class Defaults(Section):
    """What every model inherits."""

    system_prompt: Text = setting(
        "",
        "System prompt",
        "Standing instructions that the model reads before every conversation.",
    )
    engine: EngineSettings = EngineSettings()
    generation: Generation = Generation()


class Example(Section):
    question: Text
    answer: Text


def _is_empty(value: object) -> bool:
    return not value


def _is_unset(value: object) -> bool:
    return value is None


def _has_the_question(written: str) -> str:
    if written and QUESTION not in written:
        raise Invalid("Put {mark} where the question goes.", mark=QUESTION)
    return written


class Entry(Defaults):
    """One model."""

    id: str = Field("", exclude=True)
    # Of a taught model: the hash of what it learned, or "" before that. No file may set it.
    learned: str | None = Field(None, exclude_if=_is_unset)
    # Of a taught model: the entry that is prompted for the fields which cannot be taught, as JSON.
    for_other_fields: dict[str, Any] | None = Field(None, exclude_if=_is_unset)
    label: Text = setting("", "Name", "What pages call the model. Left empty, it is the id.")
    licence: Text = setting("", "Licence", "The terms of the weights, shown before a download.")
    backend: Annotated[str, AnyCase] = setting(..., "Backend", "The engine that runs the model.")
    source: Source = setting(
        {},
        "Source",
        "Where the weights come from: modelscope and huggingface ids, tried in the order "
        "written, or the path of a folder or a GGUF file. For a server, only the tokenizer is "
        "taken.",
    )
    gguf: Annotated[Text, AfterValidator(gguf_name)] | None = setting(
        None,
        "GGUF file",
        "The ready-made file to take from the source. Of a file in several parts, name the first.",
    )
    revision: Text | None = setting(
        None, "Revision", "A branch, tag or commit on the hub. Left empty, it is the main branch."
    )
    trust_remote_code: bool = setting(
        False,
        "Trust the model's code",
        "Let transformers run Python code that comes with the model. "
        "Turn it on only for a publisher that you trust.",
    )
    adapter: Annotated[Source, BeforeValidator(as_source)] = setting(
        {},
        "Adapter",
        "A LoRA fine-tune, as a hub id or a folder. It is merged into the model. "
        "With no source, the base model is the one that the adapter names.",
    )
    draft_model: Annotated[Source, BeforeValidator(as_source)] = setting(
        {},
        "Draft model",
        "A much smaller model of the same family, as a hub id or a folder. It writes ahead and "
        "this model checks its words, which is faster for one person at a time. "
        "Only openvino has it.",
        exclude_if=_is_empty,
    )
    chat_format: Text | None = setting(
        None,
        "Prompt format",
        "For a model with no chat template: chatml, chatglm2, chatglm3, llama2, baichuan, "
        "wizardlm, wizardcode, or a Jinja template of your own.",
    )
    examples: tuple[Example, ...] = setting(
        (),
        "Examples",
        "Pairs of a question and an answer, sent as earlier turns before every conversation.",
        max_length=MAX_EXAMPLES,
        exclude_if=_is_empty,
    )
    question_format: Annotated[Text, AfterValidator(_has_the_question)] = setting(
        "",
        "Text around each question",
        "Each question is sent inside this text, at the word question in double curly brackets.",
        exclude_if=_is_empty,
    )
    url: Annotated[Text, AfterValidator(usable_url)] | None = setting(
        None, "Server address", "Where the server listens, such as http://127.0.0.1:8000/v1."
    )
    remote_model: Text | None = setting(
        None, "Model on the server", "The server's name for it. Needed where it has several."
    )
    api_key_env: Annotated[Text, AfterValidator(variable_name)] | None = setting(
        None,
        "Key's variable",
        "The name of the environment variable that holds the server's key. "
        "The key itself is never written down.",
    )
    dialect: Annotated[Text, AnyCase] | None = setting(
        None,
        "Dialect",
        "Which kind of server it is, as their parameters differ. Left empty, it is detected.",
    )
    timeout_s: float | None = setting(
        None,
        "Timeout",
        "How many seconds the server may stay silent. Left empty, it is 120.",
        higher="A busy server gets more time.",
        lower="A dead server is noticed sooner.",
        ge=0.1,
        le=86_400,
    )
    di_config: Text | None = setting(
        None,
        "Imported di_config.json",
        "The file that this entry came from, as JSON text. Only an export reads it, "
        "to give back the keys that Abreast does not use.",
    )

    @field_validator("chat_format")
    @classmethod
    def _usable_format(cls, written: str | None) -> str | None:
        if written is None or "{{" in written:
            return written
        if (name := written.strip().lower()) in CHAT_FORMATS:
            return name
        known = ", ".join(CHAT_FORMATS)
        raise Invalid("Use one of: {known}; or write a Jinja template.", known=known)

    @field_validator("revision")
    @classmethod
    def _usable_revision(cls, revision: str | None) -> str | None:
        if revision is not None and not re.fullmatch(r"\w[\w.+-]*(/\w[\w.+-]*)*", revision):
            raise Invalid("Write the name of a branch, a tag or a commit.")
        return revision

    @property
    def name(self) -> str:
        return self.label or self.id

    @property
    def ready_made(self) -> bool:
        """Whether its weights are a GGUF file. Ollama's have no suffix."""
        path = self.source.get("path", "")
        return bool(self.gguf) or path.lower().endswith(".gguf") or os.path.isfile(path)

    def generation_over(self, checkpoint_defaults: Mapping[str, Any]) -> Generation:
        return Generation.model_validate({**checkpoint_defaults, **self.generation.given()})

    @property
    def other_fields_entry(self) -> "Entry | None":
        if self.for_other_fields is None:
            return None
        return Entry.model_validate({**self.for_other_fields, "id": self.id})

    def with_values(self, values: Mapping[str, Any]) -> "Entry":
        return Entry.model_validate({**overlay(self.given(), values), "id": self.id})

    def to_json(self) -> dict[str, Any]:
        """Unwritten generation settings are left out, as the checkpoint may supply them."""
        generation = self.generation.model_dump(mode="json", exclude_unset=True)
        return {**self.model_dump(mode="json"), "label": self.name, "generation": generation}


def overlay(base: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """Later wins, setting by setting."""
    merged = {**base, **later}
    for section in ("engine", "generation"):
        merged[section] = {**base.get(section, {}), **later.get(section, {})}
    return merged


@dataclass(frozen=True)
class Catalog:
    file: Path
    models: dict[str, Entry]
    content: bytes
    written: dict[str, Any]  # As plain data, in which every scalar is text.
    own: dict[Scope, dict[str, Any]]  # The values that each gives itself, with their types.

    def names(self) -> dict[str, str]:
        """By id. Where two models share a name, each has its id added."""
        uses = Counter(entry.name for entry in self.models.values())
        return {
            model: entry.name if uses[entry.name] == 1 else f"{entry.name} ({model})"
            for model, entry in self.models.items()
        }

    def entry(self, model_id: str) -> Entry:
        if model_id in self.models:
            return self.models[model_id]
        near = get_close_matches(model_id.lower(), self.models, n=3) or list(self.models)[:10]
        raise UserError(
            "There is no model “{model}” in {file}. Try one of: {near}.",
            model=model_id,
            file=self.file,
            near=", ".join(near),
        )
