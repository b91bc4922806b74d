"""Each user's first readings, and the figures that they add up to."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from medassist.findings.vocabulary import FINDINGS
from medassist.teaching.scoring import Mark
from medassist.teaching.store import transaction

CASES_IN_A_BLOCK = 20


@dataclass(frozen=True)
class Tally:
    label: str
    found: int
    wrong_side: int
    present: int
    false_calls: int
    absent: int
    sensitivity_interval: tuple[float, float] | None
    """Wilson's, at 95%."""


@dataclass(frozen=True)
class Block:
    first: int
    last: int
    day: str
    """That of its last reading."""
    tally: Tally


@dataclass(frozen=True)
class Figures:
    cases: int
    overall: Tally
    by_finding: tuple[Tally, ...]
    """Those that were there or were called, the most mistakes first."""
    blocks: tuple[Block, ...]


class Progress:
    def __init__(self, home: Path, user: str | None) -> None:
        self._home, self._user = home, user or ""

    def seen(self) -> set[str]:
        with transaction(self._home) as db:
            return {key for (key,) in db.execute("SELECT key FROM seen WHERE user = ?", (self._user,))}

    def reveal(self, key: str, marks: Sequence[Mark] | None = None) -> bool:
        """Whether the marks count, which they do only when the user is first shown this reference."""
        with transaction(self._home, write=True) as db:
            is_first = db.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (self._user, key)).rowcount == 1
            if not is_first or marks is None:
                return False
            outcomes = json.dumps({m.finding: m.outcome for m in marks if m.outcome != "not scored"})
            row = (self._user, date.today().isoformat(), outcomes)
            db.execute("INSERT INTO readings (user, day, outcomes) VALUES (?, ?, ?)", row)
        return True

    def figures(self) -> Figures:
        with transaction(self._home) as db:
            query = "SELECT day, outcomes FROM readings WHERE user = ? ORDER BY number"
            rows = db.execute(query, (self._user,)).fetchall()
        readings: list[dict[str, str]] = [json.loads(row["outcomes"]) for row in rows]
        outcomes = defaultdict(list)
        for reading in readings:
            for name, outcome in reading.items():
                outcomes[name].append(outcome)
        tallies = [_tally(name, outcomes[name]) for name in FINDINGS]
        met = [tally for tally in tallies if tally.present or tally.false_calls]
        blocks = []
        for start in range(0, len(readings), CASES_IN_A_BLOCK):
            block = readings[start : start + CASES_IN_A_BLOCK]
            last = start + len(block)
            blocks.append(Block(start + 1, last, rows[last - 1]["day"], _of_all(block)))
        met.sort(key=lambda tally: (tally.found - tally.present - tally.false_calls, -tally.present))
        return Figures(len(readings), _of_all(readings), tuple(met), tuple(blocks))


def _of_all(readings: Iterable[dict[str, str]]) -> Tally:
    return _tally("all findings", (outcome for reading in readings for outcome in reading.values()))


def _tally(label: str, outcomes: Iterable[str]) -> Tally:
    from scipy.stats import binomtest  # Slow to import, and the page starts without it.

    times = Counter(outcomes)
    found, false_calls = times["found"], times["false call"]
    present, interval = found + times["missed"] + times["wrong side"], None
    if present:
        low, high = binomtest(found, present).proportion_ci(method="wilson")
        interval = float(low), float(high)
    return Tally(
        label, found, times["wrong side"], present, false_calls, false_calls + times["ruled out"], interval
    )
