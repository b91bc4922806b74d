"""`medassist data fetch openi` and `medassist data export`"""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

from medassist.cli.options import add_folder_options
from medassist.datasets.fetch import OPENI_TERMS, OPENI_URL, fetch_openi
from medassist.datasets.own import EXPORTED_TABLE
from medassist.locations import data_folder


def add_arguments(parser: ArgumentParser) -> None:
    summary = "download the reference images (1.4 GB), or carry on with a download that stopped"
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    fetch = actions.add_parser("fetch", help=summary, description=summary)
    fetch.add_argument("collection", choices=["openi"])
    fetch.add_argument("--url", default=OPENI_URL, help="a mirror of the archive (default: the publisher's)")
    add_folder_options(fetch)
    summary = "write the signed reports and their images as a table to train on"
    export = actions.add_parser("export", help=summary, description=summary)
    export.add_argument("folder", type=Path, metavar="DIR")
    add_folder_options(export)


def run(arguments: Namespace) -> int:
    return _export(arguments) if arguments.action == "export" else _fetch(arguments)


def _export(arguments: Namespace) -> int:
    from medassist.worklist import Worklist
    from medassist.worklist.training_table import export_signed

    with Worklist(arguments.home) as worklist:
        count = export_signed(worklist, arguments.folder)
    print(f"{arguments.folder / EXPORTED_TABLE} holds {count:,} signed report{'s' * (count != 1)}.")
    print("Their text and pixels are as signed, and may identify patients.", file=sys.stderr)
    return 0


def _fetch(arguments: Namespace) -> int:
    folder = data_folder(arguments.data, arguments.home)
    print(OPENI_TERMS, file=sys.stderr)
    bars: dict[str, tqdm] = {}
    with ExitStack() as open_bar:

        def show(stage: str, done: int, total: int | None) -> None:
            if stage not in bars:
                open_bar.close()
                bar = tqdm(desc=stage, initial=done, total=total, unit="B", unit_scale=True, mininterval=0.5)
                bars[stage] = open_bar.enter_context(bar)
            bars[stage].total = total
            bars[stage].update(done - bars[stage].n)

        count = fetch_openi(folder, show, arguments.url)
    print(f"{count:,} images are in {folder / 'openi' / 'images'}")
    return 0
