from argparse import ArgumentParser, Namespace
from pathlib import Path

from medassist.serving.space import write_space


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new folder, or one written before")


def run(arguments: Namespace) -> int:
    write_space(arguments.folder)
    print(f'Upload it with: hf upload YOUR_NAME/medassist "{arguments.folder}" . --repo-type space')
    return 0
