"""The detector's first half: propose faces on ever smaller copies of the picture."""

from __future__ import annotations

import math
from collections.abc import Iterator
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


class Search(NamedTuple):
    smallest: float  # the lowest face to look for, as a share of the picture's shorter side
    pyramid_step: int
    least_logit: float
    settled_px: float  # a smaller correction by the refiner is not worth another look
    otherwise: Search | None = None  # when this one finds nothing


# A frame that seems empty needs no embedding, and that time goes to the faces most often missed.
IN_EMPTY_FRAMES = Search(0.08, 3, -3.0, 3.5)
IN_FRAMES = Search(0.1, 3, -2.0, 3.5, IN_EMPTY_FRAMES)
IN_PHOTOS = Search(0.03, 2, -3.0, 1.0)  # there is time to be thorough, and no next frame


def cell_centre(index: int) -> int:
    return (index + 1) * STRIDE - 1  # "same" padding leans this way


def propose(network: Network, picture: Pixels, search: Search) -> list[Detection]:
    """Surest first.

    They may overlap. A face too large for one copy gives a sure but wrong proposal there,
    and that must not hide the right one from the next copy.
    """
    proposals = []
    for copy in pyramid(picture, search):
        spans = picture.shape[1] / copy.shape[1], picture.shape[0] / copy.shape[0]
        proposals += decode(network(in_whole_cells(copy)), search.least_logit, *spans)
    return sorted(proposals, key=lambda proposal: -proposal.sureness)[:MAX_PROPOSALS]


def decode(
    cells: Floats, least_logit: float, span_x: float = 1, span_y: float = 1
) -> list[Detection]:
    """A proposal for each cell that is sure enough and has no surer neighbour.

    The spans are how many of the picture's pixels one of the copy's covers.
    """
    rows, columns = (cells[..., 0] >= least_logit).nonzero()
    sure = zip(cells[rows, columns, 0].tolist(), rows.tolist(), columns.tolist(), strict=True)
    surer: set[int] = set()
    down, proposals = cells.shape[1] + 1, []  # the spare column keeps a row's ends apart
    for _, row, column in sorted(sure, reverse=True):
        at = row * down + column
        above, below = at - down, at + down
        if surer.isdisjoint(
            (at - 1, at + 1, above - 1, above, above + 1, below - 1, below, below + 1)
        ):
            proposals.append(_proposal(cells, row, column, span_x, span_y))
        surer.add(at)
    return proposals


def _proposal(cells: Floats, row: int, column: int, span_x: float, span_y: float) -> Detection:
    logit, x, y, width, height, *landmarks = cells[row, column].tolist()
    x = (cell_centre(column) + x * CENTRE_UNIT_PX + 0.5) * span_x - 0.5
    y = (cell_centre(row) + y * CENTRE_UNIT_PX + 0.5) * span_y - 0.5
    width = SIZE_BASE_PX * math.exp(width / SIZE_GAIN) * span_x
    height = SIZE_BASE_PX * math.exp(height / SIZE_GAIN) * span_y
    step = height / LANDMARK_GAIN
    offsets = zip(landmarks[::2], landmarks[1::2], strict=True)
    points = np.array([(x + step * right, y + step * down) for right, down in offsets])
    return Detection((x - width / 2, y - height / 2, x + width / 2, y + height / 2), points, logit)


def pyramid(picture: Pixels, search: Search) -> Iterator[Pixels]:
    """Grey copies at full contrast, down to one in which the largest face is small enough."""
    height, width = picture.shape[:2]
    reference = max(min(height, width), max(height, width) / MAX_ASPECT)
    copy = _shrunk(picture, min(LARGEST_SCALE, SMALLEST_PX / (search.smallest * reference)))
    yield (copy := cv2.normalize(copy, np.empty_like(copy), 0, 255, cv2.NORM_MINMAX))
    while min(copy.shape) > 0.9 * HEIGHTS_PX[1]:
        yield (copy := _shrunk(copy, 1 / search.pyramid_step))


def in_whole_cells(copy: Pixels) -> Pixels:
    below, right = -copy.shape[0] % STRIDE, -copy.shape[1] % STRIDE
    if not below and not right:
        return copy
    return cv2.copyMakeBorder(copy, 0, below, 0, right, cv2.BORDER_REPLICATE)


def _shrunk(picture: Pixels, scale: float) -> Pixels:
    height, width = max(1, round(len(picture) * scale)), max(1, round(picture.shape[1] * scale))
    if picture.ndim == 3 and len(picture) > 4 * height:  # too large to be worth reading whole
        picture = cv2.resize(picture, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST)
    grey = to_grey(picture)
    while len(grey) >= 2 * height and grey.shape[1] >= 2 * width:
        grey = halved(grey)
    return grey if grey.shape == (height, width) else cv2.resize(grey, (width, height))
