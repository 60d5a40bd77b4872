"""Check the thresholds on strangers who had no part in setting them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from facelatch.convert.calibrate import fit_thresholds, stranger_distances
from facelatch.models.arrays import Floats
from facelatch.train.metrics import interval

STATED_RATE = 1e-3
ENROLLED = (1, 10, 50)
LEAST_PEOPLE = 42  # in a group, so that each half has enough pairs to set thresholds


@dataclass(frozen=True)
class FalseAccepts:
    """How often a stranger is taken for one of `enrolled` people of their own group."""

    group: str
    enrolled: int
    close_pairs: int
    pairs: int
    rate: float
    upper_bound: float  # of the 95% interval, were the pairs independent


def cross_validate(groups: Mapping[str, Floats]) -> list[FalseAccepts]:
    """Half of each group's people set the thresholds, and the other half meet them, both ways."""
    if min(map(len, groups.values())) < LEAST_PEOPLE:
        return []
    random, halves = np.random.default_rng(0), {}
    for name, embeddings in groups.items():
        parts = np.array_split(random.permutation(embeddings), 2)
        halves[name] = [stranger_distances(part) for part in parts]
    fitted = [fit_thresholds([both[1 - half] for both in halves.values()]) for half in (0, 1)]
    results = []
    for name, both in halves.items():
        for enrolled in ENROLLED:
            limits = (thresholds.distance(STATED_RATE, enrolled) for thresholds in fitted)
            close = sum(int((d <= limit).sum()) for d, limit in zip(both, limits, strict=True))
            pairs = sum(map(len, both))
            rates = (1 - (1 - p) ** enrolled for p in (close / pairs, interval(close, pairs)[1]))
            results.append(FalseAccepts(name, enrolled, close, pairs, *rates))
    return results
