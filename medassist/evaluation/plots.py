"""ROC and calibration plots of the core findings."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_curve

from medassist.evaluation.readings import Reading, probabilities_of, truths_of
from medassist.findings.vocabulary import CORE_FINDINGS


def save_plots(readings: Sequence[Reading], folder: Path) -> None:
    columns = truths_of(readings, CORE_FINDINGS).T, probabilities_of(readings, CORE_FINDINGS).T
    roc = Figure((4.6, 4.6), layout="constrained").subplots()
    calibration = Figure((4.6, 4.6), layout="constrained").subplots()
    for name, truths, scores in zip(CORE_FINDINGS, *columns, strict=True):
        if 0 < truths.sum() < len(truths):
            label = f"{name} ({truths.sum()} positives)"
            roc.plot(*roc_curve(truths, scores)[:2], label=label)
            observed, predicted = calibration_curve(truths, scores, n_bins=5)
            calibration.plot(predicted, observed, "o-", label=label)
    roc.set(xlabel="1 − specificity", ylabel="Sensitivity", title="ROC on Open-i")
    calibration.set(xlabel="Mean probability", ylabel="Share that have it", title="Calibration on Open-i")
    for name, axes in (("roc", roc), ("calibration", calibration)):
        axes.plot([0, 1], [0, 1], ":", color="grey")
        axes.legend(loc="lower right" if axes is roc else "upper left", fontsize=8)
        axes.figure.savefig(folder / f"{name}.png", dpi=100)  # type: ignore[union-attr]
