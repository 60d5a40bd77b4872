"""The detector's first half: propose faces on a shrunken copy of the picture."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from facelatch.models.align import halved
from facelatch.models.arrays import Floats, Pixels
from facelatch.models.detection import Detection
from facelatch.models.pictures import to_grey
from facelatch.models.runtime import Network

STRIDE = 8
HEIGHTS_PX = (9.0, 50.0)  # the faces that the network learns; a pyramid brings the rest
SMALLEST_PX = 12  # the height that the smallest wanted face is shrunk to
LARGEST_SCALE = 0.5  # a face that needs more is too small to name
MAX_ASPECT = 6  # a longer strip is searched more coarsely, which bounds the work
# Each cell gives a logit, the box's centre and size, and the landmarks. They share one int8
# scale, so each is stretched to about a logit's range.
CENTRE_UNIT_PX, SIZE_BASE_PX, SIZE_GAIN, LANDMARK_GAIN = 2.0, 20.0, 6.0, 12.0
OUTPUTS = 15

MAX_PROPOSALS = 128
NEIGHBOURS = tuple(itertools.product((-1, 0, 1), repeat=2))


class Search(NamedTuple):
    smallest: float  # the lowest face to look for, as a share of the picture's shorter side
    pyramid_step: int
    least_logit: float
    settled_px: float  # a smaller correction by the refiner is not worth another look


IN_FRAMES = Search(0.1, 3, -2.0, 3.5)
IN_PHOTOS = Search(0.03, 2, -3.0, 1.0)  # there is time to be thorough, and no next frame


class Level(NamedTuple):
    """One copy in the pyramid: where it starts, and how many picture pixels each of its spans."""

    left: int = 0
    span_x: float = 1
    span_y: float = 1


def cell_centre(index: int) -> int:
    return (index + 1) * STRIDE - 1  # "same" padding leans this way


def propose(network: Network, picture: Pixels, search: Search) -> list[Detection]:
    canvas, levels = pyramid(picture, search)
    return decode(network(canvas), search.least_logit, levels)


def decode(
    cells: Floats, least_logit: float, levels: Sequence[Level] = (Level(),)
) -> list[Detection]:
    """A proposal for each cell that is sure enough and has no surer neighbour, surest first.

    Proposals may overlap. A face too large for one copy gives a sure but wrong one there, and
    that must not hide the right one from the next copy.
    """
    rows, columns = (cells[..., 0] >= least_logit).nonzero()
    sure = zip(cells[rows, columns, 0].tolist(), rows.tolist(), columns.tolist(), strict=True)
    covered: set[tuple[int, int]] = set()
    proposals: list[Detection] = []
    for _, row, column in sorted(sure, reverse=True):
        if (row, column) not in covered and len(proposals) < MAX_PROPOSALS:
            proposals.append(_proposal(cells, row, column, levels))
        covered.update((row + down, column + right) for down, right in NEIGHBOURS)
    return proposals


def _proposal(cells: Floats, row: int, column: int, levels: Sequence[Level]) -> Detection:
    logit, x, y, width, height, *landmarks = cells[row, column].tolist()
    left, span_x, span_y = next(v for v in reversed(levels) if v.left <= column * STRIDE)
    x = (cell_centre(column) + x * CENTRE_UNIT_PX - left + 0.5) * span_x - 0.5
    y = (cell_centre(row) + y * CENTRE_UNIT_PX + 0.5) * span_y - 0.5
    width = SIZE_BASE_PX * math.exp(width / SIZE_GAIN) * span_x
    height = SIZE_BASE_PX * math.exp(height / SIZE_GAIN) * span_y
    step = height / LANDMARK_GAIN
    offsets = zip(landmarks[::2], landmarks[1::2], strict=True)
    points = np.array([(x + step * right, y + step * down) for right, down in offsets])
    return Detection((x - width / 2, y - height / 2, x + width / 2, y + height / 2), points, logit)


def pyramid(picture: Pixels, search: Search) -> tuple[Pixels, list[Level]]:
    """Ever smaller copies side by side, so that one pass sees faces of every size."""
    height, width = picture.shape[:2]
    reference = max(min(height, width), max(height, width) / MAX_ASPECT)
    copies = [_shrunk(picture, min(LARGEST_SCALE, SMALLEST_PX / (search.smallest * reference)))]
    while min(copies[-1].shape) > 0.9 * HEIGHTS_PX[1]:
        copies.append(_shrunk(copies[-1], 1 / search.pyramid_step))
    shape = _whole_cells(len(copies[0])), sum(_whole_cells(copy.shape[1]) for copy in copies)
    canvas, levels, left = np.full(shape, copies[0][0, 0], np.uint8), [], 0
    for copy in copies:
        canvas[: copy.shape[0], left : left + copy.shape[1]] = copy
        levels.append(Level(left, width / copy.shape[1], height / copy.shape[0]))
        left += _whole_cells(copy.shape[1])
    return cv2.normalize(canvas, canvas, 0, 255, cv2.NORM_MINMAX), levels


def _whole_cells(pixels: int) -> int:
    return -(-pixels // STRIDE) * STRIDE


def _shrunk(picture: Pixels, scale: float) -> Pixels:
    height, width = (max(1, round(side * scale)) for side in picture.shape[:2])
    if picture.ndim == 3 and len(picture) > 4 * height:  # too large to be worth reading whole
        picture = cv2.resize(picture, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST)
    grey = to_grey(picture)
    while len(grey) >= 2 * height and grey.shape[1] >= 2 * width:
        grey = halved(grey)
    return grey if grey.shape == (height, width) else cv2.resize(grey, (width, height))
