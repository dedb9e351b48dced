"""The models that Choose compares: the user's own pick, and until then a proposal."""

from dataclasses import dataclass

from catalog.schema import Catalog
from compare.proposed_models import proposed_models
from ui import session
from ui.choose.draft import ChooseDraft
from ui.choose.questions.chosen import chosen_questions
from ui.sign_in.identity import user
from ui.state.tab import held


@dataclass
class _Proposal:
    """It is kept, as one run of the page asks for it many times."""

    made_from: object = None  # All that it depends on.
    models: tuple[str, ...] = ()


def chosen_models(draft: ChooseDraft, catalog: Catalog) -> list[str]:
    """Returns their ids. The proposal follows the rows, and what is found out about each model."""
    if "models" in draft.model_fields_set:  # The user has edited the list.
        return [model for model in draft.models if model in catalog.models]
    workspace, chosen = session.workspace(), chosen_questions(draft)
    last = workspace.evaluations.store.evaluations.last_by(user().id)
    if last is None:
        used = [column.model for column in session.last_columns(catalog)]
    else:
        used = [variant.model for variant in last.variants if variant.model in catalog.models]
    used = list(dict.fromkeys(used))
    if last and used and chosen and last.name == chosen.original.name:
        return used  # Or the page would drop the results of a model that failed.
    proposal, cases = held(_Proposal), chosen.original.cases if chosen else ()
    made_from = catalog, cases, used, workspace.previews.answered()
    if proposal.made_from != made_from:
        writers = [catalog.models[model] for model in session.writers(catalog)]
        texts = [case.prompt for case in cases]
        proposal.models = tuple(proposed_models(writers, texts, used, workspace.previews))
        proposal.made_from = made_from
    return list(proposal.models)
