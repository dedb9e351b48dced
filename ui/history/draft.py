"""The History page's draft."""

from pydantic import Field

from ui.state.drafts import PageDraft


class HistoryDraft(PageDraft):
    page = "history"

    tab: str = ""
    search: str = ""
    ticked_speed_tests: list[str] = Field(default_factory=list)
    ticked_evaluations: list[str] = Field(default_factory=list)
    period_days: int = 30  # 0 is all.
    compared_cards: dict[str, str] = Field(default_factory=dict, exclude=True)  # By evaluation.
    delete_private_work_too: bool = Field(default=False, exclude=True)
    delete_votes_too: bool = Field(default=False, exclude=True)
