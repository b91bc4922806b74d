"""PDF, set by Typst from `report.typ`. The report reaches the template as data, never as markup."""

import io
import json
from base64 import b64encode
from pathlib import Path

import PIL.Image
import regex
import typst

from medassist.reports.document import TITLE, Document
from medassist.reports.fonts import TEXT_FONT, east_asian_fonts, missing_from, typeset_fonts
from medassist.reports.key_images import key_images
from medassist.reports.letterhead import PAPERS_MM
from medassist.reports.text import code_point

_TEMPLATE = Path(__file__).with_name("report.typ")
_HAS_NO_SHAPE = regex.compile(r"[\n\t\p{Default_Ignorable_Code_Point}]")
_RIGHT_TO_LEFT = regex.compile(r"[\p{bc=R}\p{bc=AL}\p{Arabic}\p{Hebrew}\p{Nko}\p{Bidi_Control}]")
_SPELLED_OUT = (
    "A character that this document's fonts lack is shown by its Unicode number, as [U+…]. "
    "The Word and text exports hold it as it was written."
)


def write(document: Document) -> bytes:
    words = {
        "title": TITLE,
        "institution": document.institution,
        "address": document.address,
        "running_head": document.running_head,
        "status": document.status,
        "details": [document.patient_details, document.study_details],
        "sections": [(section.title, section.text.replace("\t", "    ")) for section in document.sections],
        "signed": document.signed,
        "notices": document.notices,
    }
    images = key_images(document.images)
    content = json.dumps(words | {"captions": [image.caption for image in images]}, ensure_ascii=False)
    families, unprintable = _further_fonts(content)
    spelled = {ord(character): code_point(character) for character in unprintable}
    layout = {
        "fonts": ["DejaVu Sans", *families],
        "stamp": document.stamp,
        "in_force": document.is_in_force,
        "paper_mm": PAPERS_MM[document.letterhead.paper],
        "logo": _as_svg(document.letterhead.logo) if document.letterhead.logo else None,
        "images": [(_as_svg(image.jpeg), image.width_mm, image.height_mm) for image in images],
        "font_note": _SPELLED_OUT if spelled else "",
        # Kerning splits words for some text extractors, but Typst crashes on right-to-left text without it.
        "kerning": bool(_RIGHT_TO_LEFT.search(content)),
    }
    return typst.compile(
        _TEMPLATE,
        font_paths=typeset_fonts(with_system=bool(families)),
        sys_inputs={"words": content.translate(spelled), "layout": json.dumps(layout)},
        timestamp=document.time,
    )


def _as_svg(picture: bytes) -> str:
    """Typst's inputs are text, and a file would leave the patient's image in a temporary folder."""
    with PIL.Image.open(io.BytesIO(picture)) as opened:
        size = f'width="{opened.width}" height="{opened.height}"'
        source = f"data:{opened.get_format_mimetype()};base64,{b64encode(picture).decode()}"
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}><image {size} href="{source}"/></svg>'


def _further_fonts(text: str) -> tuple[list[str], set[str]]:
    """The system's families that the text needs, and the characters that none of them has."""
    visible = {character for character in set(text) if not _HAS_NO_SHAPE.match(character)}
    families, missing = [], missing_from(TEXT_FONT, visible)
    for family, font in east_asian_fonts().items() if missing else ():
        if (left := missing_from(font, missing)) != missing:
            families.append(family)
            missing = left
    return families, missing
