"""A page's draft: all that was typed or picked on it, and is not yet sent or saved.

Each tab has its own copy. One draft for each page is stored for a browser and a role, so that it
is there after a reload, in a new tab and after a restart.
"""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar, cast

import streamlit as st
from pydantic import BaseModel, PrivateAttr

from common.errors import UserError
from common.i18n import msg
from history.page_drafts import DraftAddress, StoredDraft, restored, shortened
from history.records import new_id
from ui import session
from ui.headers import PAGES_COOKIE
from ui.notices import toast
from ui.sign_in.identity import user
from ui.state.tab import held
from ui.state.upgrades import Values, upgraded

DAMAGED = msg("What was typed on this page earlier could not be read, so the page starts anew.")
_SIGNS_OF_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, UserError)


class PageDraft(BaseModel):
    """The base of each page's draft. A field with `exclude=True` lasts only as long as its tab."""

    page: ClassVar[str]
    # Raise it when a released draft would no longer be read rightly, and add to `upgrades.py`.
    version: ClassVar[int] = 1

    _last_stored: Values = PrivateAttr(default_factory=dict)

    def start_with(self, **usual_values: Any) -> None:
        """Fills in the fields that have no value yet. They are stored only once they change."""
        unset = usual_values.keys() - self.model_fields_set
        for name in unset:
            setattr(self, name, usual_values[name])
        self._last_stored |= self.model_dump(mode="json", include=unset)


SomeDraft = TypeVar("SomeDraft", bound=PageDraft)


def _browser_id() -> str:
    """Returns the id in the browser's cookie. Without cookies, each tab counts as a browser."""
    return str(st.context.cookies.get(PAGES_COOKIE, ""))[:64] or new_id()


@dataclass
class _OpenDrafts:
    browser: str = field(default_factory=_browser_id)
    by_page: dict[str, PageDraft] = field(default_factory=dict)
    in_use: set[str] = field(default_factory=set)  # The pages whose drafts may have changed.

    def address(self, page: str) -> DraftAddress:
        return DraftAddress(user().id, self.browser, page)


def draft_of(kind: type[SomeDraft]) -> SomeDraft:
    """Returns this tab's draft of a page. At first that is the one which the browser last had."""
    drafts = held(_OpenDrafts)
    if kind.page not in drafts.by_page:
        draft = _load(kind, drafts.address(kind.page))
        draft._last_stored = draft.model_dump(mode="json")
        drafts.by_page[kind.page] = draft
    drafts.in_use.add(kind.page)
    return cast(SomeDraft, drafts.by_page[kind.page])


def _load(kind: type[SomeDraft], address: DraftAddress) -> SomeDraft:
    store = session.workspace().page_drafts
    try:
        stored, long_texts = store.with_long_texts(address)
    except (UserError, OSError):  # An unusable history must not stop a page.
        return kind()
    if stored is None:
        return kind()
    try:
        return kind.model_validate(restored(_values_in(stored, kind), long_texts))
    except _SIGNS_OF_DAMAGE:
        toast(DAMAGED)
        with suppress(UserError, OSError):
            store.discard(address)
        return kind()


def _values_in(stored: StoredDraft, kind: type[PageDraft]) -> Values:
    return upgraded(kind.page, json.loads(stored.json), stored.version, kind.version)


def store_drafts() -> None:
    """Stores each draft that has changed."""
    drafts = held(_OpenDrafts)
    for page in list(drafts.in_use):
        with suppress(UserError, OSError):  # It is tried again after the next run.
            _store(drafts.by_page[page], drafts.address(page))


def begin_page() -> None:
    """Stops looking for changes in the drafts of the pages that were drawn before."""
    held(_OpenDrafts).in_use.clear()


def _store(draft: PageDraft, address: DraftAddress) -> None:
    before, now = draft._last_stored, draft.model_dump(mode="json")
    if now == before:
        return
    long_texts: dict[str, str] = {}

    def with_changes(stored: StoredDraft | None) -> StoredDraft:
        try:
            values = _values_in(stored, type(draft)) if stored else {}
            copy_changes(before, now, values, _tables_in(draft))
        except _SIGNS_OF_DAMAGE:  # It was whole when this tab read it, so the tab's replaces it.
            values = now
        return StoredDraft(draft.version, json.dumps(shortened(values, long_texts)))

    session.workspace().page_drafts.change(address, with_changes, long_texts)
    draft._last_stored = now


def _tables_in(draft: PageDraft) -> set[str]:
    """Returns the names of the fields that hold entries by id."""
    return {name for name, value in draft if isinstance(value, dict)}


def copy_changes(before: Values, now: Values, stored: Values, tables: set[str]) -> None:
    """Writes what this tab has changed, and leaves what other tabs have stored.

    A table is compared entry by entry, so that two tabs can each work on an entry of their own.
    """
    for name in before.keys() - now.keys():
        stored.pop(name, None)
    for name, value in now.items():
        if name in before and before[name] == value:
            continue
        if name in tables:
            copy_changes(before[name], value, stored.setdefault(name, {}), tables=set())
        else:
            stored[name] = value
