"""What all pages share: the process's workspace, and the models to offer first."""

import threading
from contextlib import suppress

from access.passwords import has_sign_in
from assistants.named import CatalogWithAssistants, saved_in
from catalog.schema import Catalog
from common.errors import UserError
from common.logs import log_to_file
from compare.chat.columns import Column
from compare.previews import Readiness
from manage.workspace import Workspace
from ui.sign_in.identity import user, user_if_any

MAX_COLUMNS = 4

_lock = threading.Lock()
_workspace: Workspace | None = None


def workspace() -> Workspace:
    """Returns the workspace as the user who asks sees it. Pages have no way to any other."""
    if has_sign_in():
        return _process_workspace().seen_by(user_if_any())
    return _process_workspace()


def workspace_for_the_api() -> Workspace:
    """Returns what `abreast serve` sees too: all that is shared or was made at the machine."""
    return _process_workspace()


def _process_workspace() -> Workspace:
    global _workspace
    with _lock:
        if _workspace is None:
            log_to_file()
            _workspace = Workspace()
        return _workspace


def close_workspace() -> None:
    global _workspace
    with _lock:
        if _workspace:
            _workspace.close()
        _workspace = None


def catalog_in_use() -> Catalog:
    """Returns, for an action, the catalogue that the page was drawn with or a later one."""
    return workspace().catalog_store.last_good or workspace().catalog()


def catalog_with_assistants(catalog: Catalog | None = None) -> CatalogWithAssistants:
    """Returns the catalogue, by default the one in use, with the assistants that the user sees."""
    return CatalogWithAssistants.of(catalog or catalog_in_use(), workspace().assistants)


def writers(catalog: Catalog) -> dict[str, str]:
    """Returns the names, by id, of all that can answer. An encoder can only once it is taught."""
    is_encoder, names = workspace().previews.is_encoder, catalog.names()
    found = {
        model: name
        for model, name in names.items()
        if saved_in(catalog, model) or not is_encoder(catalog.models[model])
    }
    return found or names  # A page needs a model to show. An encoder says why it cannot answer.


def usual_models(catalog: Catalog) -> list[str]:
    """Returns the models of the last conversation, else the first two that can run."""
    last_used = dict.fromkeys(column.model for column in last_columns(catalog))
    return list(last_used) or most_promising(catalog)[:2]


def most_promising(catalog: Catalog) -> list[str]:
    """Returns the catalogue's models that write text, the readiest first.

    Until all are known, only those that cannot run move, or the order would be one of luck.
    """
    readiness = workspace().previews.readiness
    models = (model for model in writers(catalog) if not saved_in(catalog, model))
    found = {model: readiness(catalog.models[model]) for model in models}
    best = Readiness.UNKNOWN if Readiness.UNKNOWN in found.values() else Readiness.READY
    return sorted(found, key=lambda model: max(found[model], best))


def last_columns(catalog: Catalog) -> list[Column]:
    """Returns the columns of the user's last conversation whose models are still listed."""
    columns: list[Column] = []
    with suppress(UserError):
        for latest in workspace().conversations.latest(user(), limit=1):
            columns = [Column(**column) for column in latest.columns]
    return [column for column in columns if column.model in catalog.models][:MAX_COLUMNS]
