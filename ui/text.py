"""Users' and models' text, made safe for Streamlit's Markdown, which has many extensions."""

import re

from markdown_it import MarkdownIt

# Streamlit swaps emoji codes and arrows after parsing, where a backslash no longer protects them.
JOINER = "\u2060"
_SWAPPED = re.compile(r":(?=[\w+/-]+:)|(?<!\S)(?:<(?=->?\s|=\s)|-(?=>\s|-\s)|[>~](?==\s))")

# Left bare, such an address becomes a link that runs on through the Chinese sentence.
_URL_BEFORE_CHINESE = r"(?<![(<])https?://[-\w./:?=&%#~+]{1,500}(?=[（）、，。；：！？”])"
_PLAIN = re.compile(rf"(?P<url>{_URL_BEFORE_CHINESE})|[!-/:-@\[-`{{-~]", re.ASCII)

_blocks = MarkdownIt("commonmark", {"html": False}).disable("inline")
# Bounded, so that an opener with no closer costs little.
_INLINE = re.compile(
    r"""
      (?P<code>(?<!`)(?P<ticks>`{1,8})(?!`)(?:(?!\n\s*\n).){1,1000}?(?<!`)(?P=ticks)(?!`))
    | \\\[(?P<brackets>.{1,2000}?)\\\]
    | \$\$(?P<dollars>.{1,2000}?)\$\$
    | \\\((?P<parentheses>[^\n]{1,500}?)\\\)
    | (?P<escaped>\\[^\w\s])
    | (?<![0-9A-Za-z])\$(?P<dollar>[^\s$](?:[^$\n]{0,500}[^\s$\\])?)\$
      (?![\d_{(]|(?!(?:th|st|nd|rd|s)\b)[A-Za-z])  # Not as in $HOME/$USER.
    | (?P<stray>\$|(?<=!)\[|:(?=[^\s|:-])|\\(?=[\[(])|&(?=\#?\w+;)|(?<=\]):)
    # Signs that would vanish into emphasis: 10~20, __init__, 2*3*4, 2**8, COUNT(*) and /* */.
    | (?P<signs>[~_]+ | (?<=[\w)\]])\*(?=[\w(\[]) | (?<=[0-9A-Za-z)\]])\*\*(?=[0-9A-Za-z(\[])
      | (?<=\()\*(?=\)) | (?<=/)\*(?!\*) | (?<!\*)\*(?=/))
    """
    rf"| (?P<ended>{_URL_BEFORE_CHINESE}) | (?P<url>https?://[^\s<>`$\[\]!]+)",
    re.VERBOSE | re.DOTALL,
)


def plain(text: object) -> str:
    """Markdown that shows exactly this text."""
    escaped = _PLAIN.sub(lambda m: f"<{m[0]}>" if m["url"] else f"\\{m[0]}", _unswapped(str(text)))
    return escaped.replace("\n", "  \n")


def rich(text: str) -> str:
    """A model's Markdown with its code and maths, and with no images or Streamlit directives."""
    lines = _with_their_numbers(re.sub(r"\r\n?", "\n", text).split("\n"))
    parts, position = [], 0
    for block in _blocks.parse("\n".join(lines)):
        if block.type in ("fence", "code_block") and block.map:
            start, end = block.map
            if block.type == "code_block" and _inside_maths("\n".join(lines[position:start])):
                continue
            if block.type == "fence":  # A diagram can load images.
                lines[start] = re.sub("mermaid", "text", lines[start], flags=re.IGNORECASE)
            parts += [_prose("\n".join(lines[position:start]))] if start > position else []
            parts.append("\n".join(lines[start:end]))
            position = end
    parts += [_prose("\n".join(lines[position:]))] if position < len(lines) else []
    return "\n".join(parts)


def _inside_maths(before: str) -> bool:
    return before.count("$$") % 2 == 1 or before.count("\\[") > before.count("\\]")


def _prose(text: str) -> str:
    parts, position = [], 0
    for found in _INLINE.finditer(text):
        parts += [_words(text[position : found.start()]), _rewritten(found)]
        position = found.end()
    rest = text[position:].rstrip("\n")
    return "".join([*parts, _words(rest), text[position + len(rest) :]])


def _words(text: str) -> str:
    """Two spaces keep a line break, which Markdown would make a space."""
    return re.sub(r"(?<!\n)\n(?!\n)", "  \n", _unswapped(text))


def _with_their_numbers(lines: list[str]) -> list[str]:
    """Markdown would count a list's items itself, so one with other numbers becomes plain lines."""
    lists: list[list[tuple[int, int]]] = []
    for block in _blocks.parse("\n".join(lines)):
        if block.type == "ordered_list_open":
            lists.append([])
        elif block.type == "list_item_open" and block.info and block.map:
            lists[-1].append((block.map[0], int(block.info)))
        elif block.type == "ordered_list_close":
            items = lists.pop()
            if any(number != items[0][1] + place for place, (_, number) in enumerate(items)):
                for line, _ in items:
                    lines[line] = re.sub(r"(?<=\d)(?=[.)](\s|$))", r"\\", lines[line], count=1)
    return lines


def _rewritten(found: re.Match[str]) -> str:
    if found["stray"]:
        swapped = _SWAPPED.match(found.string, found.start())
        return f"\\{found[0]}{JOINER if swapped else ''}"
    if found["signs"]:
        swapped = _SWAPPED.match(found.string, found.end() - 1)
        return "".join(f"\\{sign}" for sign in found[0]) + (JOINER if swapped else "")
    if found["ended"]:
        return f"<{found[0]}>"
    if formula := found["brackets"] or found["dollars"]:
        line = found.string[found.string.rfind("\n", 0, found.start()) + 1 : found.start()]
        ends_line = re.compile(r"[ \t]*(\n|$)").match(found.string, found.end())
        if not line.strip() and ends_line:  # On lines of its own, it is set as a display.
            return f"$$\n{line}{_formula(formula)}\n{line}$$"
        return f"$\\displaystyle {_formula(formula)}$"
    if formula := found["parentheses"] or found["dollar"]:
        return f"${_formula(formula)}$"
    return found[0]


def _formula(source: str) -> str:
    """On one line, with nothing that could end the maths early and let Markdown through."""
    source = re.sub(r"(?<!\\)%.*\n", " ", source)
    source = re.sub(r"\\?\$", r"\\char36 ", " ".join(source.split()))
    return source.replace("![", "! [")


def _unswapped(text: str) -> str:
    return _SWAPPED.sub(rf"\g<0>{JOINER}", text)
