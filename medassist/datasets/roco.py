"""ROCOv2 (Rückert et al. 2024): journal figures. Labels are model-labelled, by reading the captions."""

from dataclasses import replace
from pathlib import Path

from medassist.datasets.record import Record, View, images_by_stem
from medassist.datasets.tables import read_rows
from medassist.findings.reader import read_mentions
from medassist.findings.vocabulary import VOCABULARY

_SPLITS = {"train": "train", "valid": "val", "test": "test"}


def read_roco(data: Path, name: str = "roco-chest") -> list[Record]:
    folder = data / name
    images = images_by_stem(folder)
    tables = sorted(folder.glob("*_concepts.csv"))
    concepts = {row["ID"]: row["CUIs"].split(";") for table in tables for row in read_rows(table)}
    return [
        replace(
            figure_record(row["ID"], row["Caption"], split, images.get(row["ID"])),
            tags=tuple(filter(None, concepts.get(row["ID"], ()))),
        )
        for prefix, split in _SPLITS.items()
        for row in read_rows(folder / f"{prefix}_captions.csv")
    ]


def figure_record(name: str, caption: str, split: str, path: Path | None) -> Record:
    mentions = read_mentions(caption)
    present = [mention for mention in mentions if mention.polarity != "absent"]
    return Record(
        id=name,
        collection="roco",
        split=split,
        views=(View(name, path),),
        findings_text=caption,
        labels={mention.finding: False for mention in mentions}
        | {mention.finding: True for mention in present},
        qualifiers={
            (mention.finding, kind): getattr(mention, kind)
            for mention in present
            for kind, values in VOCABULARY[mention.finding].qualifiers.items()
            if getattr(mention, kind) in values
        },
    )
