"""A run's figures at each check: as lines of JSON, for TensorBoard, and as learning curves."""

from __future__ import annotations

import json
from pathlib import Path

from tensorboard.summary import Writer

from facelatch.train.plots import plot_curves
from facelatch.train.progress import console

COSTS = ("samples_per_s", "input_wait_share", "cpu_s")


def record(run: Path, network: str, step: int, figures: dict[str, float]) -> None:
    shown = ", ".join(f"{name} {value:.4g}" for name, value in figures.items())
    console.print(f"{network} step {step}: {shown}")
    with (run / f"{network}.history.jsonl").open("a") as file:
        print(json.dumps({"step": step, **figures}), file=file)
    board = Writer(str(run / "tensorboard"))
    for name, value in figures.items():
        board.add_scalar(f"{network}/{name}", value, step)
    board.close()
    checks = read_history(run, network)
    names = [name for name in figures if name not in COSTS]
    curves = {name: {c["step"]: c[name] for c in checks if name in c} for name in names}
    plot_curves(curves, run / f"{network}.curves.png")


def read_history(run: Path, network: str) -> list[dict[str, float]]:
    return [
        json.loads(line) for line in (run / f"{network}.history.jsonl").read_text().splitlines()
    ]
