"""Changing one value in a YAML text. Every other line stays as it was written.

ruamel.yaml's own round trip would re-indent the file, re-space braces, and drop a removed key's
comment together with any that follow it.
"""

import io
import re
from itertools import takewhile
from typing import Any

from ruamel.yaml import YAML

from catalog.document import KeyPath, parse, value_at
from catalog.layout import Span, lay_out


def edited(text: str, path: KeyPath, value: Any) -> str:
    """None removes the key."""
    if value is not None:
        return _set(text, path, value)
    text = _unset(text, path)
    # What an alias brings in cannot be removed, but a blank hides it.
    return text if _written(text, path) is None else _set(text, path, None)


def with_model_of(text: str, other: str, model: str, as_written: bool = True) -> str:
    """Copies a model from another text, to the place that it has there among the other models.

    Its lines and comments come along if `as_written`, and otherwise only its values. The text is
    returned unchanged if either has its models in braces.
    """
    if not _written(text, ("models",)):
        return text
    section, other_section = (lay_out(whole).pairs.get("models") for whole in (text, other))
    if not (section and other_section and _is_block(section[1]) and _is_block(other_section[1])):
        return text
    models, other_models = section[1].pairs, other_section[1].pairs
    if model not in other_models:  # It is merged in from elsewhere.
        return text
    key, held = other_models[model]
    start, end = _lines_of(other, key, held)
    column = section[1].children[0].column
    if as_written:
        lines = _reindented(other[start:end], key.column, column)
    else:
        values = typed(_written(other, ("models", model)))
        lines = _block({model: values}, column, "\n").lstrip("\n")

    # It goes below the nearest model above it that both texts have, or else first.
    names = list(other_models)
    above = [name for name in names[: names.index(model)] if name in models]
    if above:
        _, place = _lines_of(text, *models[above[-1]])
        _, other_place = _lines_of(other, *other_models[above[-1]])
    else:
        place, other_place = _line_end(text, section[0].end), _line_end(other, other_section[0].end)
    place = _past_shared_comments(text, place, other[other_place:start])

    blank_before = "\n" if other[:start].endswith("\n\n") else ""
    needs_blank_after = other[end:].startswith("\n\n") and not text[place:].startswith("\n\n")
    blank_after = "\n" if needs_blank_after and text[place:].strip() else ""
    return f"{text[:place]}\n{blank_before}{lines}{blank_after}{text[place:]}"


def _reindented(lines: str, old_column: int, new_column: int) -> str:
    """Replaces up to `old_column` spaces at the start of each line that is not empty."""
    return re.sub(rf"(?m)^ {{0,{old_column}}}(?=.)", " " * new_column, lines)


def _is_block(span: Span) -> bool:
    return span.is_mapping and not span.in_brackets


def _lines_of(text: str, key: Span, held: Span) -> tuple[int, int]:
    """Returns where a key's lines begin and end, with the comments above it and deeper below it."""
    start = key.start - key.column - len(_comments_above(text, key))
    end = _line_end(text, held.end)
    deeper_comments = re.match(rf"(?:\r?\n {{{key.column + 1},}}#[^\r\n]*)*", text[end:])
    return start, end + (deeper_comments.end() if deeper_comments else 0)


def _past_shared_comments(text: str, place: int, between: str) -> int:
    """Moves past the comments after `place` that `between` has too, such as a group's heading."""
    shared = {line.strip() for line in between.splitlines()}
    position = place
    for line in text[place:].split("\n")[1:]:
        if line.strip() and not line.strip().startswith("#"):
            break
        position += 1 + len(line)
        if line.strip() and line.strip() in shared:
            place = position
    return place


def _written(text: str, path: KeyPath) -> Any:
    return value_at(parse(text.encode()).data, path)


def _set(text: str, path: KeyPath, value: Any) -> str:
    mapping = lay_out(text)
    for depth, name in enumerate(path, 1):
        if name not in mapping.pairs:
            return _added(text, mapping, name, _with(text, path, depth, value), depth)
        key, held = mapping.pairs[name]
        if depth < len(path) and held.is_mapping:
            mapping = held
        elif depth < len(path) and held.is_alias and _written(text, path[:depth]):
            own_copy = f"{{<<: {text[held.start : held.end]} }}"  # The others keep their values.
            return _set(text[: held.start] + own_copy + text[held.end :], path, value)
        else:
            break
    return _replaced(text, mapping, key, held, _with(text, path, depth, value))


def _with(text: str, path: KeyPath, depth: int, value: Any) -> Any:
    """The section at `depth`, with the value set. A section of its own hides one merged in."""
    for level in reversed(range(depth, len(path))):
        value = {**typed(_written(text, path[:level]) or {}), path[level]: value}
    return value


def typed(written: Any) -> Any:
    """Numbers and switches as such, so that they are written without quotes."""
    if isinstance(written, dict):
        return {key: typed(value) for key, value in written.items()}
    if isinstance(written, str) and re.fullmatch(r"-?[\d.]{1,16}|true|false", written):
        loaded = YAML(typ="safe", pure=True).load(written)
        return loaded if str(loaded).lower() == written else written
    return written


def _replaced(text: str, mapping: Span, key: Span, held: Span, value: Any) -> str:
    after_key = key.end + text[key.end : held.start].find(":") + 1
    anchor = f"&{held.anchor} " if held.anchor else ""
    if isinstance(value, dict) and not (mapping.in_brackets or held.in_brackets or anchor):
        lines = _block(value, key.column + 2, _newline(text))
        end = _line_end(text, held.end)
        return text[:after_key] + text[held.end : end] + lines + text[end:]
    new = anchor + _inline(value, held.quote)
    if held.start == held.end or (held.children and not held.in_brackets):
        colon = "" if text[after_key - 1] == ":" else ":"
        rest = _comment_in_place(text[held.end :], held, f" {new}")
        return f"{text[:after_key]}{colon} {new}{rest}"
    return text[: held.start] + new + _comment_in_place(text[held.end :], held, new)


def _comment_in_place(rest: str, old: Span, new: str) -> str:
    """Comments that are lined up in a column stay so."""
    if not (gap := re.match(r"  +(?=#)", rest)):
        return rest
    return " " * max(2, gap.end() + old.end - old.start - len(new)) + rest[gap.end() :]


def _added(text: str, mapping: Span, name: str, value: Any, depth: int) -> str:
    if mapping.in_brackets:
        place = mapping.children[-1].end if mapping.children else mapping.end - 1
        comma = " , " if mapping.children and text[place - 1] == ":" else ", "
        pair = _inline({name: value})[1:-1]
        return text[:place] + (comma if mapping.children else "") + pair + text[place:]
    place, newline = _line_end(text, mapping.end), _newline(text)
    is_entry = depth == 2 and isinstance(value, dict) and "backend" in value
    lines = newline * is_entry + _block({name: value}, mapping.children[0].column, newline)
    return text[:place] + lines + text[place:]


def _unset(text: str, path: KeyPath) -> str:
    parent = mapping = lay_out(text)
    for name in path[:-1]:
        if name not in mapping.pairs or not mapping.pairs[name][1].is_mapping:
            return text
        parent, mapping = mapping, mapping.pairs[name][1]
    if path[-1] not in mapping.pairs:
        return text
    key, held = mapping.pairs[path[-1]]
    is_model = len(path) == 2 and path[0] == "models"
    if not (is_model or mapping.in_brackets or held.anchor) and _has_comment(text, key, held):
        return _blanked(text, key, held)
    if len(mapping.pairs) == 1 and path[1:] and not is_model:
        heading = parent.pairs[path[-2]][0]
        remarked = "#" in text[heading.end : key.start] + text[held.end : _line_end(text, held.end)]
        if not (mapping.anchor or "<<" in parent.pairs or remarked):
            return _unset(text, path[:-1])
        if not mapping.in_brackets and mapping.anchor:  # Its aliases need a section to stay.
            place = mapping.start + len(mapping.anchor) + 1
            return f"{text[:place]} {{}}{_without_lines(text, key, held)[place:]}"
    if not mapping.in_brackets:
        return _without_lines(text, key, held)
    if comma := re.match(r"\s*, *", text[held.end :]):
        return text[: key.start] + text[held.end + comma.end() :]
    return re.sub(r" ?,\s*\Z", "", text[: key.start]) + text[held.end :]


def _has_comment(text: str, key: Span, held: Span) -> bool:
    beside = (text[end : _line_end(text, end)] for end in (_after_colon(text, key), held.end))
    return bool(_comments_above(text, key)) or any(rest.lstrip().startswith("#") for rest in beside)


def _blanked(text: str, key: Span, held: Span) -> str:
    """A key with no value is unset, and its comment stays where it belongs."""
    start = _after_colon(text, key)
    if "\n" not in (value := text[start : held.end]):
        rest = text[held.end :]
        return text[:start] + " " * len(value) * bool(re.match(" +#", rest)) + rest
    comments = re.findall(r"(?:^|(?<=\s))#[^\r\n]*", value.partition("\n")[0])
    return text[:start] + "".join(f"  {comment}" for comment in comments) + text[held.end :]


def _after_colon(text: str, key: Span) -> int:
    return text.find(":", key.end) + 1


def _comments_above(text: str, key: Span) -> str:
    """Those right above it. A deeper one belongs to what came before."""
    lines = reversed(text[: key.start - key.column].splitlines(keepends=True))
    own = takewhile(re.compile(rf" {{0,{key.column}}}#").match, lines)
    return "".join(reversed(list(own)))


def _without_lines(text: str, key: Span, held: Span) -> str:
    """Its comments go too, or they would seem to be about its neighbour."""
    start, end = _lines_of(text, key, held)
    before, after = text[:start], re.sub(r"\A\r?\n", "", text[end:])
    # One blank line is enough.
    if re.search(r"\n\r?\n\Z", before) and re.match(r"\r?\n|\Z", after):
        before = re.sub(r"\r?\n\Z", "", before)
    return before + after


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _line_end(text: str, place: int) -> int:
    return place + len(re.split(r"[\r\n]", text[place:], maxsplit=1)[0])


def _block(values: dict[str, Any], column: int, newline: str) -> str:
    def line(key: str, value: Any) -> str:
        nested = isinstance(value, dict) and value
        rest = _block(value, column + 2, newline) if nested else f" {_inline(value)}"
        return f"{newline}{' ' * column}{_inline(key)}:{rest}"

    return "".join(line(key, value) for key, value in values.items())


def _inline(value: Any, quote: str | None = None) -> str:
    """On one line, and safe inside braces too."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(k)}: {_inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline, value))}]"
    if quote and isinstance(value, int | float):
        return f"{quote}{_inline(value)}{quote}"
    yaml, out = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = True, 2**30
    if isinstance(value, str):  # Line breaks and the like stay on one line only as escapes.
        yaml.representer.default_style = quote if value.isprintable() else '"'
    yaml.dump([value], out)
    return out.getvalue().strip()[1:-1]
