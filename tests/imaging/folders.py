"""Folders and zips of files, and what they are sorted into."""

from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import PIL.Image

from medassist.imaging.grouping import Skipped, find_studies
from tests.imaging.samples import picture, scene

PNG = picture(PIL.Image.fromarray(scene(255, dtype=np.uint8)), "PNG")


def folder_of(files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def zip_of(files, path):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def sort(paths, **options):
    """The studies' file names, and the reason for each file that is skipped."""
    with find_studies(paths, **options) as found:
        items = list(found)
        assert len(items) == len(found)
        skipped = {item.name: item.reason for item in items if isinstance(item, Skipped)}
        return [
            [view.source for view in item.read().views] for item in items if not isinstance(item, Skipped)
        ], skipped
