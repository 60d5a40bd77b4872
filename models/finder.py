"""The detector's first half: propose faces on a shrunken copy of the picture."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from facelatch.models.align import halved
from facelatch.models.arrays import Floats, Pixels
from facelatch.models.detection import Detection, overlap
from facelatch.models.runtime import Network

STRIDE = 8
HEIGHTS_PX = (9.0, 50.0)  # the faces that the network learns; a pyramid brings the rest
SMALLEST_PX = 12  # the height that the smallest wanted face is shrunk to
LARGEST_SCALE = 0.5  # a face that needs more is too small to name
PYRAMID_STEP = 3
MAX_ASPECT = 6  # a longer strip is searched more coarsely, which bounds the work
# Each cell gives a logit, the box's centre and size, and the landmarks. They share one int8
# scale, so each is stretched to about a logit's range.
CENTRE_UNIT_PX, SIZE_BASE_PX, SIZE_GAIN, LANDMARK_GAIN = 2.0, 20.0, 6.0, 12.0
OUTPUTS = 15

PROPOSAL_LOGIT = -1.5
SAME_PROPOSAL = 0.35
MAX_PROPOSALS = 128

Guess = tuple[float, list[float]]  # a score; x and y of two corners and five landmarks


class Level(NamedTuple):
    """One copy in the pyramid: where it starts, and how many picture pixels each of its spans."""

    left: int = 0
    span_x: float = 1
    span_y: float = 1


def cell_centre(index: int) -> int:
    return (index + 1) * STRIDE - 1  # "same" padding leans this way


def propose(network: Network, grey: Pixels, smallest: float) -> list[Detection]:
    """Surest first, each the mean of the cells that agree on it."""
    canvas, levels = pyramid(grey, smallest)
    guesses, proposals = decode(network(canvas), PROPOSAL_LOGIT, levels), list[Detection]()
    while guesses and len(proposals) < MAX_PROPOSALS:
        surest, agreeing, others = guesses[0][1], [guesses[0]], list[Guess]()
        for guess in guesses[1:]:
            (agreeing if overlap(surest, guess[1]) > SAME_PROPOSAL else others).append(guess)
        scores, values = zip(*agreeing, strict=True)
        mean = np.dot(scores, values) / sum(scores)
        proposals.append(Detection(tuple(mean[:4].tolist()), mean[4:].reshape(5, 2)))
        guesses = others
    return proposals


def decode(cells: Floats, least_logit: float, levels: Sequence[Level] = (Level(),)) -> list[Guess]:
    """A guess for each cell that is sure enough, surest first."""
    guesses = []
    for index in np.flatnonzero(cells[..., 0] >= least_logit).tolist():
        row, column = divmod(index, cells.shape[1])
        logit, x, y, width, height, *landmarks = cells[row, column].tolist()
        left, span_x, span_y = next(v for v in reversed(levels) if v.left <= column * STRIDE)
        x = (cell_centre(column) + x * CENTRE_UNIT_PX - left + 0.5) * span_x - 0.5
        y = (cell_centre(row) + y * CENTRE_UNIT_PX + 0.5) * span_y - 0.5
        width = SIZE_BASE_PX * math.exp(width / SIZE_GAIN) * span_x
        height = SIZE_BASE_PX * math.exp(height / SIZE_GAIN) * span_y
        points = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
        step = height / LANDMARK_GAIN
        points += [at + step * offset for at, offset in zip((x, y) * 5, landmarks, strict=True)]
        guesses.append((1 / (1 + math.exp(-logit)), points))
    return sorted(guesses, reverse=True)


def pyramid(grey: Pixels, smallest: float) -> tuple[Pixels, list[Level]]:
    """Ever smaller copies side by side, so that one pass sees faces of every size."""
    height, width = grey.shape
    reference = max(min(height, width), max(height, width) / MAX_ASPECT)
    copies = [_shrunk(grey, min(LARGEST_SCALE, SMALLEST_PX / (smallest * reference)))]
    while min(copies[-1].shape) > 0.9 * HEIGHTS_PX[1]:
        copies.append(_shrunk(copies[-1], 1 / PYRAMID_STEP))
    shape = _whole_cells(len(copies[0])), sum(_whole_cells(copy.shape[1]) for copy in copies)
    canvas, levels, left = np.full(shape, copies[0][0, 0], np.uint8), [], 0
    for copy in copies:
        canvas[: copy.shape[0], left : left + copy.shape[1]] = copy
        levels.append(Level(left, width / copy.shape[1], height / copy.shape[0]))
        left += _whole_cells(copy.shape[1])
    return cv2.normalize(canvas, canvas, 0, 255, cv2.NORM_MINMAX), levels


def _whole_cells(pixels: int) -> int:
    return -(-pixels // STRIDE) * STRIDE


def _shrunk(grey: Pixels, scale: float) -> Pixels:
    height, width = (max(1, round(side * scale)) for side in grey.shape)
    while len(grey) >= 2 * height and grey.shape[1] >= 2 * width:
        grey = halved(grey)
    return grey if grey.shape == (height, width) else cv2.resize(grey, (width, height))
