"""The other ways to run a model's weights, which tuning and the verdict both try."""

from typing import Any

from backends.kinds import BACKENDS, backend_rules
from backends.variant import Variant
from catalog.overrides import with_overrides
from catalog.precisions import PRECISIONS, UNQUANTISED
from catalog.schema import Entry
from common.i18n import tr
from compare.variants import label_at

Changes = dict[str, Any]  # Settings by bare name.
TUNED = ("backend", "precision", "threads", "max_batch", "speculation")


def bits_of(precision: str | None) -> int:
    """16 stands for the original's, whether it has 16 or 32."""
    if precision is None or precision in UNQUANTISED:
        return 16
    return 8 if precision in PRECISIONS and PRECISIONS[precision].width > 1 else 4


def changed(entry: Entry, changes: Changes) -> Variant:
    return Variant.of(with_overrides(entry, changes, backend_rules()))


def engines_for(own: Variant) -> list[Changes]:
    """Every other engine and precision that is worth trying, the most faithful first."""
    if own.entry.ready_made or not own.kind.local or own.entry.engine.device != "cpu":
        return []
    found, form = [], own.entry.generation.form
    for name, kind in BACKENDS.items():
        if form and form not in kind.honours:  # It would refuse to answer.
            continue
        for asked in kind.offered or ("auto",) if kind.precisions and not kind.slow else ():
            precision = changed(own.entry, {"backend": name, "precision": asked}).precision
            if (name, precision) != (own.backend, own.precision):
                found.append({"backend": name, "precision": precision})
    return sorted(found, key=lambda changes: list(PRECISIONS).index(str(changes["precision"])))


def label_for(entry: Entry, changes: Changes) -> str:
    """The engine is named where the precision does not tell it."""
    precision = changes.get("precision")
    named = {key: value for key, value in changes.items() if key not in ("backend", "precision")}
    notes = [changes["backend"]] if "backend" in changes and bits_of(precision) == 16 else []
    notes += [f"{key}={value}" for key, value in named.items()]
    name = label_at(entry, precision)
    return tr("{model} ({notes})", model=name, notes=", ".join(notes)) if notes else name


def settings_text(backend: str, engine: dict[str, Any]) -> str:
    values = {"backend": backend, **engine}
    return ", ".join(f"{key}={values[key]}" for key in (*TUNED, "context_length") if key in values)
