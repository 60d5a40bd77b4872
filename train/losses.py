"""What an embedder is asked to get right."""

from __future__ import annotations

import math

from keras import ops

from facelatch.train.layers import Tensor
from facelatch.train.listing import NOBODY


def _weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    weights = ops.cast(weights, "float32")
    return ops.sum(values * weights) / ops.maximum(ops.sum(weights), 1.0)


def contrastive(embeddings: Tensor, person: Tensor, margin: float) -> Tensor:
    """The Siamese loss on each even row with the next."""
    squared = ops.maximum(ops.sum(ops.square(embeddings[::2] - embeddings[1::2]), -1), 1e-6)
    shortfall = ops.relu(margin - ops.sqrt(squared))
    costs = ops.where(ops.equal(person[::2], person[1::2]), squared, shortfall**2)
    return _weighted_mean(costs, person[::2] != NOBODY)


def contrastive_on_all(unit_embeddings: Tensor, person: Tensor, margin: float) -> Tensor:
    """The same on every pair in the batch, each face passing through the network once.

    Most different people are already past the margin, so only those inside it are averaged.
    """
    cosines = ops.matmul(unit_embeddings, ops.transpose(unit_embeddings))
    squared = ops.maximum(2 - 2 * cosines, 1e-6)
    known = ops.cast(person != NOBODY, "float32")
    pairs = ops.triu(ops.outer(known, known), 1)
    same = ops.cast(ops.equal(person[:, None], person[None]), "float32")
    shortfall = ops.relu(margin - ops.sqrt(squared))
    inside = pairs * (1 - same) * ops.cast(shortfall > 0, "float32")
    return 0.25 * _weighted_mean(squared, pairs * same) + _weighted_mean(shortfall**2, inside) * 4


def l1_sigmoid(logits: Tensor, person: Tensor, stride: int) -> Tensor:
    """Cross-entropy of `logits`, which judge each row with the next. Each `stride`th counts."""
    first, second = person[:-1], person[1:]
    same = ops.cast(ops.equal(first, second), "float32")
    costs = ops.binary_crossentropy(same, logits[:, 0], from_logits=True)
    return _weighted_mean(costs[::stride], (ops.minimum(first, second) != NOBODY)[::stride])


def arcface(cosines: Tensor, person: Tensor, margin: float, scale: float) -> Tensor:
    """Cross-entropy over people's centres, with a face's own turned `margin` further away."""
    known = ops.maximum(person, 0)
    own = ops.take_along_axis(cosines, known[:, None], -1)
    angle = ops.arccos(ops.clip(own, -0.9999, 0.9999))
    handicap = ops.cos(ops.minimum(angle + margin, math.pi)) - own
    logits = scale * (cosines + ops.one_hot(known, cosines.shape[-1]) * handicap)
    costs = ops.sparse_categorical_crossentropy(known, logits, from_logits=True)
    return _weighted_mean(costs, person != NOBODY)


def distillation(unit_embeddings: Tensor, targets: Tensor) -> Tensor:
    return 1 - ops.mean(ops.sum(unit_embeddings * targets, -1))


def hint(maps: Tensor, teacher_maps: Tensor, counted: Tensor) -> Tensor:
    return _weighted_mean(ops.mean(ops.square(maps - teacher_maps), (1, 2, 3)), counted)
