"""A YAML file as plain data. Every value stays text, so `007` and `no` are what was typed."""

import json
from collections.abc import Iterator
from typing import Any

import yaml
from yaml.composer import Composer

from catalog.document import with_types
from common.errors import UserError
from common.i18n import msg
from files.questions.cases import MAX_BYTES, BadRow
from files.tables.json_files import flattened, wrapped_list

MAX_VALUES = 500_000
_NULLS = ("", "~", "null", "Null", "NULL")


class YamlMapping(dict[str, Any]):
    """A mapping that knows where in the file it was written."""

    line = 1
    node: yaml.MappingNode

    def as_json(self, key: str) -> str:
        """Returns a key's value as JSON with real numbers and booleans, as a schema needs them."""
        for key_node, value_node in self.node.value:
            if key_node.value == key:
                return json.dumps(with_types(value_node), ensure_ascii=False)
        return json.dumps(self[key], ensure_ascii=False)  # It was merged in with `<<`.


class _Loader(Composer, yaml.CBaseLoader):
    """Parses with libyaml, and refuses a file that its aliases would blow up.

    The composer is Python's, as libyaml's own would crash on very deep nesting.
    """

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        Composer.__init__(self)
        self._visits = 0
        self._size = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._count_visit(size=0)
        return super().compose_node(parent, index)

    def plain_value(self, node: Any) -> Any:
        """Turns a node into a list, a mapping, a text or None, with its aliases written out."""
        self._count_visit(size=len(node.value))
        if isinstance(node, yaml.SequenceNode):
            return list(map(self.plain_value, node.value))
        if not isinstance(node, yaml.MappingNode):
            is_quoted = bool(node.style)
            return None if node.value in _NULLS and not is_quoted else node.value
        mapping = YamlMapping()
        mapping.line, mapping.node = node.start_mark.line + 1, node
        for key_node, value_node in node.value:
            key, value = self.plain_value(key_node), self.plain_value(value_node)
            if key == "<<":
                _merge_into(mapping, value)
            elif isinstance(key, str):
                mapping[key] = value
            else:  # YAML reads `value: {{name}}` as a mapping whose key is a mapping.
                fault = msg("A value that begins with a curly bracket needs quotes round it.")
                raise BadRow(mapping.line, fault)
        return mapping

    def _count_visit(self, size: int) -> None:
        """Counts a node towards the limits. Each is visited twice: to compose it and to read it."""
        self._visits += 1
        self._size += size
        if self._visits > 2 * MAX_VALUES or self._size > MAX_BYTES:
            raise UserError(
                "With its aliases written out, the file has too many values. Split it into sets."
            )


def _merge_into(mapping: YamlMapping, merged: Any) -> None:
    """Follows `<<`: it adds the keys that the mapping lacks, from another or a list of others."""
    for other in merged if isinstance(merged, list) else [merged]:
        if isinstance(other, dict):
            for key, value in other.items():
                mapping.setdefault(key, value)


def read(text: str) -> Any:
    """Returns the data in a YAML text. Several documents in one file count as a list."""
    documents = []
    try:
        loader = _Loader(text)
        while loader.check_node():
            document = loader.plain_value(loader.get_node())
            if document:
                documents.append(document)
    except (yaml.YAMLError, RecursionError, UnicodeError) as error:
        position = getattr(error, "problem_mark", None)
        fault = msg(
            "It is not valid YAML ({detail}). Check the indentation, and put quotes round a text "
            "that has a colon in it.",
            detail=getattr(error, "problem", None) or type(error).__name__,
        )
        raise BadRow(position.line + 1 if position else 1, fault) from error
    return documents[0] if len(documents) == 1 else documents


def objects(root: Any) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yields each question in a file's data as an object, with its line."""
    line = 0
    for question in _questions_in(root):
        # A plain text does not know its line, so it is taken to be on the next one.
        line = question.line if isinstance(question, YamlMapping) else line + 1
        if isinstance(question, list):
            raise BadRow(line, msg("Write each question as “- question: …”, and its answer below."))
        yield line, flattened(question) if isinstance(question, dict) else {"prompt": question}


def _questions_in(root: Any) -> list[Any]:
    """Returns the list that a file is or that it wraps. Anything else is a single question."""
    if isinstance(root, list):
        return root
    if isinstance(root, dict):
        wrapped = wrapped_list(root)
        if wrapped:
            return wrapped
        values = list(root.values())
        if len(values) == 1 and isinstance(values[0], list):  # `questions:` and then plain texts.
            return values[0]
    return [root]
