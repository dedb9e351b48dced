"""Writing text so that Streamlit's Markdown shows each of its characters."""

import re

PUNCTUATION = r"[!-/:-@\[-`{-~]"  # All that Markdown lets a backslash escape.

# This draws nothing and is not copied, but it parts what stands on its two sides.
SEPARATOR = ":small[]"

# Streamlit swaps emoji codes, arrows and dashes after parsing, where a backslash no longer protects
# them. This finds each character that must be parted from the next one.
_SWAPPED = r"(?a::(?=[\w+-]+:)|<(?=[-=])|-(?=>)|[>~](?==)|(?<![-\w])-(?=-(?!-)))"
_SPECIAL = re.compile(rf"(?P<swapped>{_SWAPPED})|{PUNCTUATION}")


def literal(text: str) -> str:
    """Returns Markdown that shows this part of a line as it is."""
    unbroken = re.sub(r" (?= )", "\N{NO-BREAK SPACE}", text)  # A browser would draw only one.
    return _SPECIAL.sub(_escaped, unbroken)


def link(label: str, url: str) -> str:
    """Returns a link whose label is Markdown already."""
    destination = re.sub(PUNCTUATION, r"\\\g<0>", url)
    return f"[{label}]({destination})"


def verbatim(code: str) -> str:
    """Protects code from Streamlit, which turns `:material/` into `:material_` even there."""
    return code.replace(":material/", ":\N{WORD JOINER}material/")


def _escaped(found: re.Match[str]) -> str:
    if found["swapped"]:
        return f"\\{found[0]}{SEPARATOR}"
    return f"\\{found[0]}"
