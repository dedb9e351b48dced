"""What all charts share. Nothing here needs Streamlit, so a report can use it too."""

import html
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import plotly.graph_objects as go

from compare.speed.cells import Spread

# Okabe and Ito's palette, with two of Paul Tol's: told apart with any colour vision, on a light
# or a dark page.
PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#999999",
    "#999933",
    "#56B4E9",
    "#D55E00",
    "#AA4499",
)
GUIDE = {"color": "#888888", "dash": "dot", "width": 1}


@dataclass(frozen=True)
class Chart:
    key: str
    title: str
    note: str
    figure: go.Figure


def colour_of(model: str, catalogue: Iterable[str], variant_number: int = 1) -> str:
    """Returns a model's colour, which is the same on every page.

    Its further variants, numbered from 2, take colours that are far from that one.
    """
    models = list(catalogue)
    place = models.index(model) if model in models else zlib.crc32(model.encode())
    return PALETTE[(place + 4 * (variant_number - 1)) % len(PALETTE)]


def label(text: object) -> str:
    """Escapes a text for Plotly, which reads some HTML in every text."""
    return html.escape(str(text), quote=False)


def whiskers(middles: list[float | None], spreads: list[Spread]) -> dict[str, object]:
    """Returns Plotly's error bars, which reach from each spread's lowest value to its highest."""
    pairs = [(middle or 0, s.values or (0,)) for middle, s in zip(middles, spreads, strict=True)]
    return {
        "array": [max(0, values[-1] - middle) for middle, values in pairs],
        "arrayminus": [max(0, middle - values[0]) for middle, values in pairs],
        "thickness": 1.2,
    }


def figure(traces: Iterable[object], x_title: str, y_title: str = "", rows: int = 0) -> go.Figure:
    """Returns a figure in the dashboard's style. With `rows`, its y axis lists that many names."""
    axis = {"rangemode": "tozero", "automargin": True, "title_font_size": 13}
    names = {"type": "category", "autorange": "reversed"} if rows else {}
    return go.Figure(list(traces)).update_layout(
        height=min(900, max(200, 110 + 48 * rows)) if rows else 320,
        margin={"l": 0, "r": 12, "t": 30, "b": 0},
        legend={"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0, "traceorder": "normal"},
        xaxis={**axis, "title_text": x_title},
        yaxis={**axis, **names, "title_text": y_title},
    )
