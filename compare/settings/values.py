"""A setting's value for one model or the defaults, where it comes from, and whether it acts."""

from dataclasses import dataclass
from typing import Any, Literal

from backends.checkpoint import CHECKPOINT_KEYS
from backends.kinds import BACKENDS
from backends.preview import Preview
from catalog.fields import FIELDS, value_in
from catalog.schema import Catalog, Scope
from common.i18n import Message, msg

Origin = Literal["model", "defaults", "checkpoint", "built-in"]


@dataclass(frozen=True)
class Values:
    catalog: Catalog
    scope: Scope
    preview: Preview | None = None  # None until the model's own files have been read.

    def lookup(self, key: str) -> tuple[Any, Origin]:
        layers: dict[Origin, Any] = {
            "model": value_in(self.catalog.own[self.scope], key) if self.scope else None,
            "defaults": value_in(self.catalog.own[None], key),
            "checkpoint": self.preview.checkpoint_defaults.get(key) if self.preview else None,
        }
        given = ((value, origin) for origin, value in layers.items() if value is not None)
        return next(given, (FIELDS[key].default, "built-in"))

    def __getitem__(self, key: str) -> Any:
        return self.lookup(key)[0]

    def may_come_from_checkpoint(self, key: str) -> bool:
        """One that has not been read may well have a sampling value of its own."""
        unread = self.preview is None and key in CHECKPOINT_KEYS
        return unread and self.lookup(key)[1] == "built-in"

    def is_own(self, key: str) -> bool:
        return value_in(self.catalog.own[self.scope], key) is not None

    def caveats(self) -> dict[str, Message]:
        return _made_pointless(self) | self._unheeded()

    def _unheeded(self) -> dict[str, Message]:
        if self.scope:
            entry = self.catalog.models[self.scope]
            ask = self.preview.caveats if self.preview else BACKENDS[entry.backend](entry).caveats
            return ask(entry)
        one_of_each = {entry.backend: entry for entry in self.catalog.models.values()}
        return {
            key: caveat
            for name, entry in one_of_each.items()
            for key, caveat in BACKENDS[name](entry).caveats(entry).items()
            if key not in BACKENDS[name].honours
        }

    def overriding(self, key: str) -> list[str]:
        """The models that a change of this default would not reach."""
        if self.scope:
            return []
        names = self.catalog.names().items()
        return [name for model, name in names if value_in(self.catalog.own[model], key) is not None]


def _made_pointless(values: Values) -> dict[str, Message]:
    found: dict[str, Message] = {}
    if values["temperature"] == 0:
        reason = msg("No effect while the temperature is 0: the likeliest word always wins.")
        found |= dict.fromkeys(("top_p", "top_k", "seed"), reason)
    elif values["top_k"] == 1:
        reason = msg("No effect while top-k is 1: the likeliest word always wins.")
        found |= dict.fromkeys(("temperature", "top_p", "seed"), reason)
    if values["max_new_tokens"] >= values["context_length"]:
        found["max_new_tokens"] = msg(
            "An answer ends when the context is full, at {count} tokens with the conversation.",
            count=values["context_length"],
        )
    return found
