"""PDF, set by Typst from `report.typ`. The report reaches the template as data, never as markup."""

import json
from dataclasses import asdict
from functools import cache
from pathlib import Path

import regex
import typst

from medassist.reports.document import TITLE, Document
from medassist.reports.fonts import CJK_FONT, TEXT_FONT, missing_from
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
    images = [asdict(image) | {"jpeg": list(image.jpeg)} for image in key_images(document.images)]
    layout = {
        "draft": document.report.signature is None,
        "paper_mm": PAPERS_MM[document.letterhead.paper],
        "logo": list(document.letterhead.logo),
        "images": images,
        # Kerning splits words for some text extractors, but Typst crashes on right-to-left text without it.
        "kerning": bool(_RIGHT_TO_LEFT.search(json.dumps([words, images], ensure_ascii=False))),
    }
    content = json.dumps(words | layout, ensure_ascii=False, separators=(",", ":"))
    spelled = {ord(character): code_point(character) for character in _unprintable(content)}
    return typst.compile(
        _TEMPLATE.read_bytes(),
        root=_TEMPLATE.parent,
        font_paths=_fonts(),
        sys_inputs={"report": content.translate(spelled), "font_note": _SPELLED_OUT if spelled else ""},
        timestamp=document.time,
    )


def _unprintable(text: str) -> set[str]:
    visible = {character for character in set(text) if not _HAS_NO_SHAPE.match(character)}
    return missing_from(CJK_FONT, missing_from(TEXT_FONT, visible))


@cache
def _fonts() -> typst.Fonts:
    folders = [TEXT_FONT.parent, CJK_FONT.parent]
    return typst.Fonts(include_system_fonts=False, include_embedded_fonts=False, font_paths=folders)
