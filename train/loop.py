"""The training loop that every network shares."""

from __future__ import annotations

import json
import math
import statistics
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

import keras
import numpy as np

from facelatch.models.arrays import Floats, Pixels
from facelatch.models.errors import InputError
from facelatch.models.runtime import as_input
from facelatch.train.muon import Muon
from facelatch.train.networks import Tensor
from facelatch.train.progress import console, track
from facelatch.train.recipe import Schedule
from facelatch.train.runs import best_weights, load_variables, save_variables

Batch = dict[str, Floats]  # "pixels" for the network, and whatever the loss needs
BATCHES_AHEAD = 3
SAVE_EVERY_S = 60


class Task(Protocol):
    network: keras.Model  # what is kept
    model: keras.Model  # what is trained: the network, and any heads that only the loss uses
    data_key: str  # changes when the data does

    def batch(self, random: np.random.Generator, size: int, progress: float) -> Batch: ...

    def loss(self, batch: dict[str, Tensor], outputs: Tensor) -> Tensor: ...

    def validate(self) -> dict[str, float]:
        """Figures on held-back data. The first chooses the best weights: higher is better."""


class _Learner(keras.Model):  # type: ignore[misc]
    def __init__(self, task: Task) -> None:
        super().__init__(name="learner")
        self.model, self._objective = task.model, task.loss
        self.built = True

    def call(self, batch: dict[str, Tensor], training: bool = False) -> Tensor:
        return self._objective(batch, self.model(batch["pixels"], training=training))

    def compute_loss(
        self, x: Tensor, y: Tensor, y_pred: Tensor, sample_weight: Tensor, training: bool = True
    ) -> Tensor:
        return y_pred


def device_name() -> str:
    return str(keras.distribution.list_devices()[0])


def predict(network: keras.Model, pictures: Pixels, chunk: int = 64) -> Floats:
    parts = (as_input(pictures[at : at + chunk]) for at in range(0, len(pictures), chunk))
    return np.concatenate([network.predict_on_batch(part) for part in parts])


def fit(task: Task, schedule: Schedule, run: Path, seed: int) -> None:
    """Train, or go on from the run's checkpoint, and leave the best weights in `task.network`."""
    name, device = task.network.name, device_name()
    learner = _Learner(task)
    # XLA helps on a GPU, and is several times slower on a CPU.
    learner.compile(Muon(schedule), jit_compile="auto" if "gpu" in device else False)
    learner.optimizer.build(learner.trainable_weights)
    state = [*task.model.weights, *learner.optimizer.variables]
    checkpoint, best = run / f"{name}.checkpoint.npz", -math.inf
    if checkpoint.exists():
        notes = load_variables(checkpoint, state)
        if notes["data_key"] != task.data_key:
            raise InputError(f"{run} was started on other data or teachers. Choose a new folder.")
        best = notes["best"]
    first = int(learner.optimizer.iterations.numpy())
    console.print(
        f"Training {name} ({task.network.count_params():,} parameters) on {device} "
        f"with {keras.backend.backend()}, from step {first} of {schedule.steps}"
    )

    losses: list[float] = []
    checked_at = saved_at = time.monotonic()
    batches = _batches(task, schedule, seed, first)
    for step in track(range(first + 1, schedule.steps + 1), f"Training {name}"):
        losses.append(float(learner.train_on_batch(next(batches))))
        if not math.isfinite(losses[-1]):
            raise InputError(f"The loss of {name} diverged at step {step}. Lower the rates.")
        due = step % schedule.check_every == 0 or step == schedule.steps
        if due:
            pace = len(losses) * schedule.batch / (time.monotonic() - checked_at)
            figures = task.validate()
            if (score := next(iter(figures.values()))) >= best:
                best = score
                save_variables(best_weights(run, task.network), task.network.weights)
            _report(
                run,
                name,
                step,
                {"loss": statistics.fmean(losses), **figures, "samples_per_s": pace},
            )
            losses, checked_at = [], time.monotonic()
        if due or time.monotonic() - saved_at > SAVE_EVERY_S:
            save_variables(checkpoint, state, best=best, data_key=task.data_key)
            saved_at = time.monotonic()
    load_variables(best_weights(run, task.network), task.network.weights)


def _batches(task: Task, schedule: Schedule, seed: int, first: int) -> Iterator[Batch]:
    """Each depends on the seed and its step alone, so a resumed run sees the same ones."""

    def make(step: int) -> Batch:
        batch = task.batch(
            np.random.default_rng([seed, step]), schedule.batch, step / schedule.steps
        )
        return {**batch, "pixels": as_input(batch["pixels"])}

    with ThreadPoolExecutor(1) as pool:
        coming: deque[Future[Batch]] = deque()
        for step in range(first, schedule.steps):
            coming.append(pool.submit(make, step))
            if len(coming) > BATCHES_AHEAD:
                yield coming.popleft().result()
        yield from (future.result() for future in coming)


def _report(run: Path, name: str, step: int, figures: dict[str, float]) -> None:
    console.print(f"{name} step {step}: " + ", ".join(f"{k} {v:.4g}" for k, v in figures.items()))
    with (run / f"{name}.history.jsonl").open("a") as history:
        print(json.dumps({"step": step, **figures}), file=history)
