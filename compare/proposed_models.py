"""The chat models to propose for a user's rows."""

import re
from collections.abc import Sequence

from assistants.languages import chinese_share
from catalog.schema import Entry
from compare.families import families_of, name_of, sizes_that_fit
from compare.previews import Previews, Readiness

# The makers of these say that they were trained on English.
_ENGLISH_ONLY = re.compile(r"(?i)smollm(?!3)|tinyllama|olmo|pythia")
_MOST_CHINESE_FOR_THOSE = 0.1  # As a share of the rows. A name may be Chinese in any sheet.


def proposed_models(
    writers: Sequence[Entry], texts: Sequence[str], last_used: Sequence[str], previews: Previews
) -> list[str]:
    """Returns the ids of those that were last compared, or else of two sizes of one family.

    A model whose preview is not yet known counts as ready. So the proposal can only change while
    it holds such a model, and the page does not offer to measure one of those.
    """
    readiness = {entry.id: previews.readiness(entry) for entry in writers}
    suitable = [entry for entry in writers if readiness[entry.id] <= Readiness.UNKNOWN]
    if chinese_share(texts) > _MOST_CHINESE_FOR_THOSE:
        suitable = [entry for entry in suitable if _may_know_chinese(entry)] or suitable
    suitable = suitable or list(writers)  # The page then says why none can run.
    by_id = {entry.id: entry for entry in suitable}
    if len(used := [model for model in last_used if model in by_id]) > 1:
        return used
    to_download = {model for model in by_id if readiness[model] == Readiness.TO_DOWNLOAD}

    def best_two(models: Sequence[str]) -> list[str]:
        """Prefers one that was last used, and then those on the disk. Their order stays."""
        best = sorted(models, key=lambda model: (model not in used, model in to_download))[:2]
        return [model for model in models if model in best]

    def rank(pair: list[str]) -> tuple[int, ...]:
        """The lowest is best. Two models that are no family win only by being at hand."""
        downloads, name = len(to_download.intersection(pair)), name_of(by_id[pair[0]])
        is_qwen = name is not None and name.stem.lower().startswith("qwen")
        is_unused = set(used).isdisjoint(pair)
        has_none_at_hand = is_unused and downloads == 2
        return is_unused, has_none_at_hand, pair not in family_pairs, downloads, not is_qwen

    fitting = (sizes_that_fit(one, previews, len(one.sizes)) for one in families_of(suitable))
    family_pairs = [
        best_two(list(sizes.picked.values())) for sizes in fitting if len(sizes.picked) > 1
    ]
    return min([*family_pairs, best_two(list(by_id))], key=rank) if by_id else []


def _may_know_chinese(entry: Entry) -> bool:
    names = [entry.id, entry.label, entry.remote_model or "", *entry.source.values()]
    return not any(_ENGLISH_ONLY.search(re.split(r"[/\\]", name)[-1]) for name in names)
