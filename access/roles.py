"""Who is asking, and what they may do."""

from collections.abc import Iterable
from dataclasses import dataclass

from catalog.fields import FIELDS, label_of
from catalog.schema import PROMPTING
from catalog.settings import Generation
from common.errors import UserError
from common.i18n import Message, msg
from history.records import AS_ADMIN, LOCAL_OWNER
from history.visibility import owners_for

# Any other setting, and so any new one, is the admins'.
MEMBER_SETTINGS = frozenset({*Generation.model_fields, *PROMPTING, "context_length"})
ADMINS_ONLY = msg("Only an admin can do this. Sign in with the admin password.")
NOT_YOURS = msg("Only whoever started this, or an admin, can stop or delete it.")


@dataclass(frozen=True)
class User:
    """By default the one at the machine itself, who may do anything."""

    id: str = LOCAL_OWNER
    admin: bool = True

    @property
    def voter(self) -> str:
        """The same in both roles, so that nobody has two votes."""
        return self.id.removeprefix(AS_ADMIN)

    def owns(self, owner: str) -> bool:
        """Returns whether what `owner` stored counts as theirs, so that they may share it."""
        return owner in owners_for(self)

    def controls(self, owner: str) -> bool:
        """Whether they may stop or delete what `owner` started."""
        return self.admin or self.id == owner

    def refusal(self, owner: str) -> Message | None:
        return None if self.controls(owner) else NOT_YOURS

    def require_control(self, owner: str) -> None:
        if not self.controls(owner):
            raise UserError(NOT_YOURS)

    def require_admin(self) -> None:
        if not self.admin:
            raise UserError(ADMINS_ONLY)

    def may_change(self, setting_name: str) -> bool:
        return self.admin or setting_name in MEMBER_SETTINGS

    def require_may_change(self, setting_names: Iterable[str]) -> None:
        """By bare name, as in `catalog.fields.FIELDS`."""
        for name in setting_names:
            if not self.may_change(name):
                raise UserError(
                    "Only an admin can change “{setting}”. Sign in with the admin password.",
                    setting=label_of(name) if name in FIELDS else name,
                )


AT_THE_MACHINE = User()


def name_of(owner: str) -> Message:
    """Users have no names, so a browser goes by the start of its id."""
    if owner == LOCAL_OWNER:
        return msg("the user at the machine")
    tag = owner.removeprefix(AS_ADMIN)[:4]
    return (
        msg("admin {tag}", tag=tag) if owner.startswith(AS_ADMIN) else msg("member {tag}", tag=tag)
    )
