"""An analysis as `medassist analyze` prints it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from textwrap import shorten

from medassist.analysis import Analysis

_NOTICE = "Drafted by a model, for research and teaching. MedAssist is not a medical device."


def as_json(paths: Sequence[str], analysis: Analysis, export: Path | None) -> str:
    draft = analysis.draft
    result = {
        "files": list(paths),
        "model_version": analysis.model_version,
        "notice": _NOTICE,
        "chest_radiograph": analysis.chest_radiograph,
        "warnings": analysis.warnings,
        "views": [asdict(view) for view in analysis.views],
        "findings": [
            {key: value for key, value in vars(finding).items() if key != "reliability"}
            | {"present": finding.present}
            for finding in analysis.findings
        ],
        "draft": draft
        and {
            "findings": draft.findings,
            "impression": draft.impression,
            "to_confirm": draft.to_confirm,
        },
        "neighbours": [
            {"id": each.id, "similarity": each.similarity, "report": each.report, "tags": each.tags}
            for each in analysis.neighbours
        ],
    }
    if opinion := analysis.opinion:
        result["system"] = {"name": opinion.system, "tags": opinion.tags, "caption": opinion.caption}
    return json.dumps(result | ({"export": str(export)} if export else {}))


def as_text(paths: Sequence[str], analysis: Analysis, export: Path | None) -> str:
    lines = [", ".join(paths), *(f"Warning: {warning}" for warning in analysis.warnings), *_body(analysis)]
    if export:
        lines.append(f"Exported to {export}")
    return "\n".join(map(printable, lines)) + "\n"


def printable(text: str) -> str:
    """A file's name or a report must not be able to steer the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _body(analysis: Analysis) -> Iterator[str]:
    if not analysis.draft:
        return
    yield ""
    for finding in sorted(analysis.findings, key=lambda finding: -finding.probability):
        if finding.present or finding.overridden:
            by_whom = ", set by you" if finding.overridden else ""
            yield f"  {finding.probability:4.0%}  {finding.name} ({finding.status}{by_whom})"
    if analysis.opinion and analysis.opinion.tags is not None:
        yield f"Tags of {analysis.opinion.system}: {'; '.join(analysis.opinion.tags) or 'none'}"
    yield f"Findings: {analysis.draft.findings}"
    yield f"Impression: {analysis.draft.impression}"
    yield ""
    if unsure := analysis.draft.to_confirm:
        yield f"For you to confirm: {' '.join(unsure)}"
    if unassessed := [finding.name for finding in analysis.findings if finding.status == "not assessed"]:
        yield f"Not assessed: {', '.join(unassessed)}."
    if analysis.neighbours:
        yield from ("", "Similar cases:")
    for each in analysis.neighbours:
        yield f"  {each.similarity:.2f}  {each.id}  {shorten(each.impression_text or each.report, 90)}"
    yield from ("", f"{_NOTICE} Model {analysis.model_version}.")
