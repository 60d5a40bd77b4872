"""The detector's second half: look closely at a guess, and reject it or place its landmarks."""

from __future__ import annotations

import cv2
import numpy as np

from facelatch.models.align import TEMPLATE, as_complex, as_matrix, fit, warp
from facelatch.models.arrays import Pixels
from facelatch.models.detection import Detection
from facelatch.models.nr import levelled
from facelatch.models.runtime import Network

VIEW_SIZE = 48
VIEW_TEMPLATE = (TEMPLATE - (56, 66)) * (VIEW_SIZE / 88) + (VIEW_SIZE - 1) / 2
OUTPUTS = 11  # a logit, and each landmark's offset from the template in view pixels

FACE_LOGIT = 3.2  # on held-back scenes, 99% of faces were above 5 and no mistake above 3
HOPELESS_LOGIT = -2.0
MAX_LOOKS = 3
_TEMPLATE = as_complex(VIEW_TEMPLATE)


def refine(
    network: Network, picture: Pixels, guess: Detection, settled_px: float
) -> Detection | None:
    """The face near `guess`, or None. Given the last frame's face, this tracks it."""
    points = first = as_complex(guess.landmarks)
    for _ in range(MAX_LOOKS):
        turn, shift = fit(points, _TEMPLATE)
        view = warp(picture, as_matrix(turn, shift), VIEW_SIZE, cv2.BORDER_REPLICATE, grey=True)
        logit, *offsets = network(levelled(view)).tolist()
        if logit < HOPELESS_LOGIT or not turn:
            return None
        seen = zip(_TEMPLATE, offsets[::2], offsets[1::2], strict=True)
        before, points = points, [(at + complex(x, y) - shift) / turn for at, x, y in seen]
        correction = sum(abs(a - b) for a, b in zip(before, points, strict=True)) / 5
        if correction * abs(turn) < settled_px:
            break
    if logit < FACE_LOGIT:
        return None
    # The box follows the landmarks in place and size.
    turn, shift = fit(first, points)
    x0, y0, x1, y1 = guess.box
    centre, half = (
        turn * complex(x0 + x1, y0 + y1) / 2 + shift,
        abs(turn) * complex(x1 - x0, y1 - y0) / 2,
    )
    low, high = centre - half, centre + half
    landmarks = np.array([(point.real, point.imag) for point in points])
    return Detection((low.real, low.imag, high.real, high.imag), landmarks, logit)
