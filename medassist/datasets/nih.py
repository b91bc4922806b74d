"""ChestX-ray14 (Wang et al. 2017). Its labels were mined from reports, and are noisy."""

from collections import defaultdict
from pathlib import Path

from medassist.datasets.record import Box, Record, View, images_by_stem
from medassist.datasets.splits import split_of
from medassist.datasets.tables import read_rows

_FINDINGS = {
    "Atelectasis": "atelectasis",
    "Cardiomegaly": "cardiomegaly",
    "Consolidation": "consolidation",
    "Edema": "pulmonary edema",
    "Effusion": "pleural effusion",
    "Emphysema": "emphysema",
    "Fibrosis": "scarring",
    "Hernia": "hiatal hernia",
    "Infiltrate": "airspace disease",
    "Infiltration": "airspace disease",
    "Mass": "mass",
    "Nodule": "nodule",
    "Pleural_Thickening": "pleural thickening",
    "Pneumonia": "airspace disease",
    "Pneumothorax": "pneumothorax",
}
_BOX_SCALE = 1024


def read_nih(data: Path) -> list[Record]:
    folder = data / "nih"
    rows = read_rows(folder / "Data_Entry_2017_v2020.csv")
    if (folder / "splits.csv").is_file():
        splits = {row["id"]: row for row in read_rows(folder / "splits.csv")}
    else:
        splits = {Path(row["Image Index"]).stem: {"split": split_of(row["Patient ID"])} for row in rows}
    images = images_by_stem(folder)
    boxes = _boxes(folder / "BBox_List_2017.csv")
    records = []
    for row in rows:
        name = Path(row["Image Index"]).stem
        if name not in splits:
            continue
        tags = tuple(row["Finding Labels"].split("|"))
        present = {_FINDINGS.get(tag) for tag in tags}
        records.append(
            Record(
                id=name,
                collection="nih",
                split=splits[name]["split"],
                views=(View(name, images.get(name), "frontal"),),
                tags=tags,
                labels={finding: finding in present for finding in _FINDINGS.values()},
                boxes=tuple(boxes[name]),
                facts={
                    "stratum": splits[name].get("pixels", ""),
                    "patient": row["Patient ID"],
                    "sex": row["Patient Gender"],
                    "age": row["Patient Age"],
                    "view position": row["View Position"],
                },
            )
        )
    return records


def is_sharp(record: Record) -> bool:
    """False of NIH's smallest copies, in which a fine finding cannot be seen."""
    return record.facts.get("stratum") != "128"


def _boxes(table: Path) -> dict[str, list[Box]]:
    boxes = defaultdict(list)
    for row in read_rows(table):
        # The publisher's header is split at the commas of "Bbox [x,y,w,h]".
        left, top, width, height = (float(row[key]) / _BOX_SCALE for key in ("Bbox [x", "y", "w", "h]"))
        box = Box(_FINDINGS[row["Finding Label"]], left, top, left + width, top + height)
        boxes[Path(row["Image Index"]).stem].append(box)
    return boxes
