"""What shrank, and what it cost."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from matplotlib.figure import Figure
from rich.table import Table

from facelatch.models.bundle import Format
from facelatch.train.strangers import FalseAccepts


@dataclass(frozen=True)
class FileReport:
    network: str
    format: Format
    bytes: int
    latency_ms: float
    # These two are against the Keras model and its float32 weights, where there is one.
    reduction: float | None = None
    drift: float | None = None
    accuracy: float | None = None  # the embedder's, on held-back people


@dataclass(frozen=True)
class Report:
    files: list[FileReport]
    keras_accuracy: float | None
    accuracy_faces: int
    false_accepts: dict[Format, list[FalseAccepts]]

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=2)

    def as_table(self) -> Table:
        caption = f"Accuracy is on all pairs of {self.accuracy_faces:,} held-back faces."
        if self.keras_accuracy is not None:
            caption += f" The Keras model scores {self.keras_accuracy:.2%}."
        table = Table("File", caption=caption, caption_justify="left", box=None)
        for heading in ("Size", "Reduction", "Latency", "Drift", "Accuracy"):
            table.add_column(heading, justify="right")
        for file in self.files:
            table.add_row(
                f"{file.network}.{file.format}",
                f"{file.bytes / 1000:,.0f} kB",
                "" if file.reduction is None else f"{round(100 * file.reduction)}%",
                f"{file.latency_ms:.2f} ms",
                "" if file.drift is None else f"{file.drift:.4f}",
                "" if file.accuracy is None else f"{file.accuracy:.2%}",
            )
        return table

    def plot(self, path: Path) -> None:
        files = [file for file in self.files if file.accuracy is not None]
        panels = {
            "Size, MB": [file.bytes / 1e6 for file in files],
            "Latency, ms": [file.latency_ms for file in files],
            "Accuracy, %": [100 * (file.accuracy or 0) for file in files],
        }
        figure = Figure(figsize=(10, 2.8), layout="constrained")
        figure.suptitle("The embedder in each format")
        for axes, (title, values) in zip(
            figure.subplots(1, 3, sharey=True), panels.items(), strict=True
        ):
            axes.bar_label(axes.barh([file.format for file in files], values), fmt=" %.2f")
            axes.set(xlabel=title, xlim=(0, 1.25 * max(values)))
            axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(path, dpi=130)
