"""Identifiers derived from a report's own, so that exporting it again gives the same ones."""

import re
from uuid import UUID, uuid5

from medassist.imaging.case import Header
from medassist.reports.report import Report

_NAMESPACE = UUID("6f0c1f0e-52b7-4c0b-9d53-7e0a4c8f31d6")
# The standard forbids a leading zero, but scanners write them, and the archive knows the study by them.
_UID = re.compile(r"[0-9]+(\.[0-9]+)+")


def derived_id(*parts: str) -> UUID:
    return uuid5(_NAMESPACE, ascii(parts))


def derived_uid(*parts: str) -> str:
    """A DICOM UID under the root that is set aside for UUIDs."""
    return f"2.25.{derived_id(*parts).int}"


def is_uid(text: str) -> bool:
    return len(text) <= 64 and bool(_UID.fullmatch(text))


def content_key(report: Report) -> str:
    """The id of a signed report. A draft's key follows its text, its patient and its trainee.

    A receiver drops what it takes for a duplicate, so a draft must not share its identifiers with a
    later draft or with the signed report.
    """
    if report.signature:
        return report.id
    return str(derived_id(report.id, ascii((report.sections, report.headers, report.preliminary))))


def referable_images(report: Report) -> list[Header]:
    """The source instances that can be named, each once: the frames of one file share a header."""
    return list(
        {
            header.sop_instance_uid: header
            for header in report.headers
            if is_uid(header.study.uid)
            and all(map(is_uid, (header.series_uid, header.sop_class_uid, header.sop_instance_uid)))
        }.values()
    )
