"""Settings: change a model or the defaults safely, and bring or take a di_config.json."""

from common.i18n import tr
from ui.catalogue import current_catalog
from ui.live import kept_current
from ui.settings.di_config import draw_di_config
from ui.settings.draft import SettingsDraft
from ui.settings.editor import draw_editor
from ui.settings.versions import draw_versions
from ui.settings.yaml_view import draw_yaml
from ui.state import inputs
from ui.state.drafts import draft_of


def show() -> None:
    catalog = current_catalog()
    draft = draft_of(SettingsDraft)
    draft.catch_up_with(catalog)
    labels = {
        "form": tr("Settings"),
        "transfer": tr("Import or export"),
        "versions": tr("Versions"),
        "text": tr("Edit as text"),
    }
    chosen, tab = inputs.tabs(inputs.field(draft, "tab"), labels)
    with kept_current() as live, tab:
        if chosen == "form":
            live += draw_editor(catalog)
        elif chosen == "transfer":
            draw_di_config(catalog)
        elif chosen == "versions":
            draw_versions()
        else:
            draw_yaml()
