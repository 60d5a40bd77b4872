"""NR, the edge front end."""

from __future__ import annotations

import cv2
import numpy as np

from facelatch.models.arrays import Pixels

# Four of Robinson's eight compass kernels. The other four are their negatives,
# so they would only double the sum of magnitudes.
COMPASS = np.array(
    [
        [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]],
        [[0, 1, 2], [-1, 0, 1], [-2, -1, 0]],
        [[1, 2, 1], [0, 0, 0], [-1, -2, -1]],
        [[2, 1, 0], [1, 0, -1], [0, -1, -2]],
    ],
    np.float32,
)
LEVELS_PER_DEVIATION = 44  # a byte then spans about ±3 deviations


def nr(grey: Pixels) -> Pixels:
    """The summed edge strength in eight directions, scaled from 0 to 255."""
    values = grey.astype(np.float32)
    strength = np.zeros(grey.shape, np.float32)
    for kernel in COMPASS:
        strength += abs(cv2.filter2D(values, -1, kernel))
    return cv2.normalize(strength, np.empty_like(grey), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def compass(grey: Pixels) -> list[Pixels]:
    """The four responses with their signs, about 128."""
    values = levelled(grey)
    return [cv2.filter2D(values, -1, kernel / 2, delta=128) for kernel in COMPASS]


def levelled(grey: Pixels) -> Pixels:
    """The same mean and contrast for every face, so that int8 loses nothing on a dim one."""
    mean, deviation = (value.item() for value in cv2.meanStdDev(grey))
    gain = LEVELS_PER_DEVIATION / max(deviation, 2.0)
    return cv2.addWeighted(grey, gain, grey, 0, 128 - gain * mean)
