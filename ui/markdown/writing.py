"""Writing an answer's blocks as Markdown that Streamlit can read in only one way."""

import re
from itertools import pairwise

from markdown_it.tree import SyntaxTreeNode

from ui.markdown import formulas
from ui.markdown.escaping import SEPARATOR, verbatim
from ui.markdown.inline import masked, write_line

# Streamlit guesses from the whole text whether it has formulas, and code can mislead it. This
# definition of a link draws nothing, and settles that.
_HAS_FORMULAS = "[formulas]: $$on$$\n\n"
_LANGUAGE = re.compile(r"[A-Za-z][\w+#.-]{0,20}", re.ASCII)
_DRAWN_LANGUAGES = re.compile(r"mermaid|math\b", re.IGNORECASE)  # A diagram can load images.
_ALIGNMENTS = {"text-align:left": ":--", "text-align:center": ":-:", "text-align:right": "--:"}


def write_document(root: SyntaxTreeNode) -> str:
    """Returns the Markdown for the blocks that `read_blocks` found."""
    written = _blocks(root)
    return _HAS_FORMULAS + written if "$$" in written else written


def _blocks(parent: SyntaxTreeNode) -> str:
    """Writes the blocks inside a block. An empty one still gets something to hold."""
    if not parent.children:
        return "" if parent.is_root else SEPARATOR
    written = [_block(parent.children[0])]
    for earlier, block in pairwise(parent.children):
        # A blank line would space out the list that both are in.
        starts_a_list = block.type.endswith("_list") and block.attrs.get("start", 1) == 1
        is_tight = earlier.type == "paragraph" and earlier.hidden and starts_a_list
        written += ["\n" if is_tight else "\n\n", _block(block)]
    return "".join(written)


def _block(block: SyntaxTreeNode) -> str:
    match block.type:
        case "heading":
            return f"{block.markup} {write_line(block.children[0].content)}"
        case "bullet_list" | "ordered_list":
            return _list(block)
        case "blockquote":
            return "> " + _blocks(block).replace("\n", "\n> ")
        case "hr":
            return "___"
        case "fence" | "code_block":
            return _code(block.content, block.info.strip())
        case "formula":
            return f"$$\n{formulas.on_one_line(block.content)}\n$$"
        case "table":
            return _table(block)
        case _:
            return _paragraph(block.children[0].content)


def _paragraph(text: str) -> str:
    """Keeps the lines and their indents, which Markdown would run together."""
    lines = []
    for line in text.expandtabs(4).split("\n"):
        words = line.lstrip()
        indent = "&nbsp;" * (len(line) - len(words))
        lines.append(indent + write_line(words.rstrip()))
    return "  \n".join(lines) or SEPARATOR


def _list(block: SyntaxTreeNode) -> str:
    """Writes a list with the numbers that it was given, though Markdown counts the items itself."""
    items, next_number, sign = [], None, "."
    for item in block.children:
        marker = "- "
        if block.type == "ordered_list":
            number = int(item.info)
            if next_number not in (None, number):  # Another sign starts another count.
                sign = ")" if sign == "." else "."
            marker, next_number = f"{number}{sign} ", number + 1
        items.append(marker + _blocks(item).replace("\n", "\n" + " " * len(marker)))
    return "\n".join(items)


def _code(code: str, info: str) -> str:
    """Writes a block of code. What follows its opening fence is shown, unless it is a language."""
    if info and not _LANGUAGE.fullmatch(info):
        code, info = f"{info}\n{code}", ""
    language = "text" if _DRAWN_LANGUAGES.match(info) else info
    fence = "`" * max(3, *(len(ticks) + 1 for ticks in re.findall("`*", code)))
    lines = verbatim(code).removesuffix("\n")
    return f"{fence}{language}\n{lines}\n{fence}"


def _table(table: SyntaxTreeNode) -> str:
    rows = [row for section in table.children for row in section.children]
    alignments = [_ALIGNMENTS.get(str(cell.attrs.get("style")), "---") for cell in rows[0].children]
    heading, *body = (_cells(row.meta["line"], len(alignments)) for row in rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (heading, alignments, *body))


def _cells(line: str, count: int) -> list[str]:
    """Writes a row's cells. Bars in code and formulas are text, and so are surplus ones."""
    line = re.sub(r"^\||(?<!\\)\|$", "", line)
    bars = [bar.start() for bar in re.finditer(r"(?<!\\)\|", masked(line))]
    edges = [-1, *bars[: count - 1], len(line)]
    texts = [line[left + 1 : right].strip().replace("\\|", "|") for left, right in pairwise(edges)]
    return [write_line(text, in_table=True) for text in texts] + [""] * (count - len(texts))
