import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_wheel_works_outside_the_checkout(tmp_path, chest_dicom):
    site, checkout = tmp_path / "site", Path(__file__).parents[1]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, checkout], check=True
    )
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}
    where = (
        "from medassist.locations import *; print(ASSETS / 'room.css', CHECKPOINTS / 'model.json', sep='\\n')"
    )
    for line in subprocess.check_output([sys.executable, "-c", where], **options).splitlines():
        assert Path(line).is_file() and Path(line).is_relative_to(site)
    out = subprocess.check_output([site / "bin" / "medassist", "analyze", "--json", chest_dicom], **options)
    assert len(json.loads(out)["neighbours"]) == 5
