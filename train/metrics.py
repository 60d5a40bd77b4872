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

    @classmethod
    def of_pairs(cls, distances: Floats, same: Flags) -> Roc:
        true, false = (np.searchsorted(np.sort(distances[kind]), EDGES) for kind in (same, ~same))
        return cls(true, false, int(same.sum()), int(np.isfinite(distances[~same]).sum()))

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


def best_threshold(distances: Floats, same: Flags) -> float:
    """The distance below which calling a pair a match is right most often."""
    true, false = (np.sort(distances[kind & np.isfinite(distances)]) for kind in (same, ~same))
    seen = np.unique([0.0, *true, *false])
    between = np.append((seen[:-1] + seen[1:]) / 2, seen[-1] + 1e-6)
    right = np.searchsorted(true, between) - np.searchsorted(false, between)
    best = np.flatnonzero(right == right.max())
    return float(between[best[len(best) // 2]])


def k_fold_right(distances: Floats, same: Flags, folds: int) -> list[Flags]:
    """Which pairs each fold gets right at the threshold that suits the others. NaN is wrong."""
    fold, answers = np.arange(len(same)) * folds // len(same), []
    for held in (fold == number for number in np.unique(fold)):
        matched = distances[held] < best_threshold(distances[~held], same[~held])
        answers.append((matched == same[held]) & np.isfinite(distances[held]))
    return answers


def interval(count: int, trials: int) -> tuple[float, float]:
    """The exact 95% confidence interval of a share."""
    from scipy.stats import binomtest

    low, high = binomtest(count, trials).proportion_ci()
    return float(low), float(high)


def k_fold_accuracy(distances: Floats, same: Flags, folds: int) -> Floats:
    return np.array([right.mean() for right in k_fold_right(distances, same, folds)])
