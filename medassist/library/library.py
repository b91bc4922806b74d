"""Reference cases, and the search for those nearest to a study."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from threading import RLock

import numpy as np
from filelock import FileLock

from medassist.analysis import Neighbour, ReferenceView
from medassist.errors import MedAssistError
from medassist.imaging.case import Case
from medassist.library.index import Index, Vectors
from medassist.library.pictures import FOLDER, Pictures
from medassist.library.references import store_references
from medassist.library.store import FILE, Entry, Store, mask_of

_ROWS_AT_ONCE = 50_000
_UNREADABLE = "A case of your library is not searched: its image cannot be read. Run `medassist check`."


class Library:
    def __init__(self, folder: Path, data: Path, model: str, dimensions: int) -> None:
        self.store, self.index = Store(folder / FILE, model), Index(dimensions)
        self._pictures = Pictures(folder / FOLDER, data / "openi")
        self._data, self._last_arrival, self._lock = data, 0, RLock()
        # Otherwise two processes that add one case erase each other's images.
        self._other_processes = FileLock(folder / "library.lock")

    def bring_up_to_date(
        self, shipped: Mapping[str, Vectors], embed: Callable[[Sequence[Path]], Vectors]
    ) -> None:
        """Embeds every case by this model: Open-i's from its checkpoint, the user's from their images."""
        if shipped and not self.store.is_embedded(next(iter(shipped))):
            store_references(self.store, self._data, shipped)
            self.store.put_shipped_embeddings(shipped)
        for entry in self.store.own_without_embedding():
            try:
                vector = embed([view.path for view in self._pictures.views(entry)])
            except MedAssistError:
                logging.getLogger("medassist").warning(_UNREADABLE)
            else:
                self.store.put([(entry, vector)], replace=False)
        self._catch_up()

    def search(
        self,
        vector: Vectors,
        k: int,
        having: Iterable[str] = (),
        lacking: Iterable[str] = (),
        words: str = "",
        exclude: Sequence[str] = (),
    ) -> tuple[Neighbour, ...]:
        self._catch_up()
        among = self.store.numbers_with(words) if words.strip() else None
        while True:
            hits = self.index.search(vector, k + len(exclude), mask_of(having), mask_of(lacking), among)
            entries = {number: entry for number, _ in hits if (entry := self.store.entry(number))}
            if len(entries) == len(hits):
                found = (self._neighbour(entries[number], similarity) for number, similarity in hits)
                return tuple(neighbour for neighbour in found if neighbour.id not in exclude)[:k]
            # Another process has deleted these.
            for number in dict(hits).keys() - entries.keys():
                self.index.remove(number)

    def add(self, entry: Entry, case: Case, projections: Sequence[str], vector: Vectors) -> None:
        """Replaces an own case of the same id. The images are on disk before the entry that names them."""
        with self._lock, self._other_processes:
            old = self._own_number(entry.id)
            names = tuple(self._pictures.keep(entry.id, view.pixels) for view in case.views)
            self.store.put(
                [(replace(entry, views=list(zip(names, projections, strict=True))), vector)], replace=True
            )
            self._pictures.erase(entry.id, but=names)
            if old is not None:
                self.index.remove(old)
            self._catch_up()

    def id_for(self, wanted: str, case: Case) -> str:
        """`wanted`, numbered if a case with other images has it: file names repeat between collections."""
        for number in count(1):
            candidate = wanted if number == 1 else f"{wanted} ({number})"
            entry = self.store.entry(self.store.number_of(candidate))
            if not entry or self._pictures.has_any(entry, [view.pixels for view in case.views]):
                break
        return candidate

    def remove(self, case_id: str) -> None:
        with self._lock, self._other_processes:
            if (number := self._own_number(case_id)) is not None:
                self.store.delete(case_id)
                self.index.remove(number)
            self._pictures.erase(case_id)

    def __contains__(self, case_id: str) -> bool:
        return self.store.number_of(case_id) is not None

    def is_shipped(self, case_id: str) -> bool:
        entry = self.store.entry(self.store.number_of(case_id))
        return bool(entry and not entry.own)

    def views(self, case_id: str) -> tuple[ReferenceView, ...]:
        entry = self.store.entry(self.store.number_of(case_id))
        return self._pictures.views(entry) if entry else ()

    def picture(self, folder: str, name: str) -> Path:
        """An own view, by the last two parts of its path, which do not give away its case's id."""
        return self._pictures.own(folder, name)

    def _own_number(self, case_id: str) -> int | None:
        if self.is_shipped(case_id):
            raise MedAssistError(f"{case_id} is one of the shipped reference cases. Choose another id.")
        return self.store.number_of(case_id)

    def _catch_up(self) -> None:
        """Indexes what was stored since the last call, by this process or another."""
        with self._lock:
            while rows := self.store.embeddings_after(self._last_arrival, _ROWS_AT_ONCE):
                arrivals, numbers, masks, vectors = zip(*rows, strict=True)
                stacked = np.frombuffer(b"".join(vectors), "<f2").reshape(len(rows), -1)
                self.index.add(np.array(numbers, np.int64), stacked, np.array(masks, np.uint64))
                self._last_arrival = arrivals[-1]
            self.index.rebuild_if_outgrown()

    def _neighbour(self, entry: Entry, similarity: float) -> Neighbour:
        return Neighbour(
            id=entry.id,
            similarity=min(similarity, 1.0),
            findings_text=entry.findings_text,
            impression_text=entry.impression_text,
            tags=tuple(entry.tags),
            findings=tuple(entry.findings),
            views=self._pictures.views(entry),
            own=entry.own,
        )
