"""Charts of evaluations."""

from __future__ import annotations

from pathlib import Path

from matplotlib.figure import Figure

from facelatch.train.metrics import Roc


def plot_roc(roc: Roc, title: str, path: Path) -> None:
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    false_pairs = max(roc.false_pairs, 2)
    axes.plot(roc.false_accepts / false_pairs, 100 * roc.true_accepts / max(roc.true_pairs, 1))
    axes.set(xscale="log", xlim=(max(1 / false_pairs, 1e-6), 1), ylim=(0, 101))
    axes.set(xlabel="False-accept rate", ylabel="True pairs accepted, %")
    axes.set_title(title, parse_math=False)
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=130)
