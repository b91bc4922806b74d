"""Open-i's reports, put into a new library. This needs no torch, so a second core can do it at once."""

import subprocess
import sys
from collections.abc import Collection
from pathlib import Path
from threading import Thread

from filelock import FileLock

from medassist.datasets.openi import openi_splits, read_openi
from medassist.library.store import FILE, Entry, Store


def store_references(store: Store, data: Path, ids: Collection[str]) -> None:
    with FileLock(store.path.with_suffix(".lock")):
        if store.shipped_findings().keys() >= set(ids):
            return
        store.put_cases(
            Entry(
                record.id,
                False,
                record.findings_text,
                record.impression_text,
                record.tags,
                record.findings,
                [(view.name, view.projection) for view in record.views],
            )
            for record in read_openi(data)
            if record.id in ids
        )


def store_ahead(home: Path, data: Path) -> None:
    """For a process that has yet to import torch. Should this fail, the library does it on opening."""
    if "torch" not in sys.modules and not (home / "library" / FILE).exists():
        command = [sys.executable, "-m", __name__, str(home / "library"), str(data)]
        Thread(target=subprocess.run, args=[command], kwargs={"capture_output": True}, daemon=True).start()


if __name__ == "__main__":
    train = {study for study, split in openi_splits().items() if split == "train"}
    store_references(Store(Path(sys.argv[1]) / FILE, model=""), Path(sys.argv[2]), train)
