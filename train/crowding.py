"""Spread out faces that the teachers leave crowded together, which are mostly children's.

Strangers in such a crowd share one large component, and so pass for each other. Taking it out of
the targets leaves what tells them apart, and costs the device nothing.
"""

from __future__ import annotations

import numpy as np

from facelatch.models.arrays import Floats, Ints
from facelatch.models.reader import unit
from facelatch.train.listing import NOBODY

CROWD_SIZE = 8192
NEIGHBOURS = 64
UNTOUCHED_SHARE = 0.75  # moving everyone costs accuracy among adults
STEEPNESS = 5  # a shared part a quarter longer than the usual is taken out whole
CHUNK = 512


def crowd_rows(rows: Ints, person: Ints) -> Ints:
    """One photo a person, or someone with many would be their own crowd."""
    chosen = person[rows] == NOBODY
    chosen[np.unique(person[rows], return_index=True)[1]] = True
    once: Ints = rows[chosen]
    return once[:: -(-len(once) // CROWD_SIZE)]


class Crowd:
    def __init__(self, embeddings: Floats) -> None:
        self._embeddings = embeddings
        lengths = np.linalg.norm(self._shared(embeddings), axis=1)
        self._usual = float(np.quantile(lengths, UNTOUCHED_SHARE))

    def spread(self, embeddings: Floats) -> Floats:
        shared = self._shared(embeddings)
        lengths = np.linalg.norm(shared, axis=1, keepdims=True) + 1e-9
        return unit(embeddings - (STEEPNESS * (1 - self._usual / lengths)).clip(0, 1) * shared)

    def _shared(self, embeddings: Floats) -> Floats:
        """The mean of each one's nearest neighbours."""
        count, means = min(NEIGHBOURS, len(self._embeddings)), []
        for at in range(0, len(embeddings), CHUNK):
            cosines = embeddings[at : at + CHUNK] @ self._embeddings.T
            means.append(self._embeddings[cosines.argpartition(-count)[:, -count:]].mean(1))
        return np.concatenate(means)
