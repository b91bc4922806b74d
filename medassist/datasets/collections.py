"""All the collections that the model is trained and scored on."""

from pathlib import Path

from medassist.datasets.annotated import read_anatomy, read_rsna, read_siim
from medassist.datasets.nih import read_nih
from medassist.datasets.not_chest import read_not_chest
from medassist.datasets.openi import read_openi
from medassist.datasets.record import Record
from medassist.datasets.roco import read_roco

TITLES = {
    "openi": "Open-i",
    "nih": "NIH",
    "roco": "ROCO",
    "rsna": "RSNA",
    "anatomy": "JSRT and Wingspan",
    "not-chest": "other images",
}
_OPTIONAL = {
    "nih": read_nih,
    "roco-chest": read_roco,
    "not-chest": read_not_chest,
    "anatomy": read_anatomy,
    "rsna": read_rsna,
    "siim": read_siim,
}


def read_collections(data: Path) -> list[Record]:
    """Open-i, and each other collection that has a folder in `data`."""
    others = (read(data) for folder, read in _OPTIONAL.items() if (data / folder).is_dir())
    return [record for records in (read_openi(data), *others) for record in records if record.split]
