"""What an embedder is shown of a face crop. Training and the device share this code."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field

from facelatch.models.align import WINDOW, WINDOW_SHAPE
from facelatch.models.arrays import Pixels
from facelatch.models.documents import Form
from facelatch.models.nr import compass, levelled, nr

FrontEnd = Literal["none", "nr", "nr+grey", "nr+compass", "lbp+hog", "grey-as-rgb"]
NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))  # clockwise
DIRECTIONS = 9
HOG_CELLS = 28  # along a side, which at 225 pixels gives the usual cell of 8


def lbp(grey: Pixels) -> Pixels:
    """Local binary patterns: a bit for each neighbour that is at least as bright."""
    (height, width), padded = grey.shape, np.pad(grey, 1, "edge")
    codes = np.zeros_like(grey)
    for bit, (top, left) in enumerate(NEIGHBOURS):
        codes |= (padded[top : top + height, left : left + width] >= grey).astype(np.uint8) << bit
    return codes


def hog(grey: Pixels) -> Pixels:
    """The histogram of gradients in the cell about each pixel, scaled by its block's length."""
    across, down = (cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx, ksize=1) for dx in (1, 0))
    strength, angle = cv2.cartToPolar(across, down)
    direction = np.rint(angle * (DIRECTIONS / math.pi)).astype(np.intp) % DIRECTIONS
    votes = np.zeros((*grey.shape, DIRECTIONS), np.float32)
    np.put_along_axis(votes, direction[..., None], strength[..., None], -1)
    cell = max(4, len(grey) // HOG_CELLS)
    cells = cv2.blur(votes, (cell, cell))
    energy = 4 * cv2.blur(np.einsum("ijk,ijk->ij", cells, cells), (2 * cell, 2 * cell))
    scaled: Pixels = cv2.convertScaleAbs(cells * (510 / np.sqrt(abs(energy) + 1))[..., None])
    return scaled


CHANNELS: dict[FrontEnd, Callable[[Pixels], list[Pixels]]] = {
    "none": lambda grey: [grey],
    "nr": lambda grey: [nr(grey)],
    # Each of these two keeps what NR drops: which side of an edge is bright.
    "nr+grey": lambda grey: [nr(grey), levelled(grey)],
    "nr+compass": lambda grey: [nr(grey), *compass(grey)],
    "lbp+hog": lambda grey: [lbp(grey), *cv2.split(hog(grey))],
    "grey-as-rgb": lambda grey: [grey] * 3,
}


class View(Form):
    front_end: FrontEnd = "nr+grey"
    # The whole crop at this size. Without it, the window that holds the face.
    side: Annotated[int, Field(ge=16, le=512)] | None = None

    def of(self, crop_grey: Pixels) -> Pixels:
        if not self.side:
            crop_grey = crop_grey[WINDOW]
        elif crop_grey.shape != (self.side, self.side):
            crop_grey = squared(crop_grey, self.side)
        return cv2.merge(CHANNELS[self.front_end](crop_grey))

    @property
    def shape(self) -> tuple[int, int, int]:
        height, width = (self.side, self.side) if self.side else WINDOW_SHAPE
        return height, width, len(CHANNELS[self.front_end](np.zeros((height, width), np.uint8)))


def squared(picture: Pixels, side: int) -> Pixels:
    shrinking = side < len(picture)
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return cv2.resize(picture, (side, side), interpolation=method)
