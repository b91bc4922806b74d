"""`medassist library add` and `medassist library remove`"""

import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from tqdm import tqdm

from medassist.cli.options import COLLECTION_HELP, add_folder_options, add_images_option, add_model_options
from medassist.cli.results import printable
from medassist.errors import MedAssistError
from medassist.locations import data_folder

if TYPE_CHECKING:
    from medassist.library.importing import Outcome


def add_arguments(parser: ArgumentParser) -> None:
    summary = "index a collection's studies as similar cases, without training"
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    add = actions.add_parser("add", help=summary, description=summary)
    add.add_argument("collection", metavar="COLLECTION", help=COLLECTION_HELP)
    add.add_argument("--force", action="store_true", help="add what is not a chest radiograph too")
    add_images_option(add)
    add_folder_options(add)
    add_model_options(add)
    summary = "take studies that you added out again, with their images"
    remove = actions.add_parser("remove", help=summary, description=summary)
    remove.add_argument("ids", nargs="+", metavar="ID")
    add_folder_options(remove)


def run(arguments: Namespace) -> int:
    return _add(arguments) if arguments.action == "add" else _remove(arguments)


def _remove(arguments: Namespace) -> int:
    from medassist.assistant import Assistant

    library = Assistant(arguments.home, arguments.data).library
    if unknown := [each for each in arguments.ids if each not in library or library.is_shipped(each)]:
        raise MedAssistError(f"Nothing was removed. These are not among your own cases: {', '.join(unknown)}")
    for each in arguments.ids:
        library.remove(each)
    print(f"Removed {len(set(arguments.ids)):,} from the library.")
    return 0


def _add(arguments: Namespace) -> int:
    from medassist.datasets.sources import missing_images, not_understood, read_source

    records = read_source(arguments.collection, data_folder(arguments.data, arguments.home), arguments.images)

    from medassist import process_group
    from medassist.assistant import Assistant
    from medassist.library.importing import add_records
    from medassist.models.device import choose_device

    with process_group.joined(choose_device(arguments.device)) as device:
        usable, leads = [record for record in records if record.paths], process_group.is_main()
        for line in (*not_understood(records), *missing_images(records)) if leads else ():
            print(printable(line), file=sys.stderr)
        if not usable:
            raise MedAssistError("None of the images was found. Give their folder with --images.")
        assistant = Assistant(arguments.home, arguments.data, device, arguments.checkpoint)
        outcomes = add_records(assistant.library, assistant.model, usable, arguments.force)
        left_out = replaced = 0
        for outcome in tqdm(outcomes, "adding", len(usable), mininterval=1, disable=None if leads else True):
            left_out, replaced = left_out + bool(outcome.objection), replaced + outcome.replaced
            if remark := _remark(outcome):
                tqdm.write(printable(remark), file=sys.stderr)
    if leads:
        print(f"Added {len(usable) - left_out:,} of {len(records):,} studies to the library.")
        if replaced:
            print(f"{replaced:,} of them replaced a study with the same id and image.")
    return int(left_out == len(usable))


def _remark(outcome: "Outcome") -> str:
    if outcome.objection:
        return f"Left out {outcome.record.id}: {outcome.objection}"
    if outcome.stored_as != outcome.record.id:
        return f"Added as {outcome.stored_as}: a study with other images is {outcome.record.id}."
    return ""
