import pytest

from medassist import MedAssistError
from medassist.datasets.sources import read_source

CAPTIONS = {"fig1": 'Effusion, left; see "A" | B', "fig2": "Normal", "fig3": ""}


def read_captions(folder, content):
    (folder / "Training_Set_Caption.csv").write_text(content, "utf-8", newline="")
    return {record.id: record.report for record in read_source(str(folder), folder)}


@pytest.mark.parametrize(
    "saved",
    [
        'fig1\tEffusion, left; see "A" | B\nfig2\tNormal\nfig3\t\n',
        'fig1,Effusion, left; see "A" | B\nfig2,Normal\nfig3,\n',
        '\ufeffID,Caption\r\nfig1,"Effusion, left; see ""A"" | B"\r\n\r\nfig2,Normal\r\nfig3,\r\n',
        '"fig1","Effusion, left;\nsee ""A"" | B"\n"fig2","Normal"\n"fig3",""',
        'Our captions,,\nID,Caption,\nfig1,"Effusion, left; see ""A"" | B",\nfig2,Normal,\n,,\nfig3,,\n',
        'fig1;"Effusion, left; see ""A"" | B"\nfig2;Normal\nfig3\n',
        'fig1, "Effusion, left; see ""A"" | B"\nfig2, Normal\nfig3,\n',
    ],
)
def test_captions_are_the_same_with_tabs_and_with_commas(tmp_path, saved):
    assert read_captions(tmp_path, saved) == CAPTIONS


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ('fig1,Normal\nfig2,"Never closed\nfig3,Normal\n', "line 2: .*quotation marks"),
        ("ID,Caption,Journal\nfig1,Normal,Chest\n", "line 1: there are more than two columns"),
        ("fig1,Normal\nand the rest of it\n", "line 2: a figure's id"),
        ("fig1\tNormal\nfig2\tClear lungs\nHowever, a nodule\n", "line 3: a figure's id"),
    ],
)
def test_a_damaged_caption_file_is_refused_with_its_line(tmp_path, saved, cause):
    with pytest.raises(MedAssistError, match=cause):
        read_captions(tmp_path, saved)


def test_rocov2_opens_without_its_test_captions_but_not_without_the_others(tmp_path):
    (tmp_path / "train_captions.csv").write_text("ID,Caption\na,A nodule\n")
    with pytest.raises(MedAssistError, match=r"valid_captions\.csv is missing"):
        read_source(str(tmp_path), tmp_path)
    (tmp_path / "valid_captions.csv").write_text("Figure,Text\nb,A mass\n")
    with pytest.raises(MedAssistError, match="must be `ID,Caption`"):
        read_source(str(tmp_path), tmp_path)
    (tmp_path / "valid_captions.csv").write_text("ID,Caption\nb,A mass\n")
    records = read_source(str(tmp_path), tmp_path)
    assert [(each.id, each.split, each.findings) for each in records] == [
        ("a", "train", ("nodule",)),
        ("b", "val", ("mass",)),
    ]
