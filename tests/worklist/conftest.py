from itertools import count

import pytest

from medassist.worklist import Worklist
from tests.worklist.samples import StandIn, write_dicom


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home é"


@pytest.fixture
def model(home):
    return StandIn(home)


@pytest.fixture
def worklist(home, model):
    with Worklist(home, model) as worklist:
        yield worklist


@pytest.fixture
def add(worklist, tmp_path):
    """Imports one new image, and gives its case's id."""
    seeds = count()

    def add(**options):
        seed = next(seeds)
        (case_id,) = worklist.import_files([write_dicom(tmp_path / f"{seed}.dcm", seed, **options)]).case_ids
        return case_id

    return add
