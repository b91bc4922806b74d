"""A Word document, laid out like the PDF."""

import io
from datetime import UTC
from itertools import zip_longest

import docx
import PIL.Image
from docx.document import Document as Word
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor
from docx.table import Table
from docx.text.paragraph import Paragraph

from medassist.reports.document import TITLE, Document
from medassist.reports.key_images import key_images
from medassist.reports.letterhead import PAPERS_MM

_NAVY = RGBColor(0x1F, 0x3A, 0x5F)
_GREY = RGBColor(0x55, 0x55, 0x55)
_RED = RGBColor(0xB3, 0x26, 0x1E)
_BLACK = RGBColor(0, 0, 0)
_MARGIN_MM = 20
_LABEL_MM = 25
_LOGO_MM = (45, 16)
# Size, colour, and the space before and after, in points.
_STYLES = {
    "Normal": (10, _BLACK, 0, 4),
    "Heading 1": (13, _NAVY, 8, 6),
    "Heading 2": (11, _NAVY, 12, 3),
    "Header": (8, _GREY, 0, 0),
    "Footer": (7, _GREY, 0, 0),
    "Caption": (8, _GREY, 0, 6),
}


def write(document: Document) -> bytes:
    word = docx.Document()
    _set_properties(word, document)
    _set_styles(word)
    width_mm = _set_pages(word, document)
    _add_letterhead(word, document, width_mm)
    word.add_heading(TITLE, 1)
    _add_details(word, document, width_mm)
    for section in document.sections:
        word.add_heading(section.title, 2)
        word.add_paragraph(section.text)
    signed = word.add_paragraph()
    signed.paragraph_format.space_before = Pt(14)
    signed.add_run(document.signed).italic = True
    # In the footer too, but text copied from the document leaves that behind.
    for notice in document.notices:
        word.add_paragraph(notice, "Caption")
    _add_key_images(word, document, width_mm)
    output = io.BytesIO()
    word.save(output)
    return output.getvalue()


def _set_properties(word: Word, document: Document) -> None:
    properties = word.core_properties
    properties.title = TITLE
    properties.author = properties.last_modified_by = "MedAssist"
    properties.comments = ""
    properties.created = properties.modified = document.time.astimezone(UTC)


def _set_styles(word: Word) -> None:
    for name, (size, colour, before, after) in _STYLES.items():
        style = word.styles[name]
        # A theme's font would win over the one that is named.
        style.element.get_or_add_rPr().get_or_add_rFonts().attrib.clear()
        style.font.name = "Arial"
        style.font.size = Pt(size)
        style.font.color.rgb = colour
        style.font.bold = name.startswith("Heading")
        style.paragraph_format.space_before = Pt(before)
        style.paragraph_format.space_after = Pt(after)
        style.paragraph_format.tab_stops.clear_all()


def _set_pages(word: Word, document: Document) -> float:
    """Returns the width of the text."""
    page = word.sections[0]
    width, height = PAPERS_MM[document.letterhead.paper]
    page.page_width, page.page_height = Mm(width), Mm(height)
    page.left_margin = page.right_margin = page.top_margin = Mm(_MARGIN_MM)
    page.header_distance = page.footer_distance = Mm(10)
    text_width = width - 2 * _MARGIN_MM

    head = page.header.paragraphs[0]
    head.paragraph_format.tab_stops.add_tab_stop(Mm(text_width), WD_TAB_ALIGNMENT.RIGHT)
    head.add_run(f"{document.running_head}\t")
    status = head.add_run(document.status)
    status.bold = True
    status.font.size = Pt(12)
    status.font.color.rgb = _NAVY if document.is_in_force else _RED

    page.footer.paragraphs[0].text = "\n".join(document.notices)
    numbers = page.footer.add_paragraph("Page ", "Footer")
    numbers.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    _add_field(numbers, "PAGE")
    numbers.add_run(" of ")
    _add_field(numbers, "NUMPAGES")
    return text_width


def _add_field(paragraph: Paragraph, instruction: str) -> None:
    field = OxmlElement("w:fldSimple", {qn("w:instr"): instruction})
    run = paragraph.add_run("1").element
    run.addprevious(field)
    field.append(run)


def _add_letterhead(word: Word, document: Document, width_mm: float) -> None:
    logo_column = _LOGO_MM[0] + 5
    words, picture = _add_table(word, 1, [width_mm - logo_column, logo_column]).rows[0].cells
    name = words.paragraphs[0].add_run(document.institution or "Radiology")
    name.bold = True
    name.font.size = Pt(15)
    name.font.color.rgb = _NAVY
    if document.address:
        words.add_paragraph("\n".join(document.address), "Caption")
    if logo := document.letterhead.logo:
        columns, rows = PIL.Image.open(io.BytesIO(logo)).size
        scale = min(_LOGO_MM[0] / columns, _LOGO_MM[1] / rows)
        picture.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT
        picture.paragraphs[0].add_run().add_picture(io.BytesIO(logo), Mm(columns * scale), Mm(rows * scale))


def _add_details(word: Word, document: Document, width_mm: float) -> None:
    study = [*document.study_details, ("Status", document.status)]
    pairs = list(zip_longest(document.patient_details, study, fillvalue=("", "")))
    table = _add_table(word, len(pairs), [_LABEL_MM, width_mm / 2 - _LABEL_MM] * 2)
    table.style = "Table Grid"
    for row, (left, right) in zip(table.rows, pairs, strict=True):
        for cell, text, colour in zip(row.cells, (*left, *right), (_GREY, _BLACK) * 2, strict=True):
            cell.paragraphs[0].paragraph_format.space_before = Pt(2)
            cell.paragraphs[0].paragraph_format.space_after = Pt(2)
            cell.paragraphs[0].add_run(text).font.color.rgb = colour


def _add_key_images(word: Word, document: Document, width_mm: float) -> None:
    images = key_images(document.images)
    if not images:
        return
    word.add_heading("Key images", 2)
    table = _add_table(word, (len(images) + 1) // 2, [width_mm / 2] * 2)
    for place, image in enumerate(images):
        # One paragraph holds the picture and its caption, so that no page break comes between them.
        paragraph = table.cell(*divmod(place, 2)).paragraphs[0]
        paragraph.style = word.styles["Caption"]
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
        paragraph.paragraph_format.keep_together = True
        paragraph.add_run().add_picture(io.BytesIO(image.jpeg), Mm(image.width_mm), Mm(image.height_mm))
        paragraph.add_run(f"\n{image.caption}")


def _add_table(word: Word, rows: int, widths_mm: list[float]) -> Table:
    table = word.add_table(rows, len(widths_mm))
    table.autofit = False
    # Word takes the widths from the cells, and LibreOffice from the columns.
    for column, width in zip(table.columns, widths_mm, strict=True):
        column.width = Mm(width)
        for cell in column.cells:
            cell.width = Mm(width)
    return table
