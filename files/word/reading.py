"""A Word file's text as Word shows it, with all tracked changes accepted.

docs/documents.md says why no library does this.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from files.characters import TICKED, UNTICKED, Span, in_font, spans_text
from files.text_tables import Cell, table_lines
from files.word.equations import equation_text
from files.word.fields import Fields
from files.word.numbering import Numbering, spelled
from files.word.package import Package, is_on, number_at, value_at
from files.word.styles import Properties, Styles

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted and moved-away text, pinyin above characters, and properties.
_NOT_SHOWN = {"del", "moveFrom", "rt", "pPr", "rPr", "sdtPr", "sdtEndPr"}
_NOTE_NUMBERS = {"footnote": "decimal", "endnote": "lowerRoman"}
# What cannot be read, by the element that holds it.
_UNREAD = {
    **dict.fromkeys(["pic", "imagedata", "contentPart"], "picture"),
    **dict.fromkeys(["object", "chart", "altChunk", "subDoc"], "object"),
}


class _Margin(NamedTuple):
    """A header or a footer that a section names."""

    kind: str  # "header" or "footer".
    part_id: str
    is_for_first_page: bool
    is_for_even_pages: bool


class WordReader:
    """Reads one file once. `unread` then counts each "picture", "object" and "comment" in it.

    `require_length` is to raise if it is given too many characters.
    """

    def __init__(self, package: Package, require_length: Callable[[int], None]) -> None:
        self.unread: Counter[str] = Counter()
        self._package = package
        self._require_length = require_length
        self._styles = Styles(package.part_of_kind("styles"))
        self._numbering = Numbering(package.part_of_kind("numbering"), self._styles)
        self._fields = Fields()
        self._note_labels: dict[str, dict[str, str]] = {kind: {} for kind in _NOTE_NUMBERS}
        self._margins: dict[_Margin, None] = {}  # In the order of their first use.
        self._has_first_pages = False
        self._in_margin = False

    def texts(self) -> Iterator[str]:
        """Yields the headers, the body, the notes and the footers, in pieces to be joined."""
        body = self._text_in(self._body())  # First, as its sections name the headers.
        yield from self._margin_texts("header")
        yield body
        for kind, labels in self._note_labels.items():
            notes = {note.get("id"): note for note in self._package.part_of_kind(f"{kind}s")}
            for note_id, label in list(labels.items()):
                if note_id in notes:
                    yield f"{label} {self._text_in(notes[note_id]).strip()}\n"
        yield from self._margin_texts("footer")

    def _body(self) -> Iterator[Element]:
        for block in self._package.body():
            for section in block.iter("sectPr"):
                self._note_margins(section)
            yield block

    def _note_margins(self, section: Element) -> None:
        """Notes a section's headers and footers, so that the section itself need not be held."""
        self._has_first_pages |= is_on(section.find("titlePg"))
        for kind in ("header", "footer"):
            for reference in section.findall(f"{kind}Reference"):
                part_id, pages = reference.get("id", ""), reference.get("type")
                if self._package.has_part_with_id(part_id):
                    self._margins[_Margin(kind, part_id, pages == "first", pages == "even")] = None

    def _margin_texts(self, kind: str) -> Iterator[str]:
        """Yields each different header, or each different footer, that some page shows."""
        has_even_pages = is_on(self._package.part_of_kind("settings").find("evenAndOddHeaders"))
        part_ids = dict.fromkeys(
            margin.part_id
            for margin in self._margins
            if margin.kind == kind
            and (self._has_first_pages or not margin.is_for_first_page)
            and (has_even_pages or not margin.is_for_even_pages)
        )
        self._in_margin = True
        parts = map(self._package.part_with_id, part_ids)
        texts = dict.fromkeys(self._text_in(part).strip() for part in parts)
        self._in_margin = False
        for text in texts:
            if text.strip("-– \t\n0123456789"):  # A page's number alone says nothing.
                yield f"{text}\n"

    def _text_in(self, parent: Iterable[Element]) -> str:
        """Returns the text of the body, a cell, a note or a box, unless it is too long."""
        pieces, characters = [], 0
        for piece in filter(None, self._blocks(parent)):
            pieces.append(piece)
            characters += len(piece.strip())
            self._require_length(characters)
        return "".join(pieces)

    def _blocks(self, parent: Iterable[Element]) -> Iterator[str]:
        """Yields the text of the paragraphs and tables in an element, with their line ends."""
        for element in parent:
            if element.tag == "p":
                yield self._paragraph(element)
            elif element.tag == "tbl":
                yield from self._table(element)
            elif element.tag in ("sdt", "sdtContent", "customXml", "ins", "moveTo"):
                yield from self._blocks(element)
            elif element.tag != "tcPr" and (text := spans_text(self._spans(element, ""))):
                yield f"{text}\n"

    def _paragraph(self, paragraph: Element) -> str:
        style = value_at(paragraph, "pPr/pStyle")
        own_properties = paragraph.find("pPr")
        mark = {} if own_properties is None else self._styles.of_run(own_properties, style)
        # Without its end mark, a paragraph runs on into the next one.
        is_removed = "del" in mark or "moveFrom" in mark
        label = "" if is_removed else self._numbering.next_label(paragraph)
        text = spans_text(self._spans(paragraph, style))
        if is_removed or paragraph.find("pPr/framePr[@dropCap]") is not None:
            return text
        if not text.strip() and (is_on(mark.get("vanish")) or label.strip() in ("", "-")):
            return ""
        return f"{label}{text.strip()}\n"

    def _table(self, table: Element) -> Iterator[str]:
        shown_rows = [row for row in _children(table, "tr") if row.find("trPr/del") is None]
        if all(map(_has_one_cell, shown_rows)):  # It is only a frame round some text.
            for row in shown_rows:
                for element in _children(row, "tc"):
                    yield from self._blocks(element)
            return
        rows: list[list[Cell]] = []
        above: dict[float, Cell] = {}
        for row in shown_rows:
            rows.append(self._row(row, above))
            above = {cell.start: cell for cell in rows[-1]}
        rows = [[cell._replace(text=_on_one_line(cell.text)) for cell in row] for row in rows]
        yield "\n"
        yield from (f"{line}\n" for line in table_lines(rows))
        yield "\n"

    def _row(self, row: Element, above: dict[float, Cell]) -> list[Cell]:
        cells: list[Cell] = []
        start = number_at(row, "trPr/gridBefore")
        for element in _children(row, "tc"):
            end = start + max(number_at(element, "tcPr/gridSpan"), 1)
            if cells and _continues(element, "hMerge"):
                cells[-1] = cells[-1]._replace(end=end)
            elif start in above and _continues(element, "vMerge"):
                cells.append(Cell(start, end, above[start].repeated().text))
            else:
                cells.append(Cell(start, end, self._text_in(element)))
            start = end
        return cells

    def _spans(self, element: Element, style: str) -> Iterator[Span]:
        """Yields the text in any part of a paragraph that has this style."""
        if element.tag in _NOT_SHOWN:
            return
        if element.tag == "r":
            yield from self._run(element, style)
        elif element.tag == "AlternateContent":
            # Each alternative has the same content, for another version of Word.
            alternatives = (list(self._spans(child, style)) for child in element)
            yield from next(filter(None, alternatives), [])
        elif (text := self._text_of(element)) is not None:
            yield Span(text)
        else:
            previous_tag = ""
            for child in element:
                if child.tag == previous_tag == "oMath":
                    yield Span("; ")
                yield from self._spans(child, style)
                previous_tag = child.tag

    def _run(self, run: Element, style: str) -> Iterator[Span]:
        properties = self._styles.of_run(run, style)
        for element in run:
            drawn = self._fields.follow(element)
            if self._fields.in_instruction or is_on(properties.get("vanish")):
                continue
            if drawn:
                yield Span(drawn)
            elif element.tag in ("t", "sym"):
                yield _span(element, properties)
            else:
                yield from self._spans(element, style)

    def _text_of(self, element: Element) -> str | None:
        """Returns the text that stands for a whole element, or None if its children have it."""
        if element.tag in _CHARACTERS:
            return _CHARACTERS[element.tag]
        if element.tag in _UNREAD:
            return self._count_unread(_UNREAD[element.tag], element)
        match element.tag:
            case "oMath" | "oMathPara":
                return equation_text(element)
            case "sdt" if element.find("sdtPr/checkbox") is not None:
                return TICKED if is_on(element.find("sdtPr/checkbox/checked")) else UNTICKED
            case "footnoteReference" | "endnoteReference":
                return self._note_label(element.tag.removesuffix("Reference"), element)
            case "commentReference":
                self.unread["comment"] += 1
            case "txbxContent":
                return f"\n{self._text_in(element)}"
            case "textpath" if element.get("string"):  # WordArt, or a watermark.
                return f"\n{element.get('string')}\n"
            case "relIds":  # SmartArt.
                diagram = self._package.part_with_id(element.get("dm", ""))
                lines = ("".join(line.itertext()).strip() for line in diagram.iter("p"))
                return "\n" + "".join(f"{line}\n" for line in lines if line)
        return None

    def _count_unread(self, kind: str, element: Element) -> str:
        """Counts a picture or an object, and returns what marks its place."""
        is_empty_frame = element.tag == "imagedata" and not element.get("id")
        if self._in_margin or is_empty_frame:  # A picture in a header is a logo.
            return ""
        self.unread[kind] += 1
        return f"[{kind}]"

    def _note_label(self, kind: str, reference: Element) -> str:
        labels = self._note_labels[kind]
        label = f"[{spelled(len(labels) + 1, _NOTE_NUMBERS[kind])}]"
        return labels.setdefault(reference.get("id", ""), label)


def _span(element: Element, properties: Properties) -> Span:
    if element.tag == "sym":
        text = in_font(chr(int(element.get("char", "20"), 16)), element.get("font", ""))
    else:
        font = properties["rFonts"].get("ascii", "") if "rFonts" in properties else ""
        text = in_font(element.text or "", font)
    position = properties["vertAlign"].get("val") if "vertAlign" in properties else None
    return Span(text, position, is_on(properties.get("strike")) or is_on(properties.get("dstrike")))


def _children(parent: Element, tag: str) -> Iterator[Element]:
    """Yields a table's rows or a row's cells, even those that a content control is round."""
    for child in parent:
        if child.tag == tag:
            yield child
        elif child.tag in ("sdt", "sdtContent", "customXml"):
            yield from _children(child, tag)


def _has_one_cell(row: Element) -> bool:
    return all(_continues(cell, "hMerge") for cell in list(_children(row, "tc"))[1:])


def _continues(cell: Element, merge: str) -> bool:
    """Returns whether the cell is a further part of a merged cell."""
    found = cell.find(f"tcPr/{merge}")
    return found is not None and found.get("val") != "restart"


def _on_one_line(cell_text: str) -> str:
    """Joins a cell's lines as Markdown does. A row of a table inside it is written as a; b."""
    lines = filter(None, cell_text.splitlines())
    return "<br>".join(
        line[2:-2].replace(" | ", "; ") if line.startswith("| ") else line for line in lines
    )
