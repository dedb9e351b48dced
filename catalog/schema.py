"""The shape of `models.yaml`."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from catalog.settings import AnyCase, Engine, Generation, Invalid, Section, Text, setting
from common.errors import UserError
from common.i18n import msg

VERSION = 1

Place = Literal["modelscope", "huggingface", "path"]
# Each backend's name, and the entry key that it cannot do without.
BackendNeeds = Mapping[str, str]
Scope = str | None  # A model's id, or None for the defaults.


class Defaults(Section):
    """What every model inherits."""

    system_prompt: Text = setting(
        "",
        "System prompt",
        "Standing instructions that the model reads before every conversation.",
    )
    engine: Engine = Engine()
    generation: Generation = Generation()


class Entry(Defaults):
    """One model."""

    id: str = Field("", exclude=True)
    label: Text = setting("", "Name", "What pages call the model. Left empty, it is the id.")
    licence: Text = setting("", "Licence", "The terms of the weights, shown before a download.")
    backend: Annotated[str, AnyCase] = setting(..., "Backend", "The engine that runs the model.")
    source: dict[Annotated[Place, AnyCase], Text] = setting(
        {},
        "Source",
        "Where the weights come from: modelscope and huggingface ids, tried in the order "
        "written, or the path of a folder.",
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
    di_config: Text | None = setting(
        None,
        "Imported di_config.json",
        "The file that this entry came from, as JSON text. Only an export reads it, "
        "to give back the keys that Abreast does not use.",
    )

    @field_validator("source")
    @classmethod
    def _usable_source(cls, source: dict[Place, str]) -> dict[Place, str]:
        if "path" in source and len(source) > 1:
            raise Invalid(msg("Give either a path or hub ids, not both."))
        for place, name in source.items():
            if place != "path" and not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name):
                raise Invalid(msg("“{name}” is not a hub id. Write it as owner/name.", name=name))
        return source

    @field_validator("revision")
    @classmethod
    def _usable_revision(cls, revision: str | None) -> str | None:
        if revision is not None and not re.fullmatch(r"\w[\w.+-]*(/\w[\w.+-]*)*", revision):
            raise Invalid(msg("Write the name of a branch, a tag or a commit."))
        return revision

    @property
    def name(self) -> str:
        return self.label or self.id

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
            msg(
                "There is no model “{model}” in {file}. Try one of: {near}.",
                model=model_id,
                file=self.file,
                near=", ".join(near),
            )
        )
