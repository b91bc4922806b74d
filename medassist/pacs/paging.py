"""Follows a QIDO-RS search to its end."""

from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from statistics import median_low
from typing import Any

from pydicom import Dataset
from pydicom.datadict import tag_for_keyword

from medassist.imaging.dicom.tags import text
from medassist.pacs.archive import STUDY_FIELDS
from medassist.pacs.errors import CutShort, PacsError
from medassist.reports.notation import parse_date

Search = Callable[..., list[Any]]
_PAGE = 200
# An archive that shows fewer studies in all is taken to have no more.
_LEAST_LIKELY_CAP = 5
_DAY = timedelta(days=1)


def all_studies(search: Search, keys: dict[str, str]) -> Iterator[Dataset]:
    """Some archives cap all pages together, and do not say so.

    No cap is lower than the first reply, so the dates are split until each part has fewer matches than that.
    """
    start, _, end = keys.get("StudyDate", "").partition("-")
    spans = [(parse_date(start) or date.min, parse_date(end) or date.max)]
    seen: set[str] = set()
    cap, is_cut = 0, False
    while spans:
        first, last = spans.pop()
        narrowed = keys | {"StudyDate": _range(first, last)} if cap else keys
        days = []
        for match in paged(partial(search, search_filters=narrowed), STUDY_FIELDS):
            days.append(parse_date(text(match, "StudyDate")))
            if (uid := text(match, "StudyInstanceUID")) not in seen:
                seen.add(uid)
                yield match
        # Any study at all past that place shows that the cap is higher.
        if not cap and (len(days) < 2 or search(limit=1, offset=len(days))):
            return
        cap = cap or len(days)
        if len(days) < cap:
            continue
        inside = [day for day in days if day and first <= day <= last]
        if first == last or len(inside) < sum(map(bool, days)) or not inside:
            is_cut = True
            continue
        middle = median_low(inside)
        spans += [(first, middle - _DAY)] if first < middle else []
        spans += [(middle, middle)]
        spans += [(middle + _DAY, last)] if middle < last else []
    capped = f"The PACS may give no more than {cap} studies for one search"
    if is_cut and (len(seen) > cap or cap >= _LEAST_LIKELY_CAP):
        raise CutShort(f"{capped}.")
    # No part of a split finds a study without a date. If the parts hold no more than the first reply,
    # only a round number of them hints at a cap.
    if "StudyDate" not in keys and (len(seen) > cap or cap % _LEAST_LIKELY_CAP == 0):
        raise CutShort(f"{capped}, which can hide those that have no date.")


def _range(first: date, last: date) -> str:
    return "-".join(
        "" if day in (date.min, date.max) else day.isoformat().replace("-", "") for day in (first, last)
    )


def paged(search: Search, fields: tuple[str, ...]) -> Iterator[Dataset]:
    """The first field identifies a match. An archive may cut a page short, or ignore the offset."""
    seen: set[str] = set()
    offset = 0
    while True:
        page = [parsed(reply, fields) for reply in search(limit=_PAGE, offset=offset or None)]
        new = {text(match, fields[0]): match for match in page if text(match, fields[0]) not in seen}
        if not new and len(page) == _PAGE:
            raise PacsError(f"The PACS gives only its first {_PAGE} matches. Narrow the search.")
        if not new:
            return
        seen.update(new)
        offset += len(page)
        yield from new.values()


def parsed(reply: dict[str, Any], fields: tuple[str, ...]) -> Dataset:
    tags = (f"{tag_for_keyword(keyword):08X}" for keyword in fields)
    dataset = Dataset.from_json({tag: reply[tag] for tag in tags if tag in reply})
    if not text(dataset, fields[0]):
        raise ValueError("a match without its UID")
    return dataset
