"""The properties of a Word file's paragraphs and runs, with what their styles add."""

from xml.etree.ElementTree import Element

from files.word.package import value_at

MAX_DEPTH = 20  # Of styles that are based on others. A damaged file may have a circle of them.

Properties = dict[str, Element]


class Styles:
    """Looks a property up in the element itself, and then in its styles."""

    def __init__(self, part: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in part.iter("style")}
        self._run_properties: dict[str, Properties] = {}

    def lineage(self, style_id: str) -> list[Element]:
        """Returns the style, then the one that it is based on, and so on."""
        styles: list[Element] = []
        while style_id in self._styles and len(styles) < MAX_DEPTH:
            styles.append(self._styles[style_id])
            style_id = value_at(styles[-1], "basedOn")
        return styles

    def of_run(self, run: Element, paragraph_style: str) -> Properties:
        """Returns a run's properties by their names, such as "vanish" or "strike"."""
        own = _own_run_properties(run)
        run_style = own["rStyle"].get("val", "") if "rStyle" in own else ""
        return self._of_style(paragraph_style) | self._of_style(run_style) | own

    def _of_style(self, style_id: str) -> Properties:
        if style_id not in self._run_properties:
            properties: Properties = {}
            for style in reversed(self.lineage(style_id)):
                properties |= _own_run_properties(style)
            self._run_properties[style_id] = properties
        return self._run_properties[style_id]


def _own_run_properties(element: Element) -> Properties:
    return {child.tag: child for properties in element.findall("rPr") for child in properties}
