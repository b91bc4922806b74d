"""Every figure of the model card, for one split."""

from collections.abc import Sequence
from pathlib import Path

from medassist.assistant import Assistant
from medassist.datasets.record import Record
from medassist.errors import MedAssistError
from medassist.evaluation.checks import acceptance_figures, orientation_figures
from medassist.evaluation.drafts import draft_figures
from medassist.evaluation.figures import Figure
from medassist.evaluation.heat_maps import heat_map_figures
from medassist.evaluation.overlap import overlap_figures
from medassist.evaluation.parity import parity_figures
from medassist.evaluation.plots import save_plots
from medassist.evaluation.readings import read_all
from medassist.evaluation.retrieval import retrieval_figures
from medassist.evaluation.robustness import robustness_figures
from medassist.evaluation.tables import save_tables
from medassist.evaluation.tagging import nih_figures, openi_figures, tag_figures

_ALTERED_CASES = 200


def evaluate(assistant: Assistant, records: Sequence[Record], split: str, out: Path) -> list[Figure]:
    def part(collection: str, split: str) -> list[Record]:
        return [record for record in records if (record.collection, record.split) == (collection, split)]

    scored = {
        name: [record for record in part(name, split) if record.paths]
        for name in ("openi", "nih", "roco", "not-chest")
    }
    if not scored["openi"]:
        raise MedAssistError("Open-i's images are missing. Run `medassist data fetch openi`, or give --data.")
    out.mkdir(parents=True, exist_ok=True)
    openi, nih, roco, others = (read_all(assistant, own, name) for name, own in scored.items())
    # Boxes are few, so that the published figure takes all those outside `train`.
    boxed = [record for record in part("nih", "val") if record.boxes and record.paths and split == "test"]
    train = part("openi", "train")
    figures = [
        *openi_figures(openi),
        *draft_figures(assistant, openi),
        *retrieval_figures(openi, train),
        *overlap_figures(openi, train, part("openi", "val")),
        *tag_figures(openi, train),
        *nih_figures(nih),
        *heat_map_figures(nih + read_all(assistant, boxed, "boxes"), part("nih", "train")),
        *acceptance_figures(openi + nih + roco + others),
        *orientation_figures(assistant, openi[:_ALTERED_CASES]),
        *robustness_figures(assistant, openi[:_ALTERED_CASES]),
        *parity_figures(assistant, openi),
    ]
    caption = (
        f"Model `{assistant.model_version}` on the `{split}` split. In brackets are 95% bootstrap intervals."
    )
    save_tables(figures, caption, out)
    save_plots(openi, out)
    return figures
