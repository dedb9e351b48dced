"""The other ways to run a model's weights, which tuning and an evaluation's search both try."""

from typing import Any

from backends.kinds import BACKENDS, backend_rules
from backends.variant import Variant
from catalog.overrides import with_overrides
from catalog.precisions import PRECISIONS, UNQUANTISED
from catalog.schema import Entry
from common.i18n import tr
from compare.variants import with_precision

Changes = dict[str, Any]  # New values for an entry's settings, by the settings' bare names.
TUNED = ("backend", "precision", "threads", "max_batch", "speculation")  # What a search changes.


def bits_of(precision: str | None) -> int:
    """Returns the bits that a weight keeps. 16 stands for unquantised, even if that is 32."""
    if precision is None or precision in UNQUANTISED:
        return 16
    if precision in PRECISIONS and PRECISIONS[precision].width > 1:
        return 8
    return 4


def changed(entry: Entry, changes: Changes) -> Variant:
    """Returns the variant that the entry becomes with these changes."""
    return Variant.of(with_overrides(entry, changes, backend_rules()))


def engines_for(current: Variant) -> list[Changes]:
    """Lists every other backend and precision that is worth trying, the most faithful first."""
    entry = current.entry
    if entry.ready_made or not current.kind.local or entry.engine.device != "cpu":
        return []
    form = entry.generation.form
    alternatives: list[Changes] = []
    for backend, kind in BACKENDS.items():
        would_refuse_the_form = form and form not in kind.honours
        if would_refuse_the_form or kind.slow or not kind.precisions:
            continue
        for offered in kind.offered or ("auto",):
            precision = changed(entry, {"backend": backend, "precision": offered}).precision
            if (backend, precision) != (current.backend, current.precision):
                alternatives.append({"backend": backend, "precision": precision})
    most_faithful_first = list(PRECISIONS)
    return sorted(alternatives, key=lambda changes: most_faithful_first.index(changes["precision"]))


def label_for(entry: Entry, changes: Changes) -> str:
    """Names the entry with these changes, as in "SmolLM2, 8-bit (on 2 cores)"."""
    precision = changes.get("precision")
    notes = []
    if "backend" in changes and changes["backend"] != _implied_backend(precision):
        notes.append(changes["backend"])
    for setting, value in changes.items():
        if setting == "max_batch" and value > 1:
            notes.append(tr("{count} answers at once", count=value))
        elif setting not in ("backend", "precision"):
            notes.append(_change_text(setting, value))
    name = with_precision(entry.name, precision)
    return tr("{model} ({notes})", model=name, notes=", ".join(notes)) if notes else name


def _change_text(setting: str, value: Any) -> str:
    if setting == "threads":
        return tr("on 1 core") if value == 1 else tr("on {count} cores", count=value)
    if setting == "max_batch":
        return tr("{count} at a time", count=value)
    if setting == "speculation":
        return tr("not guessing ahead") if value == "none" else tr("guessing ahead")
    return f"{setting}={value}"


def _implied_backend(precision: str | None) -> str | None:
    """A quantised precision stands for the first backend that has it, unless another is named."""
    able = (name for name, kind in BACKENDS.items() if precision in kind.precisions)
    return next(able, None) if bits_of(precision) < 16 else None


def settings_text(backend: str, engine: dict[str, Any]) -> str:
    """Lists the settings that a user needs in order to run a variant, as KEY=VALUE."""
    values = {"backend": backend, **engine}
    return ", ".join(f"{key}={values[key]}" for key in (*TUNED, "context_length") if key in values)
