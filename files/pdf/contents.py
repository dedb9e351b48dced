"""The characters, lines, pictures and form fields that PDFium finds on a page."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix, PdfPage

from files.characters import CHINESE, TICKED, UNTICKED, in_font
from files.pdf.drawings import Shape
from files.pdf.geometry import Box, Glyph, Phrase

MAX_SEGMENTS = 20_000  # A page that is drawn with more has a map or a chart, and not a table.
MAX_NESTING = 8  # Of drawings inside drawings.
LARGE_PICTURE = 0.02  # Of the page. A smaller one is a logo or an icon.
UNKNOWN = "\ufffd"  # Stands for a character that its font gives no meaning.

_LINE_END_HYPHENS = (0x02, 0xAD, 0xFFFE)  # As PDFium reports them.
# Its box and its ticks, which come as letters such as ü. Lower codes differ from file to file.
_WINGDINGS_MARKS = (0xA8, 0xFB, 0xFC, 0xFD, 0xFE)
_SPACE_IN_CHINESE = re.compile(f"{CHINESE} {CHINESE}")
_COMMENTS = (
    pdfium.FPDF_ANNOT_TEXT,
    pdfium.FPDF_ANNOT_HIGHLIGHT,
    pdfium.FPDF_ANNOT_UNDERLINE,
    pdfium.FPDF_ANNOT_STRIKEOUT,
    pdfium.FPDF_ANNOT_CARET,
)
_NOT_DISPLAYED = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW


class PageContents:
    """Reads one page. Its boxes are turned so that most of the text runs from left to right."""

    def __init__(self, page: PdfPage) -> None:
        self._page = page
        self._text = page.get_textpage()
        self._quarter_turns = self._usual_quarter_turns()
        self._area = self._upright(*page.get_bbox())
        self._objects = list(_objects_in(page.raw, PdfMatrix(), 0))

    @property
    def is_blank(self) -> bool:
        return not self._objects

    def glyphs(self) -> list[Glyph]:
        """Returns the characters inside the page's edges, in the order of the file."""
        text_page, rect = self._text.raw, pdfium.FS_RECTF()
        glyphs: list[Glyph] = []
        follows_space = follows_jump = False
        for index in range(self._text.count_chars()):
            text = self._character(index)
            if text.isspace():
                follows_space = follows_space or not self._is_made_up_space(index)
                follows_jump = self._is_jump(index)
                continue
            pdfium.FPDFText_GetLooseCharBox(text_page, index, rect)
            box = self._upright(rect.left, rect.bottom, rect.right, rect.top)
            if not self._area.holds(*box.centre):
                continue
            if glyphs and glyphs[-1].box.top == box.top and glyphs[-1].box.bottom == box.bottom:
                baseline, size = glyphs[-1].baseline, glyphs[-1].size
            else:
                baseline, size = self._baseline_and_size(index)
            if follows_space and _touches_ligature(box, glyphs):
                follows_space = False
            glyphs.append(Glyph(text, box, follows_space, baseline, size, follows_jump))
            follows_space = follows_jump = False
        return glyphs

    def shapes(self) -> list[Shape]:
        """Returns what is drawn with lines and curves."""
        paths = [found for found in self._objects if found[1] == pdfium.FPDF_PAGEOBJ_PATH]
        if sum(pdfium.FPDFPath_CountSegments(path) for path, _, _ in paths) > MAX_SEGMENTS:
            return []
        shapes = []
        for path, _, outer in paths:
            is_stroked, is_coloured_in = _paint_of(path)
            for outline in _outlines(path, outer):
                points = [self._upright(x, y, x, y)[:2] for x, y in outline]
                shapes.append(Shape(points, Box.of_points(points), is_stroked, is_coloured_in))
        return shapes

    def has_large_pictures(self) -> bool:
        covered = 0.0
        for image, kind, outer in self._objects:
            if kind == pdfium.FPDF_PAGEOBJ_IMAGE:
                matrix = _matrix_of(image).multiply(outer)
                covered += abs(matrix.a * matrix.d - matrix.b * matrix.c)
        return covered > LARGE_PICTURE * self._area.height * self._area.width

    def has_unmapped_font(self) -> bool:
        """Returns whether much of the text is in a font that does not say what its shapes mean."""
        faults = [pdfium.FPDFText_HasUnicodeMapError(self._text, index) for index in self._sample()]
        return faults.count(1) > len(faults) / 10

    def count_comments(self) -> int:
        return sum(
            pdfium.FPDFAnnot_GetSubtype(annotation) in _COMMENTS
            and bool(_string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents"))
            for annotation in self._annotations()
        )

    def entries(self) -> Iterator[Phrase]:
        """Yields what was filled into the form's fields, or typed onto the page."""
        rect = pdfium.FS_RECTF()
        for annotation in self._annotations():
            text = " ".join(_entered_text(annotation, self._page.formenv).split())
            pdfium.FPDFAnnot_GetRect(annotation, rect)
            if text:
                yield Phrase(text, self._upright(rect.left, rect.bottom, rect.right, rect.top))

    def _annotations(self) -> Iterator[Any]:
        for index in range(pdfium.FPDFPage_GetAnnotCount(self._page)):
            annotation = pdfium.FPDFPage_GetAnnot(self._page, index)
            yield annotation
            pdfium.FPDFPage_CloseAnnot(annotation)

    def _character(self, index: int) -> str:
        code = pdfium.FPDFText_GetUnicode(self._text.raw, index)
        if code in _LINE_END_HYPHENS:
            return "-"
        if 0xF020 <= code <= 0xF0FF or (
            code in _WINGDINGS_MARKS and self._font(index) == "Wingdings"
        ):
            return in_font(chr(code), self._font(index))
        if code > 0x10FFFF or (code < 0x20 and chr(code) not in "\t\n\r"):
            return UNKNOWN
        return chr(code)

    def _font(self, index: int) -> str:
        name = ctypes.create_string_buffer(128)
        pdfium.FPDFText_GetFontInfo(self._text.raw, index, name, len(name), None)
        # The name is like ABCDEF+Wingdings-Regular or SymbolMT.
        return name.value.decode("latin-1").rpartition("+")[2].partition("-")[0].removesuffix("MT")

    def _baseline_and_size(self, index: int) -> tuple[float, float]:
        x, y, matrix = ctypes.c_double(), ctypes.c_double(), pdfium.FS_MATRIX()
        pdfium.FPDFText_GetCharOrigin(self._text.raw, index, x, y)
        pdfium.FPDFText_GetMatrix(self._text.raw, index, matrix)
        size = pdfium.FPDFText_GetFontSize(self._text.raw, index) * math.hypot(matrix.c, matrix.d)
        return self._upright(x.value, y.value, x.value, y.value).bottom, abs(size)

    def _is_made_up_space(self, index: int) -> bool:
        """Returns whether PDFium took the gap between two Chinese characters for a space."""
        if index == 0 or self._character(index - 1) < "\u2e80":
            return False
        around = "".join(map(self._character, range(index - 1, index + 2)))
        is_generated = pdfium.FPDFText_IsGenerated(self._text, index) == 1
        return is_generated and bool(_SPACE_IN_CHINESE.fullmatch(around))

    def _is_jump(self, index: int) -> bool:
        """Returns whether a space is only PDFium's, for the gap between two separate texts."""
        if pdfium.FPDFText_IsGenerated(self._text.raw, index) != 1:
            return False
        before, after = (
            ctypes.cast(pdfium.FPDFText_GetTextObject(self._text.raw, place), ctypes.c_void_p).value
            for place in (index - 1, index + 1)
        )
        return before != after and not self._character(index - 1).isspace()

    def _sample(self) -> list[int]:
        """Returns the indexes of about 50 characters from all over the page."""
        count = self._text.count_chars()
        indexes = range(0, count, count // 50 + 1)
        return [index for index in indexes if not pdfium.FPDFText_IsGenerated(self._text, index)]

    def _usual_quarter_turns(self) -> int:
        angles = (pdfium.FPDFText_GetCharAngle(self._text, index) for index in self._sample())
        turns = Counter(round(angle / (math.pi / 2)) % 4 for angle in angles)
        return max(turns, key=turns.__getitem__, default=0)

    def _upright(self, left: float, bottom: float, right: float, top: float) -> Box:
        """Returns the box for a rectangle in the file's own coordinates, where y grows upwards."""
        match self._quarter_turns:
            case 0:
                return Box(left, -top, right, -bottom)
            case 1:
                return Box(-top, -right, -bottom, -left)
            case 2:
                return Box(-right, bottom, -left, top)
        return Box(bottom, left, top, right)


def _touches_ligature(box: Box, before: list[Glyph]) -> bool:
    """Returns whether a box is right after a shape such as ﬁ. Some files put a space under it."""
    if len(before) < 2 or before[-1].box != before[-2].box:
        return False
    return abs(box.left - before[-1].box.right) < box.height / 20


def _objects_in(parent: Any, outer: PdfMatrix, depth: int) -> Iterator[tuple[Any, int, PdfMatrix]]:
    """Yields each object of a page or a drawing, its kind, and what moves it onto the page."""
    count, get = pdfium.FPDFPage_CountObjects, pdfium.FPDFPage_GetObject
    if depth:
        count, get = pdfium.FPDFFormObj_CountObjects, pdfium.FPDFFormObj_GetObject
    for index in range(count(parent)):
        child = get(parent, index)
        kind = pdfium.FPDFPageObj_GetType(child)
        if kind == pdfium.FPDF_PAGEOBJ_FORM and depth < MAX_NESTING:
            yield from _objects_in(child, _matrix_of(child).multiply(outer), depth + 1)
        else:
            yield child, kind, outer


def _matrix_of(page_object: Any) -> PdfMatrix:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(page_object, matrix)
    return PdfMatrix.from_raw(matrix)


def _paint_of(path: Any) -> tuple[bool, bool]:
    """Returns whether a path is stroked, and whether it is filled with a colour, not white."""
    fill_mode, is_stroked = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, fill_mode, is_stroked)
    red, green, blue, opacity = (ctypes.c_uint() for _ in range(4))
    pdfium.FPDFPageObj_GetFillColor(path, red, green, blue, opacity)
    is_white = min(red.value, green.value, blue.value) > 230
    return bool(is_stroked.value), bool(fill_mode.value) and not is_white


def _outlines(path: Any, outer: PdfMatrix) -> list[list[tuple[float, float]]]:
    """Returns the points of each of a path's separate parts."""
    matrix = _matrix_of(path).multiply(outer)
    x, y = ctypes.c_float(), ctypes.c_float()
    outlines: list[list[tuple[float, float]]] = []
    for index in range(pdfium.FPDFPath_CountSegments(path)):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        if not outlines or pdfium.FPDFPathSegment_GetType(segment) == pdfium.FPDF_SEGMENT_MOVETO:
            outlines.append([])
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        outlines[-1].append(matrix.on_point(x.value, y.value))
    return outlines


def _entered_text(annotation: Any, form: Any) -> str:
    if pdfium.FPDFAnnot_GetFlags(annotation) & _NOT_DISPLAYED:
        return ""
    subtype = pdfium.FPDFAnnot_GetSubtype(annotation)
    if subtype == pdfium.FPDF_ANNOT_FREETEXT:
        return _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if subtype != pdfium.FPDF_ANNOT_WIDGET:
        return ""
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, annotation) if form else -1
    match kind:
        case pdfium.FPDF_FORMFIELD_CHECKBOX | pdfium.FPDF_FORMFIELD_RADIOBUTTON:
            return TICKED if pdfium.FPDFAnnot_IsChecked(form, annotation) else UNTICKED
        case pdfium.FPDF_FORMFIELD_COMBOBOX | pdfium.FPDF_FORMFIELD_LISTBOX:
            # The value of such a field may be a code for the label that is shown.
            labels = [
                _string(pdfium.FPDFAnnot_GetOptionLabel, form, annotation, option)
                for option in range(pdfium.FPDFAnnot_GetOptionCount(form, annotation))
                if pdfium.FPDFAnnot_IsOptionSelected(form, annotation, option)
            ]
            return ", ".join(labels) or _string(
                pdfium.FPDFAnnot_GetFormFieldValue, form, annotation
            )
        case pdfium.FPDF_FORMFIELD_TEXTFIELD:
            flags = pdfium.FPDFAnnot_GetFormFieldFlags(form, annotation)
            if flags & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD:
                return ""
            return _string(pdfium.FPDFAnnot_GetFormFieldValue, form, annotation)
        case -1:  # Merging PDFs often loses the form, and leaves its fields on the pages.
            state = _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"AS")
            if state:
                return UNTICKED if state == "Off" else TICKED
            return _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"V")
    return ""


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    """Calls one of PDFium's functions that give a text's size first, and then the text."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "ignore")
