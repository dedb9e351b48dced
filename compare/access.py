"""Who is asking, and what they may do."""

from dataclasses import dataclass

from common.errors import UserError
from common.i18n import msg
from history.records import LOCAL_OWNER


@dataclass(frozen=True)
class User:
    """By default the one at the machine itself, who may do anything."""

    id: str = LOCAL_OWNER
    admin: bool = True

    def controls(self, owner: str) -> bool:
        """Whether they may stop or delete what `owner` started."""
        return self.admin or self.id == owner

    def require_control(self, owner: str) -> None:
        if not self.controls(owner):
            raise UserError(msg("Only whoever started this, or an admin, can stop or delete it."))
