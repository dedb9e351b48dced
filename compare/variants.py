"""Ids and labels that tell apart the variants in one run."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from backends.variant import Variant
from catalog.precisions import precision_name
from common.i18n import LANGUAGES, msg, tr, translations

NUMBER_SIGN = "#"  # No model's id holds one, so a variant's id is never that of another model.
TAUGHT, PROMPTED = msg("{model}, taught"), msg("{model}, prompted")


def variant_id_for(model: str, number: int) -> str:
    """Returns the id of a model's nth variant in a run. The first has the model's own id."""
    return model if number == 1 else f"{model}{NUMBER_SIGN}{number}"


def with_precision(name: str, precision: str | None) -> str:
    """Adds the precision to a model's name, as in "SmolLM2, 8-bit", if one was chosen."""
    if precision is None or precision == "auto":
        return name
    return tr("{model}, {precision}", model=name, precision=precision_name(precision))


def labelled(variants: Sequence[Variant]) -> dict[str, str]:
    """Gives each variant an id and a label, and returns the labels by id, in the same order."""
    labels = {}
    count_by_model = Counter[str]()
    for variant in variants:
        model = variant.entry.id
        count_by_model[model] += 1
        siblings = [other for other in variants if other.entry.id == model]
        labels[variant_id_for(model, count_by_model[model])] = _label(variant, siblings)
    return labels


def labelled_by_method(variants: Sequence[Variant]) -> dict[str, str]:
    """Does what `labelled` does and, if some are to be taught, adds each one's method."""
    if all(variant.entry.learned != "" for variant in variants):
        return labelled(variants)
    prompted = iter(labelled([one for one in variants if one.entry.learned != ""]).items())
    taught = iter(labelled([one for one in variants if one.entry.learned == ""]).items())
    labels = {}
    for variant in variants:
        if variant.entry.learned == "":
            variant_id, label = next(taught)
            labels[f"{variant_id}{NUMBER_SIGN}taught"] = tr(TAUGHT.template, model=label)
        else:
            variant_id, label = next(prompted)
            labels[variant_id] = tr(PROMPTED.template, model=label)
    return labels


def name_and_method(label: str) -> tuple[str, str]:
    """Splits a stored label of any language into a name and its method's words in today's."""
    for template in (TAUGHT.template, PROMPTED.template):
        for code in LANGUAGES:
            ending = translations(code).get(template, template).format(model="")
            if label.endswith(ending):
                return label.removesuffix(ending), tr(template, model="")
    return label, ""


def _label(variant: Variant, siblings: Sequence[Variant]) -> str:
    """Names the model, and the settings in which its variants differ."""
    differing = _differing_settings(variant, siblings)
    name = with_precision(variant.entry.name, differing.pop("precision", None))
    notes = [
        value if setting == "backend" else f"{setting}={value!s:.24}"
        for setting, value in differing.items()
    ]
    return f"{name} ({', '.join(notes)})" if notes else name


def _differing_settings(variant: Variant, siblings: Sequence[Variant]) -> dict[str, Any]:
    # A setting that only one backend reads, such as the device, is no difference between them.
    # So what a sibling's backend leaves out is filled in from its entry.
    siblings_settings = [
        sibling.entry.engine.model_dump(mode="json") | sibling.settings() for sibling in siblings
    ]
    return {
        setting: value
        for setting, value in variant.settings().items()
        if any(settings.get(setting) != value for settings in siblings_settings)
    }
