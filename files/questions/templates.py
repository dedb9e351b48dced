"""Texts in which `{{column}}` stands for a row's cell."""

import re

MAX_TEMPLATES = 6  # For one set of questions.
PLACEHOLDER = re.compile(r"\{\{([^{}\n\"]{1,100})\}\}")


def names_in(template: str) -> list[str]:
    """Returns the column that each placeholder names, in order."""
    return [name.strip() for name in PLACEHOLDER.findall(template)]
