"""`medassist train`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from medassist.cli.options import add_folder_options
from medassist.locations import data_folder, home_folder


def add_arguments(parser: ArgumentParser) -> None:
    add_folder_options(parser)
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: cuda when there is a GPU)")
    parser.add_argument(
        "--recipe", choices=["cpu", "gpu"], help="how long and how large (default: by device)"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="the checkpoint (default: `model` in the home)"
    )


def run(arguments: Namespace) -> int:
    import torch

    from medassist.datasets.collections import read_collections
    from medassist.models.checkpoint import save_checkpoint
    from medassist.models.device import choose_device
    from medassist.training.pipeline import train
    from medassist.training.recipes import RECIPES

    home, device = home_folder(arguments.home), choose_device(arguments.device)
    out = arguments.out or home / "model"
    out.mkdir(parents=True, exist_ok=True)
    torch.set_flush_denormal(True)
    torch.backends.cudnn.benchmark = True
    recipe = RECIPES[arguments.recipe or ("gpu" if device.type == "cuda" else "cpu")]
    records = read_collections(data_folder(arguments.data, home))
    save_checkpoint(train(records, recipe, home / "training", device), out)
    print(f"The checkpoint is in {out}. Use it with --checkpoint {out}")
    return 0
