"""A setting's value for one model or the defaults, where it comes from, and whether it acts."""

from dataclasses import dataclass
from typing import Any, Literal

from backends.contract import SETTINGS, Backend
from backends.kinds import BACKENDS, backend_rules
from backends.preview import Preview
from backends.variant import with_its_precision
from catalog.fields import FIELDS, value_in
from catalog.mistakes import unmet
from catalog.schema import Catalog, Scope, precisions_in
from catalog.settings import Generation
from common.i18n import Message, msg
from weights.checkpoint import CHECKPOINT_KEYS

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
            "checkpoint": self.preview and self.preview.unloaded.checkpoint_defaults.get(key),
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

    @property
    def _kind(self) -> type[Backend] | None:
        return BACKENDS[self.catalog.models[self.scope].backend] if self.scope else None

    def applies(self, key: str) -> bool:
        """False for what belongs to another sort of backend: an address, or a server's threads."""
        if self._kind is None or self.is_own(key) or key in Generation.model_fields:
            return True
        alike = (
            [kind for kind in BACKENDS.values() if kind.local] if self._kind.local else [self._kind]
        )
        return key not in SETTINGS or any(key in kind.honours for kind in alike)

    def choices(self, key: str) -> list[str] | None:
        """Where they depend on the entry or the backends."""
        if key == "precision":
            return precisions_in(backend_rules())
        if self.scope and key == "backend":
            given, rules = self.catalog.models[self.scope].given(), backend_rules()
            local = BACKENDS[self["backend"]].local
            same_place = (name for name, kind in BACKENDS.items() if kind.local == local)
            return [name for name in same_place if not any(unmet(given, name, rules))]
        return list(self._kind.dialects) if self._kind and key == "dialect" else None

    def can_reset(self, key: str) -> bool:
        if not (self.is_own(key) and self.scope):
            return self.is_own(key)
        without = {**self.catalog.own[self.scope], key: None}
        return key != "backend" and not any(unmet(without, self["backend"], backend_rules()))

    def caveats(self) -> dict[str, Message]:
        found = _made_pointless(self) | self._unheeded()
        return {key: caveat for key, caveat in found.items() if self.applies(key)}

    def _unheeded(self) -> dict[str, Message]:
        if self.scope:
            entry = self.catalog.models[self.scope]
            variant = with_its_precision(entry)
            backend = self.preview.unloaded if self.preview else variant.kind(entry)
            found = backend.caveats(entry)
            if variant.backend != entry.backend and not entry.ready_made:
                found["precision"] = msg(
                    "{backend} does not have this precision, so the model runs on {other}.",
                    backend=entry.backend,
                    other=backend.name,
                )
            return found
        entries = self.catalog.models.values()
        one_of_each = {with_its_precision(entry).backend: entry for entry in entries}
        return {
            key: caveat
            for name, entry in one_of_each.items()
            for key, caveat in BACKENDS[name](entry).caveats(entry).items()
            if key not in BACKENDS[name].honours
            and (BACKENDS[name].local or key in Generation.model_fields)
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
    if values["json_schema"] or values["choices"]:
        reason = msg("No effect while the answer is forced.")
        found |= dict.fromkeys(("stop", "ignore_eos"), reason)
    if values["json_schema"]:
        found["choices"] = msg("No effect while a schema is set.")
    if values["max_new_tokens"] >= values["context_length"]:
        found["max_new_tokens"] = msg(
            "An answer ends when the context is full, at {count} tokens with the conversation.",
            count=values["context_length"],
        )
    return found
