"""The time, disk and download that a tuning will take, to tell the user before it starts."""

from collections.abc import Callable
from dataclasses import dataclass

from backends.preview import Preview
from backends.variant import Variant
from common.durations import duration_text
from common.i18n import Message, joined, msg
from common.units import size_text
from compare.alternatives import changed, engines_for
from compare.tuning.obstacles import loading_obstacle, precision_obstacle
from compare.tuning.plan import TuningPlan


@dataclass(frozen=True)
class Outlook:
    """What a tuning will take."""

    engines: int  # How many backends and precisions will be tried.
    disk: int  # In bytes, as is the download.
    download: int
    seconds: float

    def describe(self) -> Message:
        sentences = [
            msg(
                "Ways of running it to try: {count}. Measuring takes up to {time}, and preparing "
                "them comes on top.",
                count=self.engines,
                time=duration_text(self.seconds),
            )
        ]
        if self.disk:
            size = size_text(self.disk)
            sentences.append(msg("Their copies of the model take {size} of disk.", size=size))
        if self.download:
            sentences.append(msg("Downloading {size} comes on top.", size=size_text(self.download)))
        return joined(*sentences)


def outlook(
    current: Variant, plan: TuningPlan, preview_of: Callable[[Variant], Preview | None]
) -> Outlook | None:
    """Sums up the variants that the first stage will try.

    It returns None while any of their previews is still being found.
    """
    variants = [current]
    for changes in engines_for(current):
        alternative = changed(current.entry, changes)
        if not precision_obstacle(alternative, current, plan):
            variants.append(alternative)
    # All are asked for before the first is looked at, so that they are found at the same time.
    previews = [preview_of(variant) for variant in variants]
    footprints = []
    for variant, preview in zip(variants, previews, strict=True):
        if preview is None:
            return None
        if not loading_obstacle(variant, preview, plan):
            footprints.append(preview.footprint)
    disk = sum(sum(footprint.disk.values()) - footprint.download for footprint in footprints)
    download = max((footprint.download for footprint in footprints), default=0)  # They share it.
    return Outlook(len(footprints), disk, download, plan.seconds)
