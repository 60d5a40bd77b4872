"""What MyNet is asked to get right."""

from __future__ import annotations

from keras import ops

from facelatch.train.faces import NOBODY
from facelatch.train.networks import Tensor


def _weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    weights = ops.cast(weights, "float32")
    return ops.sum(values * weights) / ops.maximum(ops.sum(weights), 1.0)


def contrastive(embeddings: Tensor, person: Tensor, margin: float) -> Tensor:
    """The Siamese loss on every pair in the batch, each face passing through the network once.

    Most different people are already past the margin, so only those inside it are averaged.
    """
    squared = ops.maximum(2 - 2 * ops.matmul(embeddings, ops.transpose(embeddings)), 1e-6)
    known = ops.cast(person != NOBODY, "float32")
    pairs = ops.triu(ops.outer(known, known), 1)
    same = ops.cast(ops.equal(person[:, None], person[None]), "float32")
    shortfall = ops.relu(margin - ops.sqrt(squared))
    inside = pairs * (1 - same) * ops.cast(shortfall > 0, "float32")
    return 0.25 * _weighted_mean(squared, pairs * same) + _weighted_mean(shortfall**2, inside) * 4


def distillation(embeddings: Tensor, targets: Tensor) -> Tensor:
    return 1 - ops.mean(ops.sum(embeddings * targets, -1))


def hint(maps: Tensor, teacher_maps: Tensor, counted: Tensor) -> Tensor:
    return _weighted_mean(ops.mean(ops.square(maps - teacher_maps), (1, 2, 3)), counted)
