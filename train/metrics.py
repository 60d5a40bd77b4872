"""How well distances tell the same person from different people."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from facelatch.models.arrays import Flags, Floats, Ints

BINS = 4000
EDGES = np.linspace(0, 2, BINS + 1)  # unit vectors are never more than 2 apart
BLOCK_ROWS = 512


def pair_blocks(embeddings: Floats) -> Iterator[tuple[slice, slice, Floats, Flags]]:
    """All pairs in bounded memory: rows, columns, distances, and which count (each pair once)."""
    for start in range(0, len(embeddings), BLOCK_ROWS):
        rows, columns = slice(start, start + BLOCK_ROWS), slice(start, None)
        distances = np.sqrt(np.maximum(2 - 2 * embeddings[rows] @ embeddings[columns].T, 0))
        yield rows, columns, distances, np.triu(np.ones(distances.shape, bool), 1)


@dataclass(frozen=True)
class Roc:
    """How many true and false pairs lie closer than each of `EDGES`."""

    true_accepts: Ints
    false_accepts: Ints
    true_pairs: int
    false_pairs: int

    @classmethod
    def of_all_pairs(cls, embeddings: Floats, person: Ints) -> Roc:
        """A NaN embedding is a missed face. Its true pairs count as rejected; its false pairs
        are left out, since counting them as rejected would flatter the false-accept rate."""
        found = np.isfinite(embeddings).all(1)
        photos = np.unique(person, return_counts=True)[1]
        person, counts = person[found], np.zeros(2 * BINS, np.int64)
        for rows, columns, distances, counted in pair_blocks(embeddings[found]):
            bins = np.minimum(distances * (BINS / 2), BINS - 1).astype(np.int32)
            bins += BINS * (person[rows, None] != person[columns])
            counts += np.bincount(bins[counted], minlength=2 * BINS)
        true, false = (np.append(0, half.cumsum()) for half in counts.reshape(2, BINS))
        return cls(true, false, int((photos * (photos - 1) // 2).sum()), int(false[-1]))

    def accept_rate(self, false_accept_rate: float) -> float:
        allowed = self.false_accepts <= false_accept_rate * self.false_pairs
        return float(self.true_accepts[allowed][-1] / max(self.true_pairs, 1))

    def rates_within(self, distance: float) -> tuple[float, float]:
        """The shares of true and false pairs that this threshold accepts."""
        true, false = (
            np.interp(distance, EDGES, n) for n in (self.true_accepts, self.false_accepts)
        )
        return float(true / max(self.true_pairs, 1)), float(false / max(self.false_pairs, 1))

    @property
    def balanced_accuracy(self) -> float:
        """At the best threshold, with true and false pairs weighed alike."""
        accepted = self.true_accepts / max(self.true_pairs, 1)
        return float((1 + accepted - self.false_accepts / max(self.false_pairs, 1)).max() / 2)


def k_fold_accuracy(distances: Floats, same: Flags, fold: Ints) -> Floats:
    """Each fold's accuracy at the threshold that suits the other folds. NaN is always wrong."""

    def right_by_threshold(chosen: Flags) -> Ints:
        true, false = (np.sort(distances[chosen & kind]) for kind in (same, ~same))
        right: Ints = np.searchsorted(true, EDGES) - np.searchsorted(false, EDGES)
        return right + int(np.isfinite(false).sum())

    def accuracy(held: Flags) -> float:
        others = right_by_threshold(~held)
        best = np.flatnonzero(others == others.max())
        return float(right_by_threshold(held)[best[len(best) // 2]] / held.sum())

    return np.array([accuracy(fold == number) for number in np.unique(fold)])
