"""Measure how close strangers come to each other, and fit the tail beyond what was seen."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from facelatch.models.arrays import Floats
from facelatch.models.errors import InputError
from facelatch.models.thresholds import Thresholds

RATES = 10.0 ** np.arange(-14, -0.9, 0.5)
LEAST_PAIRS = 200
TRUSTED_COUNT = 10  # a rate counts as measured when this many pairs lie within it
TAIL_STARTS_AT = 0.05
# Thresholds aim this many times below each rate. With no margin, new people passed them 2 to 8
# times too often in the worst group: a group's few people give a rough tail, and too thin a one.
MARGIN = 4


def fit_thresholds(groups: list[Floats]) -> Thresholds:
    """Thresholds that hold in every group, from each group's distances between strangers."""
    fewest = min(map(len, groups))
    if fewest < LEAST_PAIRS:
        raise InputError(
            f"Only {fewest} pairs of different people are there to set thresholds, and "
            f"{LEAST_PAIRS} are needed. Give --strangers, with 21 or more people in each group."
        )
    distances = np.min([_curve(group, RATES / MARGIN) for group in groups], axis=0)
    return Thresholds(
        points=tuple(zip(RATES.tolist(), distances.round(4).tolist(), strict=True)),
        pairs=sum(map(len, groups)),
        measured_down_to=MARGIN * TRUSTED_COUNT / fewest,
    )


def _curve(distances: Floats, rates: Floats) -> Floats:
    """Measured quantiles, continued by a normal tail on Fisher's z of the cosine."""
    rarest = TRUSTED_COUNT / len(distances)
    z = np.arctanh((1 - distances.astype(np.float64) ** 2 / 2).clip(-1 + 1e-6, 1 - 1e-6))
    fitted_rates = np.geomspace(rarest, max(TAIL_STARTS_AT, 4 * rarest), 12)
    slope, intercept = np.polyfit(ndtri(fitted_rates), np.quantile(z, 1 - fitted_rates), 1)
    measured = np.quantile(z, 1 - np.maximum(rates, rarest))
    curve = np.where(
        rarest > rates, np.maximum(intercept + slope * ndtri(rates), measured), measured
    )
    thresholds: Floats = np.sqrt(2 - 2 * np.tanh(curve))
    return thresholds
