"""Options that several subcommands share."""

from argparse import ArgumentParser
from pathlib import Path


def add_folder_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--home", type=Path, metavar="DIR", help="what you store (MEDASSIST_HOME, else your data folder)"
    )
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="collections (MEDASSIST_DATA, else `data` in the home)"
    )


def add_model_options(parser: ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: cuda when there is a GPU)")
    parser.add_argument("--checkpoint", type=Path, metavar="DIR", help="a trained model (default: ours)")
