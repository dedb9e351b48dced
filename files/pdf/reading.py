"""A PDF's pages as text, with their tables and the values of their forms.

docs/documents.md says why no library does this.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from pypdfium2 import PdfDocument
from pypdfium2.raw import FORMTYPE_XFA_FULL

from common.errors import UserError
from files.characters import ordinary
from files.pdf.aligned_tables import with_aligned_tables
from files.pdf.contents import UNKNOWN, PageContents
from files.pdf.drawings import check_boxes_in, rules_in
from files.pdf.geometry import Phrase, Rules
from files.pdf.lines import Block, Table, blocks_of, plain_text
from files.pdf.phrases import phrases_of
from files.pdf.right_to_left import in_reading_order
from files.pdf.ruled_tables import with_ruled_tables
from files.pdf.tight_tables import with_tight_cells_apart
from files.text_tables import table_lines

_PDFIUM = threading.Lock()  # It must never run in two threads at once, even on different files.

logging.getLogger("pypdfium2").setLevel(logging.ERROR)  # It warns of forms that it can read.


class Page(NamedTuple):
    text: str
    is_blank: bool
    has_pictures: bool
    has_unknown_characters: bool
    comments: int


@contextmanager
def opened(content: bytes) -> Iterator[PdfDocument]:
    """Opens a PDF for `read_page`. Its length is the number of its pages."""
    with _PDFIUM, closing(PdfDocument(content)) as pdf:
        if pdf.get_formtype() == FORMTYPE_XFA_FULL:  # Its one page only says "Please wait".
            raise UserError(
                "This PDF is an XFA form, which only Adobe's programs can show. "
                "Print it to a new PDF there, and attach that."
            )
        pdf.init_forms()
        yield pdf


def count_characters(pdf: PdfDocument) -> Iterator[int]:
    """Yields about how many characters each page has, in far less time than `read_page` takes."""
    for index in range(len(pdf)):
        with closing(pdf[index]) as page:
            words = page.get_textpage().get_text_range().split()
        # The spaces in Chinese are not counted, as PDFium makes many of them up.
        yield sum(len(word) + word.isascii() for word in words)


def read_page(pdf: PdfDocument, index: int) -> Page:
    with closing(pdf[index]) as page:
        contents = PageContents(page)
        glyphs = in_reading_order(contents.glyphs())
        shapes, entries = contents.shapes(), list(contents.entries())
        rules = rules_in(shapes)
        phrases = phrases_of(glyphs, rules, entries + check_boxes_in(shapes, glyphs, entries))
        text = ordinary("\n\n".join(_texts(phrases, rules)))
        # PDFium gives a character beyond U+FFFF in two halves.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        return Page(
            text,
            contents.is_blank,
            contents.has_large_pictures(),
            UNKNOWN in text or contents.has_unmapped_font(),
            contents.count_comments(),
        )


def _texts(phrases: list[Phrase], rules: Rules) -> Iterator[str]:
    """Yields the text of each table, and of what is between the tables."""
    for outer in blocks_of(with_ruled_tables(phrases, rules)):
        blocks: list[Block] = [outer]
        if not isinstance(outer, Table):
            blocks = blocks_of(with_aligned_tables(with_tight_cells_apart(outer)))
        for block in blocks:
            if isinstance(block, Table):
                yield "\n".join(table_lines(block.rows))
            else:
                yield plain_text(block)
