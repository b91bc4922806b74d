"""A day on a full disk. Usage: full_disk.py SMALL_DISK OTHER_FOLDER"""

import sys
from contextlib import suppress
from pathlib import Path

import PIL.Image
import pytest

from medassist.worklist import Basis, StorageError, Worklist
from tests.worklist.samples import StandIn, typed, write_dicom


def fill(disk):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


def main(disk, other):
    home, long = disk / "home", typed("Long. " * 5000)
    PIL.Image.linear_gradient("L").resize((1000, 1000)).save(other / "large.png")
    with Worklist(home, StandIn(home)) as worklist:
        (case,) = worklist.import_files([write_dicom(other / "read.dcm")]).case_ids
        (large,) = worklist.import_files([other / "large.png"]).case_ids
        worklist.analysis(case)
        saved = worklist.save(case, typed("Saved."), Basis(0))
        fill(disk)
        for write in (
            lambda: worklist.save(case, long, Basis(1)),
            lambda: worklist.sign(case, long, Basis(1), "test-user"),
            lambda: worklist.import_files([write_dicom(other / "new.dcm", 1)]),
        ):
            with pytest.raises(StorageError, match="disk is full"):
                write()
        assert worklist.open(case) == saved and worklist.analysis(case).draft
        assert worklist.export(case, "txt", edit=long).content.count(b"Long.") == 5000
        worklist.delete(large)
        signed = worklist.sign(case, long, Basis(1), "test-user")
    fill(disk)
    with pytest.raises(StorageError, match="disk is full"):
        Worklist(home)
    (disk / "filler").unlink()
    with Worklist(home) as worklist:
        assert (worklist.record(case), worklist.search().total) == (signed, 1)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
