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
_NOTHING = ("", "~", "null", "Null", "NULL")


class Item(dict[str, Any]):
    """A mapping that knows its line."""

    line = 1
    node: yaml.MappingNode

    def as_json(self, key: str) -> str:
        """With its numbers and switches, as a schema needs them."""
        held = next((held for name, held in self.node.value if name.value == key), None)
        return json.dumps(with_types(held) if held else self[key], ensure_ascii=False)


class _Loader(Composer, yaml.CBaseLoader):
    """libyaml's own composer would crash on very deep nesting, where Python's raises."""

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        Composer.__init__(self)
        self.values = self.characters = 0

    def count(self, characters: int = 0) -> None:
        self.values, self.characters = self.values + 1, self.characters + characters
        if self.values > 2 * MAX_VALUES or self.characters > MAX_BYTES:
            raise UserError(
                "With its aliases written out, the file has too many values. Split it into sets."
            )

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.count()
        return super().compose_node(parent, index)

    def plain(self, node: Any) -> Any:
        self.count(len(node.value))
        if isinstance(node, yaml.SequenceNode):
            return list(map(self.plain, node.value))
        if not isinstance(node, yaml.MappingNode):
            is_quoted = getattr(node, "style", None)
            return None if node.value in _NOTHING and not is_quoted else node.value
        item = Item()
        item.line, item.node = node.start_mark.line + 1, node
        for key, held in node.value:
            name, value = self.plain(key), self.plain(held)
            if name == "<<":
                for base in value if isinstance(value, list) else [value]:
                    item.update(base | item if isinstance(base, dict) else {})
            elif isinstance(name, str):
                item[name] = value
            else:  # As `value: {{name}}` is read.
                fault = msg("A value that begins with a curly bracket needs quotes round it.")
                raise BadRow(item.line, fault)
        return item


def read(text: str) -> Any:
    """Several documents in one file count as a list."""
    try:
        loader, documents = _Loader(text), []
        while loader.check_node():
            documents.append(loader.plain(loader.get_node()))
    except (yaml.YAMLError, RecursionError, UnicodeError) as error:
        mark, detail = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        fault = msg(
            "It is not valid YAML ({detail}). Check the indentation, and put quotes round a text "
            "that has a colon in it.",
            detail=detail or type(error).__name__,
        )
        raise BadRow(mark.line + 1 if mark else 1, fault) from error
    documents = list(filter(None, documents))
    return documents[0] if len(documents) == 1 else documents


def objects(root: Any) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each question, with its line."""
    if isinstance(root, dict):
        lists = [value for value in root.values() if isinstance(value, list)]
        root = wrapped_list(root) or (lists[0] if len(lists) == len(root) == 1 else [root])
    line = 0
    for item in root if isinstance(root, list) else [root]:
        line = item.line if isinstance(item, Item) else line + 1
        if isinstance(item, list):
            raise BadRow(line, msg("Write each question as “- question: …”, and its answer below."))
        yield line, flattened(item) if isinstance(item, dict) else {"prompt": item}
