"""The draft of "Make it faster", and the tuning that it describes."""

from pydantic import Field

from catalog.schema import Entry
from compare.tuning import workloads
from compare.tuning.plan import MANY_USERS, TuningPlan
from compare.tuning.workloads import Lengths
from ui import session
from ui.sign_in.identity import user
from ui.state.drafts import PageDraft

CHATS, SET_PREFIX = "chats", "set "  # Workloads beside the presets.
CONVERSATIONS = 20


class TuneDraft(PageDraft):
    page = "tune"

    model: str | None = Field(default=None, exclude=True)  # The address keeps it.
    goal: str = "speed"
    users_by_goal: dict[str, int] = Field(default_factory=dict)
    workload: str = next(iter(workloads.PRESETS))
    bits: int = 8
    minutes: int = 5

    @property
    def users(self) -> int:
        return self.users_by_goal.get(self.goal, MANY_USERS if self.goal == "users" else 1)

    def plan(self, entry: Entry) -> TuningPlan:
        lengths = self.lengths(entry)._asdict()
        return TuningPlan(
            entry.id, self.goal, users=self.users, minutes=self.minutes, bits=self.bits, **lengths
        )

    def lengths(self, entry: Entry) -> Lengths:
        """Returns the workload's lengths. Where it has gone, they are those of a usual chat."""
        usual = workloads.PRESETS.get(self.workload, workloads.PRESETS["chat"])[1]
        workspace = session.workspace()
        if self.workload == CHATS:
            chats = workspace.conversations.latest(user(), CONVERSATIONS)
            records = [
                record
                for chat in chats
                for record in workspace.conversations.records(chat.id, user())
            ]
            return workloads.of_chats(records) or usual
        sets = workspace.question_sets
        for stored in sets.versions():  # The newest comes first.
            if SET_PREFIX + stored.name == self.workload:
                questions = sets.read(stored.id)
                if questions:
                    return workloads.of_questions(questions.cases, entry.system_prompt)
        return usual
