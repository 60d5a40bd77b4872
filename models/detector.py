"""Find faces with two small networks.

The finder proposes faces on a shrunken copy of the picture. The refiner then looks at each
proposal in the full picture, rejects what is no face, and places the landmarks exactly.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from facelatch.models.align import TEMPLATE, halved, moved, similarity, warp
from facelatch.models.arrays import Floats, Pixels
from facelatch.models.nr import levelled
from facelatch.models.runtime import Network

STRIDE = 8
FINDER_HEIGHTS_PX = (9.0, 50.0)  # the faces that the finder learns; a pyramid brings the rest
SMALLEST_PX = 12  # the height that the smallest wanted face is shrunk to
PYRAMID_STEP = 3
# Each cell gives a logit, the box's centre and size, and the landmarks. They share one int8
# scale, so each is stretched to about a logit's range.
CENTRE_UNIT_PX, SIZE_BASE_PX, SIZE_GAIN, LANDMARK_GAIN = 2.0, 20.0, 6.0, 12.0
FINDER_OUTPUTS = 15

VIEW_SIZE = 48
VIEW_TEMPLATE = (TEMPLATE - (56, 66)) * (VIEW_SIZE / 88) + (VIEW_SIZE - 1) / 2
REFINER_OUTPUTS = 11  # a logit, and each landmark's offset from the template in view pixels

PROPOSAL_LOGIT = -0.5
FACE_LOGIT = 0.5
SETTLED_PX = 1.2  # a smaller correction than this is not worth another look
MAX_LOOKS = 3
MAX_PROPOSALS = 64
MAX_ASPECT = 6  # a longer strip is searched more coarsely, which bounds the work


@dataclass(frozen=True)
class Detection:
    box: Floats  # x0, y0, x1, y1
    landmarks: Floats  # (5, 2): eyes, nose tip, mouth corners; the picture's left first
    score: float

    @property
    def height(self) -> float:
        return float(self.box[3] - self.box[1])


def cell_centres(rows: Floats, columns: Floats) -> Floats:
    return (np.stack([columns, rows], -1) + 1) * STRIDE - 1.0  # "same" padding leans this way


def decode_cells(cells: Floats, least_logit: float) -> tuple[Floats, Floats, Floats]:
    """Logits, boxes and landmarks of the finder's cells that reach `least_logit`."""
    rows, columns = np.nonzero(cells[..., 0] >= least_logit)
    chosen = cells[rows, columns]
    centres = cell_centres(rows, columns) + chosen[:, 1:3] * CENTRE_UNIT_PX
    sizes = SIZE_BASE_PX * np.exp(chosen[:, 3:5] / SIZE_GAIN)
    offsets = chosen[:, 5:].reshape(-1, 5, 2) * (sizes[:, 1, None, None] / LANDMARK_GAIN)
    boxes = np.concatenate([centres - sizes / 2, centres + sizes / 2], 1)
    return chosen[:, 0], boxes, centres[:, None] + offsets


def refiner_input(grey: Pixels, to_view: Floats) -> Pixels:
    return levelled(warp(grey, to_view, VIEW_SIZE, cv2.BORDER_REPLICATE))


def finder_input(grey: Pixels, smallest: float) -> tuple[Pixels, Floats]:
    """Ever smaller copies side by side, and each one's left edge and x and y scale."""
    height, width = grey.shape
    reference = max(min(height, width), max(height, width) / MAX_ASPECT)
    scale = min(1.0, SMALLEST_PX / (smallest * reference))
    levels = [_shrunk(grey, scale)]
    while min(levels[-1].shape) > 0.9 * FINDER_HEIGHTS_PX[1]:
        levels.append(_shrunk(levels[-1], 1 / PYRAMID_STEP))
    lefts = np.cumsum([0] + [_whole_cells(level.shape[1]) for level in levels])
    canvas = np.full((_whole_cells(len(levels[0])), lefts[-1]), levels[0][0, 0], np.uint8)
    layout = []
    for left, level in zip(lefts, levels, strict=False):
        canvas[: level.shape[0], left : left + level.shape[1]] = level
        layout.append((left, width / level.shape[1], height / level.shape[0]))
    return cv2.normalize(canvas, canvas, 0, 255, cv2.NORM_MINMAX), np.array(layout)


def _whole_cells(pixels: int) -> int:
    return -(-pixels // STRIDE) * STRIDE


def _shrunk(grey: Pixels, scale: float) -> Pixels:
    height, width = (max(1, round(side * scale)) for side in grey.shape)
    while len(grey) >= 2 * height and grey.shape[1] >= 2 * width:
        grey = halved(grey)
    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_LINEAR)


def overlaps(box: Floats, boxes: Floats) -> Floats:
    """Intersection over union."""
    sides = np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2])
    shared = np.maximum(sides, 0).prod(1)
    areas = (box[2:] - box[:2]).prod() + (boxes[:, 2:] - boxes[:, :2]).prod(1)
    ratios: Floats = shared / np.maximum(areas - shared, 1e-9)
    return ratios


def same_face(a: Detection, b: Detection) -> bool:
    return float(np.abs(a.landmarks - b.landmarks).mean()) < 0.15 * max(a.height, b.height)


class Detector:
    def __init__(self, finder: Network, refiner: Network) -> None:
        self._finder, self._refiner = finder, refiner

    def detect(self, grey: Pixels, smallest: float) -> list[Detection]:
        """Faces at least `smallest` of the picture's shorter side high, largest first."""
        faces: list[Detection] = []
        for proposal in self.propose(grey, smallest):
            face = self.refine(grey, proposal)
            if face and not any(same_face(face, other) for other in faces):
                faces.append(face)
        return sorted(faces, key=lambda face: -face.height)

    def propose(self, grey: Pixels, smallest: float) -> list[Detection]:
        """The finder's guesses, surest first, each the mean of the cells that agree on it."""
        canvas, layout = finder_input(grey, smallest)
        logits, boxes, landmarks = decode_cells(self._finder(canvas), PROPOSAL_LOGIT)
        points = np.concatenate([boxes.reshape(-1, 2, 2), landmarks], 1)
        level = layout[np.searchsorted(layout[1:, 0], landmarks[:, 2, 0])]
        points[..., 0] -= level[:, :1]
        points = (points + 0.5) * level[:, None, 1:] - 0.5
        points = points.reshape(-1, 14)
        scores = 1 / (1 + np.exp(-logits))
        proposals: list[Detection] = []
        while scores.any() and len(proposals) < MAX_PROPOSALS:
            best = scores.argmax()
            weights = scores * (overlaps(points[best, :4], points[:, :4]) > 0.35)
            mean = weights @ points / weights.sum()
            proposals.append(Detection(mean[:4], mean[4:].reshape(5, 2), float(scores[best])))
            scores = scores - weights
        return proposals

    def refine(self, grey: Pixels, guess: Detection) -> Detection | None:
        """The face near `guess`, or None. Given the last frame's face, this tracks it."""
        landmarks = guess.landmarks
        for _ in range(MAX_LOOKS):
            to_view = similarity(landmarks, VIEW_TEMPLATE)
            answer = self._refiner(refiner_input(grey, to_view))
            if answer[0] < -2:
                return None
            seen = VIEW_TEMPLATE + answer[1:].reshape(5, 2)
            correction = np.abs(seen - moved(landmarks, to_view)).mean()
            landmarks = moved(seen, cv2.invertAffineTransform(to_view))
            if correction < SETTLED_PX:
                break
        if answer[0] < FACE_LOGIT:
            return None
        shift = (landmarks - guess.landmarks).sum(0) / 5
        box = (guess.box.reshape(2, 2) + shift).ravel()
        return Detection(box, landmarks, float(1 / (1 + np.exp(-answer[0]))))
