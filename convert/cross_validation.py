"""Check the thresholds on strangers who had no part in setting them."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from facelatch.convert.calibrate import fit_thresholds
from facelatch.models.arrays import Floats
from facelatch.train.strangers import FalseAccepts, false_accepts, stranger_distances

LEAST_PEOPLE = 42  # in a group, so that each half has enough pairs to set thresholds


def cross_validate(groups: Mapping[str, Floats]) -> list[FalseAccepts]:
    """Half of each group's people set the thresholds, and the other half meet them, both ways."""
    if min(map(len, groups.values())) < LEAST_PEOPLE:
        return []
    random, halves = np.random.default_rng(0), {}
    for name, embeddings in groups.items():
        parts = np.array_split(random.permutation(embeddings), 2)
        halves[name] = [stranger_distances(part) for part in parts]
    fitted = [fit_thresholds([both[1 - half] for both in halves.values()]) for half in (0, 1)]
    return [
        result
        for name, both in halves.items()
        for result in false_accepts(name, list(zip(both, fitted, strict=True)))
    ]
