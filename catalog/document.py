"""YAML as plain data, with the line of every key.

Scalars stay text, and the schema gives them their types. So `"0.7"` is a number where one is
wanted, and `revision: 1.10` keeps its last digit.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import Reader, ReaderError

from catalog.invalid import BROKEN_CHARACTER
from common.i18n import Message, msg

KeyPath = tuple[str, ...]
MAX_VALUES = 50_000
MAX_DEPTH = 20
NULL, MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"

_JSON_SCALAR = re.compile(r"-?(0|[1-9][0-9]{0,15})(\.[0-9]{1,15})?|true|false|null")

# Slips that YAML reports far from their cause, or takes for text.
TYPING_SLIPS = {
    r"^ *\t\s*[^\s#]": msg("This line is indented with a tab. Use spaces."),
    r"^ *[\u00a0\u3000]": msg("This line is indented with a wide or no-break space. Retype it."),
    r"^\s*[a-zA-Z0-9_.-]+:[\u00a0\u3000]": msg(
        "This line has a wide or no-break space after its colon. Retype it."
    ),
    r"^```": msg("This line is a Markdown code fence, and no part of the catalogue. Remove it."),
    r"^\s*[a-zA-Z0-9_.-]+\s*：": msg(
        "This line has a full-width colon (：). Use a plain colon (:) and a space."
    ),
}


class Unreadable(Exception):
    def __init__(self, problems: list[tuple[int, Message]]) -> None:
        self.problems = problems


@dataclass
class Document:
    data: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    problems: list[tuple[int, Message]] = field(default_factory=list)
    _values: int = 0

    def line_of(self, path: KeyPath) -> int:
        while path and path not in self.lines:
            path = path[:-1]
        return self.lines.get(path, 1)

    def _plain(self, node: Node, path: KeyPath, depth: int = 0) -> Any:
        self._values += 1
        if self._values > MAX_VALUES or depth > MAX_DEPTH:
            raise Unreadable([(node.start_mark.line + 1, _too_intricate())])
        if isinstance(node, SequenceNode):
            items = enumerate(node.value)
            return [self._plain(item, (*path, str(index)), depth + 1) for index, item in items]
        if isinstance(node, MappingNode):
            return self._mapping(node, path, depth + 1)
        return None if node.tag == NULL else _text(node)

    def _mapping(self, node: MappingNode, path: KeyPath, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        own_lines: dict[str, int] = {}
        for key_node, value in sorted(node.value, key=lambda pair: pair[0].tag != MERGE):
            line = key_node.start_mark.line + 1
            if key_node.tag == MERGE:
                for base in value.value if isinstance(value, SequenceNode) else [value]:
                    if isinstance(inherited := self._plain(base, path, depth), dict):
                        merged = inherited | merged
                    else:
                        self.problems.append((line, msg("“<<” needs the alias of a section.")))
            elif not isinstance(key_node, ScalarNode):
                self.problems.append((line, msg("A name is missing before the colon.")))
            elif (key := _text(key_node)) in own:
                first = own_lines[key]
                twice = msg(
                    "“{key}” is already on line {first}. Keep one of the two.", key=key, first=first
                )
                self.problems.append((line, twice))
            else:
                self.lines[(*path, key)] = own_lines[key] = line
                if isinstance(value, ScalarNode) and re.match(r"\w+ *[:：]", value.value):
                    # A section's only setting, mistyped, reads as the section's text.
                    self.lines[(*path, key)] = max(line, value.start_mark.line + 1)
                own[key] = self._plain(value, (*path, key), depth)
                if key == "json_schema" and path[-1:] == ("generation",) and own[key]:
                    own[key] = _schema_text(value, own[key])
        return merged | own


def _schema_text(node: Node, plain: Any) -> Any:
    """A schema has numbers and switches of its own, so it is kept whole, as JSON."""
    return plain if isinstance(plain, str) else json.dumps(with_types(node), ensure_ascii=False)


def with_types(node: Any, is_type: bool = False) -> Any:
    """A node of either YAML library. Only what JSON would read as a number or a switch is one."""
    if node.id == "sequence":
        return [with_types(item, is_type) for item in node.value]
    if node.id == "mapping":
        return {_text(key): with_types(held, key.value == "type") for key, held in node.value}
    is_typed = not (node.style or is_type) and _JSON_SCALAR.fullmatch(node.value)
    return json.loads(node.value) if is_typed else _text(node)


def _text(node: Node) -> str:
    """JSON escapes an emoji as two halves, which YAML leaves apart."""
    try:
        return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise Unreadable([(node.start_mark.line + 1, BROKEN_CHARACTER)]) from None


def parse(content: bytes) -> Document:
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH
    try:
        root = yaml.compose(content)
    except ReaderError:
        not_text = msg("The file is not plain UTF-8 or UTF-16 text. Save it again as UTF-8.")
        raise Unreadable([(1, not_text)]) from None
    except MaxDepthExceededError as error:
        raise Unreadable([(error.problem_mark.line + 1, _too_intricate())]) from None
    except MarkedYAMLError as error:
        text = content.decode(encoding_of(content), errors="replace")
        raise Unreadable(typing_slips(text) or [_syntax(error)]) from None
    except (AssertionError, OverflowError, ValueError) as error:  # A bad %YAML line or \U escape.
        raise Unreadable([(yaml.reader.line + 1, _not_yaml(error))]) from None
    document = Document()
    if root is not None:
        document.data = document._plain(root, ())
    return document


def value_at(data: Any, path: KeyPath) -> Any:
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def encoding_of(content: bytes) -> str:
    """As YAML's reader decides it, from the first two bytes."""
    try:
        return Reader(content[:2]).encoding or "utf-8"
    except ReaderError:  # They end inside a UTF-8 character.
        return "utf-8"


def typing_slips(text: str) -> list[tuple[int, Message]]:
    return [
        (number, message)
        for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1)
        for pattern, message in TYPING_SLIPS.items()
        if re.search(pattern, line)
    ]


def _syntax(error: MarkedYAMLError) -> tuple[int, Message]:
    # An unclosed quote or a missing colon is noticed late, and its context marks the cause.
    noticed_late = "scanning" in (error.context or "") and error.context_mark
    mark = error.context_mark if noticed_late else error.problem_mark
    return mark.line + 1, _not_yaml(error.problem)


def _not_yaml(detail: object) -> Message:
    return msg(
        "This is not valid YAML ({detail}). Check the indentation, colons, quotes and brackets, "
        "and use spaces, not tabs.",
        detail=detail,
    )


def _too_intricate() -> Message:
    return msg(
        "With its aliases written out, the file passes {values} values or {depth} levels. "
        "Use fewer aliases.",
        values=MAX_VALUES,
        depth=MAX_DEPTH,
    )
