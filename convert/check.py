"""Run each exported file against the Keras model that it came from."""

from __future__ import annotations

import statistics
import time

import numpy as np

from facelatch.models.arrays import Floats, Pixels
from facelatch.models.bundle import Format
from facelatch.models.errors import InputError
from facelatch.models.runtime import Network

# The error's length over the answer's. For an embedding, 0.2 is a cosine of 0.98.
MAX_MEAN_DRIFT = {"float32": 0.001, "float16": 0.02, "int8": 0.2}
WORST_TO_MEAN = 3
TIMED_RUNS = 30


def checked_drift(
    name: str, file_format: Format, network: Network, samples: list[Pixels], expected: list[Floats]
) -> float:
    drifts = [
        np.linalg.norm(network(sample) - answer) / np.linalg.norm(answer)
        for sample, answer in zip(samples, expected, strict=True)
    ]
    limit = MAX_MEAN_DRIFT[file_format.partition(".")[0]]
    mean, worst = float(np.mean(drifts)), float(np.max(drifts))
    if not (mean <= limit and worst <= WORST_TO_MEAN * limit):  # so that NaN fails too
        raise InputError(
            f"{name}.{file_format} drifts from the Keras model by {mean:.3g} on average and "
            f"{worst:.3g} at worst; {limit:g} and {WORST_TO_MEAN * limit:g} are allowed. No bundle "
            "was written. Convert with faces like the ones it was trained on, or train longer."
        )
    return mean


def latency_ms(network: Network, sample: Pixels) -> float:
    times = []
    for _ in range(TIMED_RUNS):
        start = time.perf_counter()
        network(sample)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)
