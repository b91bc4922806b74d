"""`medassist listen`: receive pushed studies into the worklist."""

import logging
import signal
import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from medassist.cli.options import add_folder_options


def add_arguments(parser: ArgumentParser) -> None:
    add_folder_options(parser)
    parser.epilog = "The address, the port and the callers that may push are under [listen] in pacs.toml."


def run(arguments: Namespace) -> int:
    from medassist.pacs.listener import listening
    from medassist.pacs.settings import load_settings
    from medassist.worklist import Worklist

    settings = load_settings(arguments.home)
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("medassist").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        Worklist(arguments.home) as worklist,
        listening(worklist, settings) as port,
        suppress(KeyboardInterrupt),
    ):
        callers = ", ".join(settings.listen.callers)
        print(f"{settings.ae_title} is listening on {settings.listen.host}:{port} for {callers}.", flush=True)
        while True:
            time.sleep(3600)
    return 0
