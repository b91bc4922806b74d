"""`medassist analyze`"""

import json
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from medassist.accepting import overrides_of
from medassist.cli.options import add_folder_options, add_model_options, add_second_reader_option
from medassist.cli.results import as_json, as_row, as_text, failed_row, printable
from medassist.errors import MedAssistError
from medassist.locations import data_folder, home_folder

if TYPE_CHECKING:
    from medassist.analysis import Analysis
    from medassist.imaging.case import Case
    from medassist.reports.letterhead import Letterhead

_MOST_NEIGHBOURS = 10_000


def add_arguments(parser: ArgumentParser) -> None:
    from medassist.reports.exports import FORMATS

    parser.add_argument("paths", nargs="+", metavar="PATH", help="the files or folders of one case")
    parser.add_argument("--each", action="store_true", help="each path is a case of its own")
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each case")
    parser.add_argument("-k", type=int, default=5, help="how many similar cases (default: 5)")
    for verb, status in (("accept", "present"), ("reject", "absent")):
        summary = f"draft with this finding {status}; may be repeated"
        parser.add_argument(f"--{verb}", action="append", default=[], metavar="FINDING", help=summary)
    parser.add_argument("--force", action="store_true", help="analyse what is not a chest radiograph")
    parser.add_argument("--export", choices=FORMATS, metavar="FORMAT", help=", ".join(FORMATS))
    parser.add_argument("--out", type=Path, metavar="DIR", help="where exports go (default: here)")
    parser.add_argument(
        "--csv", type=Path, metavar="FILE", help="also write a table with a row for each case"
    )
    add_folder_options(parser)
    add_model_options(parser)
    add_second_reader_option(parser)


def run(arguments: Namespace) -> int:
    from medassist.library.references import store_ahead

    overrides = _checked(arguments)
    store_ahead(home_folder(arguments.home), data_folder(arguments.data, arguments.home))

    from medassist.assistant import Assistant
    from medassist.bulk import analyze_each
    from medassist.imaging import read_case
    from medassist.imaging.limits import ENOUGH_FOR_THE_MODEL
    from medassist.imaging.untagged import MAY_BE_SEVERAL
    from medassist.reports.letterhead import load_letterhead
    from medassist.reports.spreadsheet import worklist_csv
    from medassist.storage import write_atomically

    assistant = Assistant(
        arguments.home, arguments.data, arguments.device, arguments.checkpoint, arguments.second_reader
    )
    letterhead = load_letterhead(assistant.home) if arguments.export else None
    cases = [[path] for path in arguments.paths] if arguments.each else [arguments.paths]
    readers = (partial(read_case, paths, smallest_side=ENOUGH_FOR_THE_MODEL) for paths in cases)
    outcomes = analyze_each(assistant, readers, arguments.k, overrides, arguments.force)
    failed, rows = False, []
    for paths, outcome in zip(cases, outcomes, strict=True):
        try:
            if isinstance(outcome, MedAssistError):
                raise outcome
            case, analysis = outcome
            export = _export(case, analysis, arguments, letterhead) if letterhead and analysis.draft else None
        except (MedAssistError, OSError) as error:
            failed = True
            print(f"medassist: {printable(str(error))}", file=sys.stderr)
            if arguments.json:
                print(json.dumps({"files": paths, "error": str(error)}), flush=True)
            if arguments.csv:
                rows.append(failed_row(paths, str(error)))
            continue
        if arguments.csv:
            rows.append(as_row(paths, analysis))
        print((as_json if arguments.json else as_text)(paths, analysis, export), flush=True)
        if MAY_BE_SEVERAL in analysis.warnings:
            hint = "For a case each, give each image or study as a path of its own, with --each."
            print(f"medassist: {printable(paths[0])}: {MAY_BE_SEVERAL} {hint}", file=sys.stderr)
        if arguments.export and not export:
            failed = True
            print(
                f"medassist: {printable(paths[0])}: there is no draft to export. See --force.",
                file=sys.stderr,
            )
    if arguments.csv:
        write_atomically(arguments.csv, worklist_csv(rows))
    return int(failed)


def _checked(arguments: Namespace) -> dict[str, bool]:
    """Refuses what it can before the model is loaded, and returns the overrides."""
    if not 0 <= arguments.k <= _MOST_NEIGHBOURS:
        raise MedAssistError(f"-k must be from 0 to {_MOST_NEIGHBOURS}.")
    if arguments.out and not arguments.export:
        raise MedAssistError("--out needs --export FORMAT.")
    overrides = overrides_of(arguments.accept, arguments.reject)
    if table := arguments.csv:
        # `--csv *.dcm` would otherwise write over the first image.
        if table.is_dir() or (table.exists() and table.suffix.lower() != ".csv"):
            raise MedAssistError(f"--csv would replace {printable(str(table))}. Name a new file, or a .csv.")
        table.parent.mkdir(parents=True, exist_ok=True)
    if arguments.out:
        arguments.out.mkdir(parents=True, exist_ok=True)
    return overrides


def _export(case: "Case", analysis: "Analysis", arguments: Namespace, letterhead: "Letterhead") -> Path:
    from medassist.draft_report import draft_report
    from medassist.reports.exports import export, file_name
    from medassist.storage import write_atomically

    report = draft_report(case, analysis)
    path = (arguments.out or Path()) / file_name(report, arguments.export)
    write_atomically(path, export(report, arguments.export, case.views, letterhead=letterhead))
    return path
