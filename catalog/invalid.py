"""How a setting's validator refuses a value."""

import re

from common.errors import UserError
from common.i18n import msg

BROKEN_CHARACTER = msg("The text holds a broken character. Type it again, in UTF-8.")


class Invalid(UserError, ValueError):
    """A value's fault in our own words, where pydantic's would not help."""


def whole_characters(text: str) -> str:
    if re.search("[\ud800-\udfff]", text):
        raise Invalid(BROKEN_CHARACTER)
    return text
