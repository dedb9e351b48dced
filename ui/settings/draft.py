"""The Settings page's draft."""

import time
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field, PrivateAttr, field_serializer

from catalog.saving import Edit
from catalog.schema import Catalog, Scope
from common.errors import UserError
from manage.settings.unsaved import UnsavedChanges
from ui import session
from ui.navigation import go_to
from ui.sign_in.identity import user
from ui.state.drafts import PageDraft, draft_of

DEFAULTS = "*"  # Stands for the defaults, where a model's id is expected. No model has it.


class ScopeEdits(BaseModel):
    """What was changed in the form of one model, or of the defaults."""

    edits: dict[str, Edit] = Field(default_factory=dict)  # By the setting's name.
    # Until when its model is known to have stayed in the catalogue.
    checked_at: float = Field(default_factory=time.time)

    _changes: UnsavedChanges | None = PrivateAttr(default=None)


class YamlEdit(BaseModel):
    original: str  # The file's text when the edit began.
    text: str


class UploadedConfig(BaseModel):
    name: str
    content: bytes


class SettingsDraft(PageDraft):
    page = "settings"

    tab: str = "form"
    scope: str = ""
    unsaved: dict[str, ScopeEdits] = Field(default_factory=dict)  # By a model's id, or `DEFAULTS`.
    yaml: YamlEdit | None = None

    trial_prompt: str = ""
    trial_model: str = ""

    pasted_config: str = ""
    uploaded_config: UploadedConfig | None = Field(default=None, exclude=True)
    # The address that was typed for an import's model, by the suggested one that it replaced.
    config_addresses: dict[str, str] = Field(default_factory=dict, exclude=True)
    config_same_as: str | None = Field(default=None, exclude=True)
    # The model that was picked for export, by the one that was offered first.
    export_models: dict[str, str] = Field(default_factory=dict, exclude=True)

    @field_serializer("unsaved", mode="wrap")
    def _only_those_with_edits(self, unsaved: dict[str, ScopeEdits], serialize: Any) -> Any:
        return serialize({scope: edited for scope, edited in unsaved.items() if edited.edits})

    def chosen_scope(self, catalog: Catalog) -> Scope:
        """Returns the model whose settings are open, or None for the defaults."""
        if self.scope not in (DEFAULTS, *catalog.models):
            usual = session.usual_models(catalog)[0]
            self.start_with(scope=usual)  # So that it is not stored where nobody had picked one.
            self.scope = usual
        return None if self.scope == DEFAULTS else self.scope

    def changes_to(self, scope: Scope) -> UnsavedChanges:
        """Returns the unsaved changes to a model or the defaults, which are edited in place."""
        edited = self.unsaved.setdefault(scope or DEFAULTS, ScopeEdits())
        if edited._changes is None:
            edited._changes = UnsavedChanges(scope, user(), edited.edits)
        return edited._changes

    def scopes_with_changes(self) -> list[Scope]:
        scopes = (scope for scope, edited in self.unsaved.items() if edited.edits)
        return [None if scope == DEFAULTS else scope for scope in scopes]

    def catch_up_with(self, catalog: Catalog) -> None:
        """Drops the edits of removed models, and those that have been saved elsewhere."""
        for model in self.unsaved.keys() - {DEFAULTS}:
            if model not in catalog.models or _was_removed(model, self.unsaved[model]):
                del self.unsaved[model]
        for scope in self.scopes_with_changes():
            self.changes_to(scope).drop_saved(catalog)


def _was_removed(model: str, edited: ScopeEdits) -> bool:
    """Returns whether a version of the catalogue has lacked the model since it was last checked.

    Then the model that has its id now is another one.
    """
    store = session.workspace().catalog_store
    with suppress(UserError):  # An unusable history must not stop the page.
        for version in store.versions.since(edited.checked_at):
            edited.checked_at = version.created_at
            with suppress(UserError):  # A broken file says nothing of its models.
                if model not in store.parse(version.content).models:
                    return True
    return False


def open_settings_of(model: str) -> None:
    draft = draft_of(SettingsDraft)
    draft.scope, draft.tab = model, "form"
    go_to("settings")
