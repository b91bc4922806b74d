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


@pytest.mark.parametrize(("has_card", "reachable"), [(False, True), (False, False), (True, True)])
def test_make_run_takes_the_cpus_torch_only_without_a_card(tmp_path, program, has_card, reachable):
    """Stand-ins for the system and for Python note what is asked of pip, so nothing is downloaded."""
    scripts = {
        "uname": "echo Linux",
        ".venv/bin/python": f'echo "$*" >> asked; case "$*" in *-url*) exit {int(not reachable)};; esac',
        **({"nvidia-smi": ""} if has_card else {}),
    }
    for name, script in {"pyproject.toml": "", "requirements.txt": "", **scripts}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "touch").symlink_to(program("touch"))
    command = [program("make"), "-s", "-f", Path(__file__).parents[1] / "Makefile", "run"]
    said = subprocess.check_output(command, cwd=tmp_path, env={"PATH": str(tmp_path)}, text=True)
    *first, install, run = (tmp_path / "asked").read_text().splitlines()
    assert (install, run) == ("-m pip install -e .", "app.py")
    assert ["/whl/cpu" in asked for asked in first] == ([] if has_card else [True])
    assert ("usual" in said) == (not reachable)
