"""Charts of runs and evaluations."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from facelatch.train.metrics import Roc

Line = Mapping[float, float]
Bar = tuple[float, float, float]  # a share, and the ends of its interval


def plot_roc(rocs: Mapping[str, Roc], title: str, path: Path) -> None:
    figure, axes = _chart(title, "False-accept rate", "True pairs accepted, %")
    for name, roc in rocs.items():
        accepted = 100 * roc.true_accepts / max(roc.true_pairs, 1)
        axes.plot(roc.false_accepts / max(roc.false_pairs, 1), accepted, label=name)
    rarest = 1 / max(2, *(roc.false_pairs for roc in rocs.values()))
    axes.set(xscale="log", xlim=(max(rarest, 1e-6), 1), ylim=(0, 101))
    _save(figure, path)


def plot_ways(lines: Mapping[str, Line], path: Path) -> None:
    figure, axes = _chart("N-way one-shot accuracy", "N", "Tasks solved, %")
    for name, line in lines.items():
        style = ".--" if "training" in name else ".-"
        axes.plot(list(line), [100 * share for share in line.values()], style, label=name)
    axes.set(xticks=list(next(iter(lines.values()))), ylim=(0, 101))
    _save(figure, path)


def plot_bars(bars: Mapping[str, Mapping[str, Bar]], title: str, path: Path) -> None:
    figure, axes = _chart(title, "", "%")
    kinds = list(next(iter(bars.values())))
    width = 0.8 / len(kinds)
    for place, kind in enumerate(kinds):
        value, low, high = 100 * np.array([group[kind] for group in bars.values()]).T
        across = np.arange(len(bars)) + (place + 0.5) * width - 0.4
        axes.bar(across, value, width, yerr=(value - low, high - value), label=kind)
    axes.set_xticks(range(len(bars)), list(bars), parse_math=False)
    _save(figure, path)


def plot_curves(curves: Mapping[str, Line], path: Path) -> None:
    figure = Figure(figsize=(3 * len(curves), 2.6), layout="constrained")
    panels = figure.subplots(1, len(curves), squeeze=False)[0]
    for axes, (name, line) in zip(panels, curves.items(), strict=True):
        axes.plot(list(line), list(line.values()), ".-")
        axes.set(title=name, xlabel="Step")
    figure.savefig(path, dpi=100)


def _chart(title: str, across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7, 4.8), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=across, ylabel=up)
    axes.set_title(title, parse_math=False)
    axes.grid(alpha=0.3)
    return figure, axes


def _save(figure: Figure, path: Path) -> None:
    for text in figure.legend(loc="outside lower center", ncols=3, fontsize="small").get_texts():
        text.set_parse_math(False)
    figure.savefig(path, dpi=110)
