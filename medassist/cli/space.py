from argparse import ArgumentParser, Namespace
from pathlib import Path

from medassist.serving.space import write_space

# `hf upload` alone would create the Space on a CPU, which takes a paid plan.
_NEXT_STEPS = """\
Create the Space, then upload the folder:
  hf repos create YOUR_NAME/medassist --type space --sdk gradio --flavor zero-a10g
  hf upload YOUR_NAME/medassist "{folder}" . --repo-type space
zero-a10g is ZeroGPU, which a free account can host. With a paid plan, cpu-basic is enough."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new folder, or one written before")


def run(arguments: Namespace) -> int:
    write_space(arguments.folder)
    print(_NEXT_STEPS.format(folder=arguments.folder))
    return 0
