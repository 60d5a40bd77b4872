"""Blend teachers' embeddings into the targets that MyNet learns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facelatch.models.arrays import Floats, Ints
from facelatch.models.errors import InputError
from facelatch.models.reader import unit
from facelatch.train.cache import cached_rows
from facelatch.train.crowding import Crowd, crowd_rows
from facelatch.train.faces import Faces
from facelatch.train.recipe import EmbedderRecipe
from facelatch.train.stored import stored_for
from facelatch.train.teacher import ask_teacher

PCA_FACES = 30_000


@dataclass
class Targets:
    sources: list[tuple[float, Floats]]  # each teacher's weight and embeddings
    hints: list[Floats]
    mean: Floats
    axes: Floats
    crowd: Crowd | None = None

    def of(self, rows: Ints) -> Floats:
        targets = unit((_joined(self.sources, rows) - self.mean) @ self.axes)
        return self.crowd.spread(targets) if self.crowd else targets


def _joined(sources: list[tuple[float, Floats]], rows: Ints) -> Floats:
    return np.hstack([weight * unit(values[rows].astype(np.float32)) for weight, values in sources])


def own_targets(faces: Faces, embed: Callable[[range], Floats], key: str) -> Targets:
    """What a network says before it is fine-tuned."""
    values = cached_rows(
        f"start-{faces.key}-{key}", len(faces), lambda rows: {"all": embed(rows)}, "Embedding"
    )["all"]
    size = values.shape[1]
    return Targets([(1.0, values)], [], np.zeros(size, np.float32), np.eye(size, dtype=np.float32))


def teacher_targets(
    teachers: Sequence[Path], faces: Faces, training_rows: Ints, recipe: EmbedderRecipe
) -> Targets:
    """The teachers side by side, cut by PCA to the size of MyNet's embedding."""
    weights = recipe.loss.teacher_weights or (1.0,) * len(teachers)
    if len(weights) != len(teachers):
        raise InputError(f"The recipe weighs {len(weights)} teachers. Give --teacher for each.")
    sources, hints = [], []
    for index, (weight, path) in enumerate(zip(weights, teachers, strict=True)):
        tensors = recipe.loss.hint_tensors if index == 0 else ()
        if path.suffix.lower() == ".onnx":
            embeddings, maps = ask_teacher(path, tensors, faces)
            hints += maps
        elif tensors:
            raise InputError("The recipe asks for hints. Give an ONNX file as the first teacher.")
        else:
            embeddings = stored_for(faces, path, "embeddings")
        sources.append((weight, embeddings))

    sample = _joined(sources, training_rows[:: -(-len(training_rows) // PCA_FACES)])
    size = recipe.network.embedding
    if sample.shape[1] < size:
        raise InputError(f"The teachers give {sample.shape[1]} values. Lower network.embedding.")
    axes = np.linalg.eigh(np.cov(sample.T))[1][:, ::-1][:, :size]
    # An eigenvector's sign is arbitrary, and a resumed run must get the same targets.
    axes = axes * np.sign(axes[np.abs(axes).argmax(0), np.arange(size)])
    targets = Targets(sources, hints, sample.mean(0), axes.astype(np.float32))
    if recipe.loss.spread_crowds:
        targets.crowd = Crowd(targets.of(crowd_rows(training_rows, faces.person)))
    return targets
