import io

import PIL.Image
import pypdf
import pytest

from medassist.errors import MedAssistError
from medassist.reports.exports import export, load_letterhead
from tests.reports.readers import everything_in, read_docx
from tests.reports.samples import SIGNED

SETTINGS = (
    'name = "Clínica Test"\naddress = """\n1 Test Street\nTestville"""\nlogo = "logo.jpg"\npaper = "Letter"\n'
)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_the_setting_heads_the_pages(tmp_path, encoding, newline):
    (tmp_path / "letterhead.toml").write_text(SETTINGS, encoding, newline=newline)
    PIL.Image.new("CMYK", (900, 100)).save(tmp_path / "logo.jpg")
    letterhead = load_letterhead(tmp_path)
    pdf, word = (export(SIGNED, format, letterhead=letterhead) for format in ("pdf", "docx"))
    assert "Clínica Test 1 Test Street Testville" in everything_in("pdf", pdf)
    page = pypdf.PdfReader(io.BytesIO(pdf)).pages[0]
    assert (round(page.mediabox.width), round(page.mediabox.height), len(page.images)) == (612, 792, 1)
    document = read_docx(word)
    assert document.tables[0].cell(0, 0).text == "Clínica Test\n1 Test Street\nTestville"
    assert (document.sections[0].page_width.inches, len(document.inline_shapes)) == (8.5, 1)


def test_without_a_setting_the_studys_institution_heads_them(tmp_path):
    assert export(SIGNED, "txt", letterhead=load_letterhead(tmp_path)).startswith(b"Testville Infirmary\n")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (b"name = Test", "line 1"),
        (b'nmae = "Test"', "'nmae' is not a setting"),
        (b"name = 3", "name must be text"),
        (b'paper = "a5"', "must be a4 or letter"),
        (b'logo = "missing.png"', "missing.png"),
        (b'logo = "letterhead.toml"', "cannot be read as a PNG or a JPEG"),
        (b"version = 2", "reads version 1"),
        ('name = "Clínica"'.encode("cp1252"), "save the file as UTF-8"),
    ],
)
def test_a_fault_names_the_file_and_the_cause(tmp_path, settings, cause):
    (tmp_path / "letterhead.toml").write_bytes(settings)
    with pytest.raises(MedAssistError, match=rf"letterhead\.toml: .*{cause}"):
        load_letterhead(tmp_path)
