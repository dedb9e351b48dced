"""Settings: change a model or the defaults safely, and bring or take a di_config.json."""

from common.i18n import tr
from ui.catalogue import current_catalog
from ui.live import kept_current
from ui.notices import draw_notice
from ui.settings.di_config import draw_di_config
from ui.settings.editor import draw_editor
from ui.settings.versions import draw_versions
from ui.settings.yaml_view import draw_yaml
from ui.widgets import open_tab


def show() -> None:
    catalog = current_catalog()
    draw_notice()
    labels = {"form": tr("Settings"), "transfer": "di_config.json", "versions": tr("Versions")}
    chosen, tab = open_tab(labels | {"text": "YAML"}, "settings-tab")
    with kept_current() as live, tab:
        if chosen == "form":
            live += draw_editor(catalog)
        elif chosen == "transfer":
            draw_di_config(catalog)
        elif chosen == "versions":
            draw_versions()
        else:
            draw_yaml()
