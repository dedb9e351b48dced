"""Reports: single HTML files that need no network."""

from collections.abc import Sequence
from pathlib import Path

import jinja2
from plotly.offline import get_plotlyjs

from common.i18n import language
from ui.charting import Chart

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True
)


def render(template: str, charts: Sequence[Chart], **values: object) -> bytes:
    for chart in charts:
        chart.figure.update_layout(template="plotly_white")
    page = _templates.get_template(template)
    return page.render(values, charts=charts, language=language.get(), plotly=get_plotlyjs).encode()
