"""The names under which pickers list models, and the other precisions to run them at."""

from collections.abc import Iterable, Mapping

from catalog.precisions import precision_name
from catalog.schema import Catalog
from common.i18n import msg, tr
from compare.previews import READINESS_NAMES, Readiness
from ui import session

ABOUT_FEWER_BITS = msg(
    "A model can be stored more coarsely, with fewer bits. It is then smaller and "
    "faster, and its answers change a little. Each such copy is made once."
)


def model_names(catalog: Catalog, with_encoders: bool = False) -> dict[str, str]:
    """Returns the models' names by id, each with its state unless all are ready."""
    previews = session.workspace().previews
    names = catalog.names() if with_encoders else session.writers(catalog)
    states = {model: previews.readiness(catalog.models[model]) for model in names}
    if set(states.values()) <= {Readiness.READY, Readiness.UNKNOWN}:
        return names
    return names | {
        model: f"{names[model]} · {READINESS_NAMES[state]}"
        for model, state in states.items()
        if state != Readiness.UNKNOWN
    }


def offer_key(offer: Mapping[str, str]) -> str:
    return " ".join(offer.values())


def offer_names(offers: Iterable[Mapping[str, str]]) -> dict[str, str]:
    return {
        offer_key(offer): tr(
            "{precision} on {backend}",
            precision=precision_name(offer["precision"]),
            backend=offer["backend"],
        )
        for offer in offers
    }
