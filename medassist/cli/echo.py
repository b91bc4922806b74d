"""`medassist echo`"""

import sys
from argparse import ArgumentParser, Namespace

from medassist.cli.options import add_folder_options


def add_arguments(parser: ArgumentParser) -> None:
    add_folder_options(parser)


def run(arguments: Namespace) -> int:
    from medassist.pacs import PacsError, open_pacs
    from medassist.worklist import Worklist

    failed = False
    with Worklist(arguments.home) as worklist:
        if not (pacs := open_pacs(worklist)):
            raise PacsError(f"No PACS is set up. Name one in {worklist.home / 'pacs.toml'}.")
        for server in pacs.servers:
            try:
                pacs.echo(server)
                print(f"{server} answers.")
            except PacsError as error:
                failed = True
                print(f"{server}: {error}", file=sys.stderr)
    return int(failed)
