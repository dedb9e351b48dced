"""Small PDF and Word files."""

import io
import sys
from zipfile import ZIP_DEFLATED, ZipFile

SCHEMAS = "http://schemas.openxmlformats.org"
NAMESPACES = (
    f'xmlns:w="{SCHEMAS}/wordprocessingml/2006/main" xmlns:m="{SCHEMAS}/officeDocument/2006/math" '
    f'xmlns:r="{SCHEMAS}/officeDocument/2006/relationships" '
    f'xmlns:mc="{SCHEMAS}/markup-compatibility/2006" xmlns:a="{SCHEMAS}/drawingml/2006/main" '
    'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"'
)
WIDTH = 6  # Of each character in a PDF, at the usual size of 10.


def count_steps(action):
    """Returns how many lines of the readers an action runs. Unlike time, that never varies."""
    steps = 0

    def trace(frame, event, argument):
        nonlocal steps
        if not frame.f_globals.get("__name__", "").startswith("files."):
            return None
        steps += 1
        return trace

    action()  # So that imports are not counted.
    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        action()
    finally:
        sys.settrace(earlier)
    return steps


def text_at(x, y, text, size=10):
    """Draws text in Courier, with y counted down from the top of the page."""
    return f"BT /F {size} Tf {x} {800 - y} Td ({text}) Tj ET\n"


def line(x1, y1, x2, y2):
    return f"{x1} {800 - y1} m {x2} {800 - y2} l S\n"


def picture(side):
    return f"q {side} 0 0 {side} 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q\n"


def field_at(x, y, entries, width=80, subtype="Widget"):
    return f"<</Subtype/{subtype} /F 4 /Rect [{x} {797 - y} {x + width} {810 - y}] {entries}>>"


def drawn_pdf(*pages, fields=(), meanings=None, catalog="", trailer="", font="Courier", width=600):
    """Returns a PDF with what these pages draw. `meanings` says what the font's letters mean."""

    def stream(content):
        return f"<</Length {len(content)}>>\nstream\n{content}\nendstream"

    def references(first, count):
        return " ".join(f"{number} 0 R" for number in range(first, first + count))

    meanings = meanings or {}
    pairs = "".join(
        f"<{ord(a):02x}> <{b.encode('utf-16-be').hex()}>\n" for a, b in meanings.items()
    )
    annotations = references(5 + 2 * len(pages), len(fields))
    objects = [
        f"<</Type/Catalog /Pages 2 0 R {catalog or f'/AcroForm <</Fields [{annotations}]>>'}>>",
        f"<</Type/Pages /Count {len(pages)} /Kids [{references(5, len(pages))}]>>",
        f"<</Type/Font /Subtype/Type1 /BaseFont/{font} /ToUnicode 4 0 R>>",
        stream(f"begincmap {len(meanings)} beginbfchar\n{pairs}endbfchar endcmap"),
        *(
            f"<</Type/Page /Parent 2 0 R /MediaBox [0 0 {width} 800] /Annots [{annotations}] "
            f"/Resources <</Font <</F 3 0 R>>>> /Contents {5 + len(pages) + place} 0 R>>"
            for place in range(len(pages))
        ),
        *map(stream, pages),
        *fields,
    ]
    content, offsets = "%PDF-1.7\n", ""
    for number, body in enumerate(objects, 1):
        offsets += f"{len(content):010} 00000 n \n"
        content += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    return (
        f"{content}xref\n0 {size}\n0000000000 65535 f \n{offsets}"
        f"trailer\n<</Root 1 0 R /Size {size} {trailer}>>\nstartxref\n{len(content)}\n%%EOF"
    ).encode()


def pdf(*pages, has_password=False):
    """Returns a PDF with these pages' texts. A page with no text stands for a scan."""
    key = "ab" * 32
    lock = f"/ID [<01> <01>] /Encrypt <</Filter/Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}>>>"
    drawn = (text_at(9, 99, text) if text else picture(600) for text in pages)
    return drawn_pdf(*drawn, trailer=lock if has_password else "")


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*parts, properties=""):
    """Returns a paragraph of these parts, each of which is XML or else a run's text."""
    content = "".join(part if part.startswith("<") else run(part) for part in parts)
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def cell(content, properties=""):
    content = content if content.startswith("<") else paragraph(content)
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{content}</w:tc>"


def table(*rows):
    """Returns a table of these rows, whose parts are XML or else a cell's text."""
    cells = ("".join(part if part.startswith("<") else cell(part) for part in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def docx(*blocks, **parts):
    """Returns a Word file. A part's name, such as `styles` or `header2`, is also its id."""

    def relationships(targets):
        kinds = f"{SCHEMAS}/officeDocument/2006/relationships"
        listed = "".join(
            f'<Relationship Id="{name}" Type="{kinds}/{name.rstrip("123")}" Target="{target}"/>'
            for name, target in targets.items()
        )
        namespace = f"{SCHEMAS}/package/2006/relationships"
        return f'<Relationships xmlns="{namespace}">{listed}</Relationships>'

    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", relationships({"officeDocument": "word/document.xml"}))
        targets = {name: f"{name}.xml" for name in parts}
        archive.writestr("word/_rels/document.xml.rels", relationships(targets))
        for name, content in {"document": f"<w:body>{''.join(blocks)}</w:body>", **parts}.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {NAMESPACES}>{content}</w:{name}>")
    return file.getvalue()
