"""What a speed test or a tuning stores about each variant that takes part in it."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from catalog.locations import Place
from common.i18n import Message
from weights.stored import Agreement


def _as_message(value: object) -> object:
    """Rebuilds a stored message, with the messages among its values, which have no type."""
    return Message.from_json(value) if isinstance(value, dict) else value


StoredMessage = Annotated[Message, BeforeValidator(_as_message)]


class MeasuredVariant(BaseModel):
    """A variant in a speed test."""

    model_config = ConfigDict(extra="allow")  # A backend may tell more of its weights' provenance.

    model: str  # The id of its entry in the catalogue.
    label: str
    backend: str

    # These are known only once it has loaded.
    source: dict[Place, str] | None = None
    speed_key: str | None = None
    revision: str | None = None
    weights_hash: str | None = None
    settings: dict[str, Any] | None = None  # The engine's and the sampling settings, as they ran.


class TriedVariant(MeasuredVariant):
    """A variant in a tuning. It has no speed key, so that no evaluation uses its rounds."""

    changes: dict[str, Any]  # From the catalogue's settings. The current variant has none.
    engine: dict[str, Any]  # All of its engine settings, with each `auto` decided.
    agreement: Agreement | None = None  # None where it was not measured.
    converted_folders: list[str] = []  # The copies of the weights that this tuning made for it.
    skipped: StoredMessage | None = None  # Why it was ruled out.
    over_limit: bool = False  # Whether it took more memory than the plan allows.

    # Both are set when the search ends, for the current variant and the finalists alone.
    search_rounds: int | None = None  # How many of its rounds belong to the search.
    final_rounds: int | None = None  # How many more it gets in the second measurement.

    @property
    def precision(self) -> str | None:
        return self.engine.get("precision")

    @property
    def is_finalist(self) -> bool:
        """Whether it was picked for the second measurement, as the current variant always is."""
        return self.final_rounds is not None
