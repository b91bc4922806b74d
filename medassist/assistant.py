"""Case in, Analysis out: the one path that the page, the command line and Python callers share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from medassist.analysis import Analysis, Draft, Neighbour, Override, ReferenceView
from medassist.datasets.examples import example_cases
from medassist.drafting.evidence import with_evidence
from medassist.drafting.plan import plan_draft
from medassist.drafting.writer import write_sentences
from medassist.errors import MedAssistError
from medassist.findings.vocabulary import term_named
from medassist.imaging import read_case
from medassist.imaging.case import Case
from medassist.library.library import Library
from medassist.library.store import Entry
from medassist.locations import CHECKPOINTS, data_folder, home_folder
from medassist.models.checkpoint import load_checkpoint
from medassist.models.device import choose_device
from medassist.models.embedding import DIMENSIONS
from medassist.models.model import Model, SeenView
from medassist.models.tagger import Floats, call_findings, checked_overrides
from medassist.triage import triage

Overrides = Mapping[str, Override | bool]


class Assistant:
    """Safe to share between threads."""

    def __init__(
        self,
        home: str | Path | None = None,
        data: str | Path | None = None,
        device: str | torch.device | None = None,
        checkpoint: str | Path | None = None,
    ) -> None:
        self.home, self.data, self.device = home_folder(home), data_folder(data, home), choose_device(device)
        self.checkpoint = Path(checkpoint or CHECKPOINTS)
        loaded = load_checkpoint(self.checkpoint)
        self.model, self.model_version = Model(loaded, self.device), loaded.version
        self.library = Library(self.home / "library", self.data, self.model_version, DIMENSIONS)
        shipped = {study: vector.numpy() for study, vector in loaded.embeddings.items()}
        self.library.bring_up_to_date(
            shipped, lambda paths: self._embed(self.model.look(read_case(paths).views))
        )

    def analyze(
        self,
        case: Case,
        k: int = 5,
        overrides: Overrides | None = None,
        force: bool = False,
        exclude: Sequence[str] = (),
    ) -> Analysis:
        """`force` analyses what is not a chest radiograph. `exclude` lists ids not to retrieve."""
        if not case.views:
            raise MedAssistError("A case needs at least one image.")
        return self.interpret(case, self.model.look(case.views), k, overrides, force, exclude)

    def interpret(
        self,
        case: Case,
        views: Sequence[SeenView],
        k: int = 5,
        overrides: Overrides | None = None,
        force: bool = False,
        exclude: Sequence[str] = (),
    ) -> Analysis:
        """The rest of `analyze`, for a caller that has had the model look at many cases in one batch."""
        verdict = triage(case, [view.check for view in views], force)
        chest = any(check.chest_radiograph for check in verdict.checks)
        analysis = Analysis(self.model_version, chest, verdict.warnings, verdict.checks)
        if not any(verdict.used):
            return analysis
        analysis = replace(analysis, tensors=self.model.summarise(views, verdict.used))
        analysis = replace(analysis, neighbours=self.similar(analysis, k, exclude=exclude))
        return self.redraft(analysis, overrides or {})

    def redraft(self, analysis: Analysis, overrides: Overrides) -> Analysis:
        """Runs the captioner alone, and only for the sentences whose plan the overrides change."""
        tensors, calibrations = self._tensors(analysis), self.model.settings.calibrations
        checked = checked_overrides(overrides)
        frontal = analysis.views[int(tensors["main_view"][0])].projection == "frontal"
        findings = call_findings(tensors["logits"], calibrations, checked, frontal)
        plan = plan_draft(findings)
        worded = (
            dict(zip(plan_draft(analysis.findings), analysis.draft.sentences, strict=True))
            if analysis.draft
            else {}
        )
        new = [slot for slot in plan if slot not in worded]
        worded |= zip(
            new, write_sentences(self.model.captioner, torch.tensor(tensors["memory"]), new), strict=True
        )
        analysis = replace(analysis, findings=findings, overrides=checked)
        return replace(
            analysis, draft=Draft(tuple(with_evidence(worded[slot], analysis, calibrations) for slot in plan))
        )

    def similar(
        self,
        analysis: Analysis,
        k: int = 5,
        having: Iterable[str] = (),
        lacking: Iterable[str] = (),
        words: str = "",
        exclude: Sequence[str] = (),
    ) -> tuple[Neighbour, ...]:
        """The nearest cases that have all of some findings, none of others, and `words` in their reports."""
        if k < 0:
            raise MedAssistError(f"The number of similar cases cannot be {k}.")
        having, lacking = ([term_named(name).name for name in names] for names in (having, lacking))
        return (
            self.library.search(self._tensors(analysis)["embedding"], k, having, lacking, words, exclude)
            if k
            else ()
        )

    def add_to_library(
        self, id: str, case: Case, findings_text: str, impression_text: str, findings: Iterable[str]
    ) -> None:
        names = [term_named(name).name for name in findings]
        views = self.model.look(case.views)
        entry = Entry(id, True, findings_text, impression_text, names, names, ())
        self.library.add(entry, case, [view.check.projection for view in views], self._embed(views))

    def remove_from_library(self, id: str) -> None:
        self.library.remove(id)

    def in_library(self, id: str) -> bool:
        return id in self.library

    def reference_views(self, id: str) -> tuple[ReferenceView, ...]:
        return self.library.views(id)

    def examples(self) -> dict[str, tuple[Path, ...]]:
        return example_cases(self.data)

    def _embed(self, views: Sequence[SeenView]) -> Floats:
        chests = [view.check.chest_radiograph for view in views]
        return self.model.summarise(views, chests if any(chests) else [True] * len(views))["embedding"]

    def _tensors(self, analysis: Analysis) -> Mapping[str, Floats]:
        if analysis.model_version != self.model_version:
            raise MedAssistError("This analysis was made by another model. Analyse the case again.")
        if not analysis.tensors:
            raise MedAssistError("This case was refused, so it has no findings. Analyse it regardless first.")
        return analysis.tensors
