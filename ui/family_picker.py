"""A row of buttons, each of which picks all the sizes of a family that fit."""

from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from assistants.named import saved_in
from catalog.schema import Catalog
from common.i18n import tr
from common.units import size_text
from compare.families import Family, Sizes, families_of, sizes_that_fit
from ui import session
from ui.state import inputs
from ui.state.inputs import Binding
from ui.state.tab import held
from ui.text import plain
from ui.widgets import side_by_side


@dataclass
class _LastClick:
    """It is kept, as a size may prove not to run only after the click."""

    list_name: str = ""  # The name of the binding whose models were replaced.
    family: str = ""
    sizes: Sizes | None = None
    models_before: list[str] = field(default_factory=list)  # They stay if no size can run.

    @property
    def models(self) -> list[str]:
        """The ids that the click put in the list."""
        picked = self.sizes.picked.values() if self.sizes else ()
        return list(picked or self.models_before)


def draw_family_picker(
    catalog: Catalog, models: Binding[list[str]], most: int, at_once: bool = False
) -> None:
    """Draws a button for each family, which makes its sizes the `models`.

    `at_once` is for a page that keeps all its models in memory.
    """
    entries = (catalog.models[m] for m in session.writers(catalog) if not saved_in(catalog, m))
    families, previews = families_of(entries), session.workspace().previews
    if not families:
        return
    with side_by_side(gap="xsmall", key="families"):
        st.caption(tr("Pick all sizes of"), width="content")
        fitting = {f.name: sizes_that_fit(f, previews, most, at_once) for f in families}
        for family in families:
            inputs.button(
                f":blue-badge[{plain(family.name)}]",
                partial(_take_click, models, family.name, fitting[family.name]),
                key=f"family-{family.name}",
                help=_hint(family, fitting[family.name]),
                type="tertiary",
            )
        _follow_last_click(models, fitting)


def _take_click(models: Binding[list[str]], family: str, sizes: Sizes) -> None:
    click = held(_LastClick)
    click.list_name, click.family, click.sizes = models.name, family, sizes
    click.models_before = list(models.value)
    models.change(click.models)


def _follow_last_click(models: Binding[list[str]], fitting: dict[str, Sizes]) -> None:
    """Says what the last click left out, and drops the sizes that have since proved not to run."""
    click = held(_LastClick)
    if not click.sizes or click.list_name != models.name or click.family not in fitting:
        return
    if click.models != models.value:
        return  # The user has picked others since.
    if not click.sizes.is_final and fitting[click.family] != click.sizes:
        click.sizes = fitting[click.family]
        models.change(click.models)
        st.rerun()  # The list of models is drawn already.
    if click.sizes.left_out:
        st.caption(plain(_left_out_text(click.sizes)), width="content")


def _hint(family: Family, sizes: Sizes) -> str:
    lines = []
    if sizes.picked:
        lines.append(
            tr("Picks {family} {sizes}.", family=family.name, sizes=", ".join(sizes.picked))
        )
    if sizes.download:
        lines.append(tr("{size} is downloaded once you start.", size=size_text(sizes.download)))
    if sizes.left_out:
        lines.append(_left_out_text(sizes))
    return plain(" ".join(lines))


def _left_out_text(sizes: Sizes) -> str:
    by_reason: dict[str, list[str]] = {}
    for size, reason in sizes.left_out.items():
        by_reason.setdefault(str(reason), []).append(size)
    parts = (
        tr("{model} ({notes})", model=", ".join(names), notes=reason)
        for reason, names in by_reason.items()
    )
    return tr("Left out: {sizes}.", sizes=", ".join(parts))
