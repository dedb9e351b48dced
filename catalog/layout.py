"""Where each key and value stands in a YAML text, which an edit needs to leave the rest alone."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ruamel.yaml import YAML, events


@dataclass
class Span:
    event: events.NodeEvent
    start: int  # At its anchor, if it has one.
    end: int  # Just past its last character.
    children: list["Span"] = field(default_factory=list)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.event, events.MappingStartEvent)

    @property
    def is_alias(self) -> bool:
        return isinstance(self.event, events.AliasEvent)

    @property
    def in_brackets(self) -> bool:
        return bool(getattr(self.event, "flow_style", False))

    @property
    def anchor(self) -> str | None:
        return None if self.is_alias else self.event.anchor

    @property
    def quote(self) -> str | None:
        style = getattr(self.event, "style", None)
        return style if style in ("'", '"') else None

    @property
    def column(self) -> int:
        return int(self.event.start_mark.column)

    @property
    def pairs(self) -> dict[str, tuple["Span", "Span"]]:
        """A mapping's own keys and values, without those that it merges in."""
        found = zip(self.children[::2], self.children[1::2], strict=True)
        return {getattr(key.event, "value", ""): (key, value) for key, value in found}


def lay_out(text: str) -> Span:
    stream = iter(YAML(typ="safe", pure=True).parse(text))
    root = next(event for event in stream if isinstance(event, events.NodeEvent))
    return _span(root, stream, text, after=0)


def _span(event: events.NodeEvent, stream: Iterator[events.Event], text: str, after: int) -> Span:
    start = event.start_mark.index
    span = Span(event, start, start + len(text[start : event.end_mark.index].rstrip(" \t\r\n")))
    if isinstance(event, events.CollectionStartEvent):
        while isinstance(inner := next(stream), events.NodeEvent):
            span.children.append(_span(inner, stream, text, span.end))
            span.end = span.children[-1].end
        if span.in_brackets:
            span.end = inner.end_mark.index
    elif span.start == span.end:  # A blank value, which the parser places at the next key.
        gap = text[after:start]
        span.start = span.end = after + gap.find(":") + 1
    return span
