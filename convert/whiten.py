"""Centre MyNet's embedding, and damp its strongest directions.

Those directions mostly say sex, age and origin. Left as they are, they bring strangers of one
group close together, and that group would force a tight threshold on everyone. The change is
linear, so it folds into the last layer and costs the device nothing.
"""

from __future__ import annotations

from collections.abc import Callable

import keras
import numpy as np

from facelatch.models.arrays import Floats

STRENGTHS = (0.0, 0.25, 0.5, 0.75)  # 1 would make all directions equal


def whiten(mynet: keras.Model, training: Floats, score: Callable[[Floats, Floats], float]) -> None:
    """`training` is raw embeddings. `score` judges a mean and a matrix on held-back people."""
    mean, (variances, axes) = training.mean(0), np.linalg.eigh(np.cov(training.T))
    variances = variances / variances.mean() + 0.02  # so that an empty direction is not blown up
    candidates = [axes * variances ** (-strength / 2) @ axes.T for strength in STRENGTHS]
    matrix = max(candidates, key=lambda candidate: score(mean, candidate))

    dense, norm = mynet.layers[-2:]
    gain, offset, centre, variance = norm.get_weights()
    scale, ones = gain / np.sqrt(variance + norm.epsilon), np.ones_like(gain)
    dense.set_weights([dense.get_weights()[0] * scale @ matrix])
    norm.set_weights(
        [ones, (offset - centre * scale - mean) @ matrix, 0 * ones, ones - norm.epsilon]
    )
