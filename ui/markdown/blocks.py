"""Finding an answer's plain blocks: headings, lists, quotes, rules, tables, code and formulas."""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.tree import SyntaxTreeNode

from ui.markdown import formulas

# A rule reads a block from a range of lines. With its flag set, it only says whether one begins.
Rule = Callable[[StateBlock, int, int, bool], bool]

DEEPEST = 12  # The parser drops what is nested much deeper, so further marks are left as text.
LONGEST_FORMULA = 60  # In lines.


def read_blocks(text: str) -> SyntaxTreeNode:
    """Returns the text's blocks. What is inside their lines is left unread."""
    return SyntaxTreeNode(_PARSER.parse(text))


def _line(state: StateBlock, number: int) -> str:
    """Returns a line without its indent, and without the marks of the blocks that it is in."""
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()


def _beginning_with(pattern: str, rule: Rule) -> Rule:
    """Narrows one of Markdown's rules to the blocks whose first line matches the pattern."""
    beginning = re.compile(pattern)

    def narrowed(state: StateBlock, first: int, end: int, only_look: bool) -> bool:
        if state.level > DEEPEST or not beginning.match(_line(state, first)):
            return False
        return rule(state, first, end, only_look)

    return narrowed


def _list(state: StateBlock, first: int, end: int, only_look: bool) -> bool:
    """Reads a list. A plus is a bullet only inside another list, as it also begins a sum's line."""
    if _line(state, first).startswith("+") and state.sCount[first] < max(state.blkIndent, 2):
        return False
    return rules_block.list_block(state, first, end, only_look)


def _table(state: StateBlock, first: int, end: int, only_look: bool) -> bool:
    """Reads a table, and keeps each row's line, as Markdown drops the cells that are too many."""
    tokens_before = len(state.tokens)
    is_table = rules_block.table(state, first, end, only_look)
    for token in state.tokens[tokens_before:]:
        if token.type == "tr_open" and token.map:
            token.meta["line"] = _line(state, token.map[0])
    return is_table


def _formula(state: StateBlock, first: int, end: int, only_look: bool) -> bool:
    """Reads a formula that has its lines to itself. They may look like a list, or like code."""
    closing = "$$" if _line(state, first).startswith("$$") else "\\]"
    lines = []
    for number in range(first, min(end, first + LONGEST_FORMULA)):
        lines.append(_line(state, number))
        if closing in (lines[0][2:] if number == first else lines[-1]):
            break
    tex, closed, after = "\n".join(lines)[2:].partition(closing)
    if not closed or after or "```" in tex or not formulas.is_tex(tex):
        return False
    if not only_look:
        state.push("formula", "", 0).content = tex
        state.line = first + len(lines)
    return True


def _parser() -> MarkdownIt:
    """Returns a parser that reads only blocks, and only those whose marks are clear."""
    parser = MarkdownIt("commonmark").enable("table")
    parser.disable(["inline", "html_block", "reference", "lheading"])
    ruler = parser.block.ruler
    # Markdown also takes `>= 5`, `>>> x`, `____`, `3)`, `2024.` and a lone `#` or `-` for marks.
    rules = {
        "fence": _beginning_with(r"```|~~~[a-z]*$", rules_block.fence),
        "blockquote": _beginning_with(r"> +\S", rules_block.blockquote),
        "hr": _beginning_with(r"-{3,}$|\*\*\*$|\* \* \*$", rules_block.hr),
        "heading": _beginning_with(r"#+\s+[^#\s]", rules_block.heading),
        "list": _beginning_with(r"(?:[-*+]|0\.|[1-9]\d?\d?\.)\s+\S", _list),
    }
    for name, rule in rules.items():
        # `alt` names the blocks that this kind of block ends, even with no blank line between.
        interrupted = ["paragraph", "blockquote"] + ([] if name == "list" else ["list"])
        ruler.at(name, rule, {"alt": interrupted})
    ruler.at("table", _table, {"alt": ["paragraph"]})
    formula = _beginning_with(r"\$\$|\\\[", _formula)
    ruler.after("fence", "formula", formula, {"alt": ["paragraph", "blockquote"]})
    return parser


_PARSER = _parser()
