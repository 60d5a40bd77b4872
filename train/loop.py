"""The training loop that every network shares."""

from __future__ import annotations

import math
import os
import statistics
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

import keras
import numpy as np

from facelatch.models.arrays import Floats, Ints, Pixels
from facelatch.models.errors import InputError
from facelatch.models.front_ends import View
from facelatch.models.runtime import as_input
from facelatch.train.devices import device_names, replicas, shared_out
from facelatch.train.faces import Faces
from facelatch.train.history import record
from facelatch.train.layers import Tensor
from facelatch.train.muon import Muon
from facelatch.train.progress import console, track
from facelatch.train.recipe import Schedule
from facelatch.train.runs import best_weights, load_variables, save_variables

Batch = dict[str, Floats]  # "pixels" for the network, and whatever the loss needs
BATCH_MAKERS = min(max((os.cpu_count() or 1) // 2, 1), 8)
SAVE_EVERY_S = 60
CHUNK = 64


class Task(Protocol):
    network: keras.Model
    model: keras.Model  # what is trained: the network, and any heads that only the loss uses
    kept: list[Any]  # the variables that the best weights hold, the network's first
    starts_trained: bool  # then the starting weights may stay the best
    data_key: str  # changes when the data does

    def batch(self, random: np.random.Generator, size: int, step: int) -> Batch: ...

    def loss(self, batch: dict[str, Tensor], outputs: Tensor) -> Tensor: ...

    def validate(self) -> dict[str, float]:
        """Figures on held-back data. The first chooses the best weights: higher is better."""


class _Learner(keras.Model):  # type: ignore[misc]
    def __init__(self, task: Task) -> None:
        super().__init__(name="learner", autocast=False)
        self.model, self._objective = task.model, task.loss
        self.built = True

    def call(self, batch: dict[str, Tensor], training: bool = False) -> Tensor:
        outputs = self.model(batch["pixels"], training=training)
        outputs = keras.tree.map_structure(lambda x: keras.ops.cast(x, "float32"), outputs)
        return self._objective(batch, outputs)

    def compute_loss(
        self, x: Tensor, y: Tensor, y_pred: Tensor, sample_weight: Tensor, training: bool = True
    ) -> Tensor:
        return y_pred / replicas(self)  # their gradients are summed


def predict(network: keras.Model, pictures: Pixels) -> Floats:
    parts = (as_input(pictures[at : at + CHUNK]) for at in range(0, len(pictures), CHUNK))
    return np.concatenate([_answers(network, part) for part in parts]).astype(np.float32)


def _answers(network: keras.Model, batch: Floats) -> Floats:
    # oneDNN takes about 200 times as long for one picture as for two.
    given = batch if len(batch) > 1 else batch.repeat(2, 0)
    answers: Floats = network.predict_on_batch(given)
    return answers[: len(batch)]  # each of several devices answers for the whole batch


def embed(network: keras.Model, view: View, faces: Faces, rows: Ints | range) -> Floats:
    parts = (rows[at : at + CHUNK] for at in range(0, len(rows), CHUNK))
    views = (np.stack([view.of(faces.grey_crops[row]) for row in part]) for part in parts)
    return np.concatenate([predict(network, part) for part in views])


def fit(task: Task, schedule: Schedule, run: Path, seed: int) -> None:
    """Train, or go on from the run's checkpoint, and leave the best weights in `task.network`."""
    name, devices, last = task.network.name, ", ".join(device_names()), schedule.total_steps
    learner = _Learner(task)
    # XLA helps on a GPU, and is several times slower on a CPU.
    learner.compile(Muon(schedule), jit_compile="auto" if "gpu" in devices else False)
    learner.optimizer.build(learner.trainable_weights)
    state = [*task.model.weights, *learner.optimizer.variables]
    checkpoint = run / f"{name}.checkpoint.npz"
    notes: dict[str, Any] = {"best": -math.inf, "step": 0, "cpu_s": 0.0, "data_key": task.data_key}
    if checkpoint.exists():
        notes |= load_variables(checkpoint, state)
        if notes["data_key"] != task.data_key:
            raise InputError(f"{run} was started on other data or teachers. Choose a new folder.")
    console.print(
        f"Training {name} ({task.network.count_params():,} parameters) on {devices} "
        f"with {keras.backend.backend()}, from step {notes['step']} of {last}"
    )

    def check(step: int, training: dict[str, float]) -> None:
        figures = task.validate()
        if (score := next(iter(figures.values()))) >= notes["best"]:
            notes["best"] = score
            save_variables(best_weights(run, task.network), task.kept)
        record(run, name, step, figures | training)

    if task.starts_trained and not notes["step"]:
        check(0, {})
    meter, saved_at = _Meter(notes["cpu_s"]), time.monotonic()
    batches = _batches(task, schedule, seed, notes["step"])
    for step in track(range(notes["step"] + 1, last + 1), f"Training {name}"):
        batch = shared_out(meter.wait_for(batches), learner)
        meter.losses.append(float(learner.train_on_batch(batch)))
        if not math.isfinite(meter.losses[-1]):
            raise InputError(f"The loss of {name} diverged at step {step}. Lower the rates.")
        notes |= {"step": step, "cpu_s": meter.cpu_s}
        if due := step % schedule.check_every == 0 or step == last:
            check(step, meter.figures(schedule.batch))
            meter = _Meter(notes["cpu_s"])
        if due or time.monotonic() - saved_at > SAVE_EVERY_S:
            save_variables(checkpoint, state, **notes)
            saved_at = time.monotonic()
    load_variables(best_weights(run, task.network), task.kept)


class _Meter:
    """What the steps since the last check cost."""

    def __init__(self, cpu_s_before: float) -> None:
        self.losses: list[float] = []
        self._began, self._waited_s = time.monotonic(), 0.0
        self._cpu_origin = time.process_time() - cpu_s_before

    @property
    def cpu_s(self) -> float:
        return time.process_time() - self._cpu_origin

    def wait_for(self, batches: Iterator[Batch]) -> Batch:
        asked = time.monotonic()
        batch = next(batches)
        self._waited_s += time.monotonic() - asked
        return batch

    def figures(self, batch: int) -> dict[str, float]:
        spent_s = time.monotonic() - self._began
        return {
            "loss": statistics.fmean(self.losses),
            "samples_per_s": len(self.losses) * batch / spent_s,
            "input_wait_share": self._waited_s / spent_s,
            "cpu_s": self.cpu_s,
        }


def _batches(task: Task, schedule: Schedule, seed: int, first: int) -> Iterator[Batch]:
    """Each depends on the seed and its step alone, so a resumed run sees the same ones."""

    def make(step: int) -> Batch:
        batch = task.batch(np.random.default_rng([seed, step]), schedule.batch, step)
        return {**batch, "pixels": as_input(batch["pixels"])}

    with ThreadPoolExecutor(BATCH_MAKERS) as pool:
        coming: deque[Future[Batch]] = deque()
        for step in range(first, schedule.total_steps):
            coming.append(pool.submit(make, step))
            if len(coming) > BATCH_MAKERS + 2:
                yield coming.popleft().result()
        yield from (future.result() for future in coming)
