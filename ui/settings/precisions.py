"""What each precision means, and what it would take for one model."""

from backends.preview import Preview
from catalog.precisions import PRECISIONS
from catalog.schema import Entry
from common.i18n import tr
from common.units import size_text
from compare.cost import expected_variant
from compare.wording import agreement_text
from ui import session
from ui.widgets import text_table


def draw_precisions(entry: Entry | None) -> None:
    """Without an entry, for the defaults, there are no sizes."""
    rows = []
    for key, precision in PRECISIONS.items():
        row = {
            tr("Precision"): f"{key}: {precision.name}",
            tr("Effect"): str(precision.explanation),
        }
        if entry:
            changed = entry.with_values({"engine": {"precision": key}})
            seen = session.workspace().previews.get(changed)
            row[tr("Engine")] = expected_variant(changed, seen).backend
            row |= dict(zip((tr("Memory"), tr("Disk")), _sizes(seen), strict=True))
            if seen and seen.inspected and (same := seen.unloaded.agreement()):
                row[tr("Effect")] += " " + tr("Measured: {result}.", result=agreement_text(same))
        rows.append(row)
    text_table(rows)


def _sizes(seen: Preview | None) -> tuple[str, str]:
    """The disk is what a converted copy takes, beside the download."""
    if not (seen and seen.inspected):
        return ("–", "–") if seen else ("…", "…")
    memory, copy = size_text(seen.footprint.peak_memory), seen.footprint.converted
    if seen.footprint.peak_memory > seen.free_memory:
        memory = tr("{size}, too much", size=memory)
    return memory, size_text(copy) if copy else "–"
