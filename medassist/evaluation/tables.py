"""The figures as a CSV file, and as the tables of a model card."""

import csv
import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple, fields
from pathlib import Path

from medassist.evaluation.figures import Figure

CARD = "MODEL_CARD.md"
_MARKER = "<!-- `medassist evaluate` writes all that follows. -->"


def save_tables(figures: Sequence[Figure], caption: str, folder: Path) -> None:
    """What a card already says above its tables is kept."""
    with (folder / "figures.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(field.name for field in fields(Figure))
        writer.writerows(
            [round(x, 4) if isinstance(x, float) else x for x in astuple(each)] for each in figures
        )
    card = folder / CARD
    prose = card.read_text("utf-8").partition(_MARKER)[0] if card.exists() else "# Model card\n\n"
    plots = "![ROC curves](roc.png) ![Calibration](calibration.png)"
    card.write_text(
        "\n\n".join([prose + _MARKER, "## Figures", caption, *tables(figures), plots]) + "\n", "utf-8"
    )


def tables(figures: Sequence[Figure]) -> Iterator[str]:
    for title in dict.fromkeys(figure.table for figure in figures):
        cells = {(each.row, each.metric): each for each in figures if each.table == title}
        metrics = list(dict.fromkeys(metric for _, metric in cells))
        counts = ["positives", "cases"] if any(each.positives for each in cells.values()) else ["cases"]
        lines = [["", *metrics, *counts], ["---"] * (1 + len(metrics) + len(counts))]
        for row, figure in {row: figure for (row, _), figure in cells.items()}.items():
            values = (_cell(cells.get((row, metric))) for metric in metrics)
            lines.append([row, *values, *(str(getattr(figure, count)) for count in counts)])
        yield f"### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(figure: Figure | None) -> str:
    if figure is None or math.isnan(figure.value):
        return "–"
    if figure.low is None or figure.high is None:
        return f"{figure.value:g}"
    digits = 1 if figure.high > 1 else 3
    return f"{figure.value:.{digits}f} ({figure.low:.{digits}f}–{figure.high:.{digits}f})"
