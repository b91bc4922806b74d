"""One line of the benchmark's table."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from time import perf_counter


@dataclass(frozen=True)
class Row:
    work: str
    value: float
    unit: str


def median_ms(work: Callable[[], object], repeats: int = 9) -> float:
    """The median time of `work`, after one call to warm up."""
    work()
    times = []
    for _ in range(repeats):
        start = perf_counter()
        work()
        times.append(1000 * (perf_counter() - start))
    return median(times)
