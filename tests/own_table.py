"""A small table of the user's own, made from the packaged radiograph."""

import subprocess
import sys

import numpy as np

from medassist.imaging.png import png_of

REPORTS = ("The heart is normal. The lungs are clear.", "There is a pleural effusion. No pneumothorax.")


def write_table(folder, pixels, splits=("train",) * 12 + ("val",) * 2 + ("test",) * 2):
    """Every second study has a white lower corner, and is reported as an effusion."""
    folder.mkdir(exist_ok=True)
    lines = ["id,image,patient,split,report,tags"]
    for number, split in enumerate(splits):
        picture = np.array(pixels[number * 2 :: 3, number::3])
        if number % 2:
            picture[-len(picture) // 2 :, : picture.shape[1] // 2] **= 0.15
        (folder / f"{number}.png").write_bytes(png_of(picture))
        said = f"{REPORTS[number % 2]},{'effusion' * (number % 2)}"
        lines.append(f"S{number},{number}.png,P{number},{split},{said}")
    (folder / "ward.csv").write_text("\n".join(lines))
    return folder / "ward.csv"


def torchrun(*words):
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--nnodes=1"]
    command += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    done = subprocess.run([*command, "-m", "medassist", *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout
