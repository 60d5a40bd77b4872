"""Turn five landmarks into the standard 112×112 face crop."""

from __future__ import annotations

import operator
from collections.abc import Sequence

import cv2
import numpy as np

from facelatch.models.arrays import Floats, Pixels
from facelatch.models.pictures import to_grey

CROP_SIZE = 112
# ArcFace's positions for the eyes, nose tip and mouth corners, the picture's left first.
TEMPLATE = np.array(
    [38.2946, 51.6963, 73.5318, 51.5014, 56.0252, 71.7366, 41.5493, 92.3655, 70.7299, 92.2041]
).reshape(5, 2)
MIRRORED_ORDER = [1, 0, 2, 4, 3]
# The part of the crop that MyNet sees. The rest is mostly hair and background.
WINDOW = (slice(16, 112), slice(16, 96))
WINDOW_SHAPE = (96, 80)


def as_complex(points: Floats) -> list[complex]:
    """On five points, plain Python is several times faster than numpy."""
    return [complex(x, y) for x, y in points.tolist()]


def fit(source: Sequence[complex], target: Sequence[complex]) -> tuple[complex, complex]:
    """The `turn` and `shift` for which `turn * source + shift` is nearest to `target`."""
    source_mean, target_mean = sum(source) / len(source), sum(target) / len(target)
    centred = [(point - source_mean).conjugate() for point in source]
    spread = max(sum(abs(point) ** 2 for point in centred), 1e-9)
    turn = sum(map(operator.mul, centred, target)) / spread
    return turn, target_mean - turn * source_mean


def as_matrix(turn: complex, shift: complex) -> Floats:
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def similarity(source: Floats, target: Floats) -> Floats:
    """The 2×3 turn, scale and shift that best takes `source` points to `target` points."""
    return as_matrix(*fit(as_complex(source), as_complex(target)))


def moved(points: Floats, matrix: Floats) -> Floats:
    result: Floats = points @ matrix[:, :2].T + matrix[:, 2]
    return result


def scale_of(matrix: Floats) -> float:
    (a, b, _), (c, d, _) = matrix.tolist()
    return float(abs(a * d - b * c) ** 0.5)


def warp(
    picture: Pixels, matrix: Floats, size: int, border: int = cv2.BORDER_CONSTANT, most: int = 8
) -> Pixels:
    """A square cut from `picture` by `matrix`.

    `warpAffine` only samples, so shrinking with it would turn fine detail and sensor noise
    into false edges. A large face is cut up to `most` times larger, and then averaged down.
    """
    factor, scale = 1, scale_of(matrix)
    while factor < most and scale * factor < 0.45:
        factor *= 2
    rows = matrix.tolist()
    enlarged = np.array([(a * factor, b * factor, (c + 0.5) * factor - 0.5) for a, b, c in rows])
    cut = cv2.warpAffine(picture, enlarged, (size * factor, size * factor), borderMode=border)
    while len(cut) > size:
        cut = halved(cut)
    return cut


def grey_warp(
    picture: Pixels, matrix: Floats, size: int, border: int = cv2.BORDER_CONSTANT
) -> Pixels:
    """Only a large frame is still in colour here, and a camera's frame has little fine detail."""
    return to_grey(warp(picture, matrix, size, border, most=2 if picture.ndim == 3 else 8))


def halved(picture: Pixels) -> Pixels:
    """Each 2×2 block's mean, which is the one shrink that OpenCV has a fast path for."""
    even = picture[: picture.shape[0] & ~1, : picture.shape[1] & ~1]
    return cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def aligned_crop(picture: Pixels, landmarks: Floats) -> Pixels:
    return warp(picture, similarity(landmarks, TEMPLATE), CROP_SIZE)


def grey_crop(picture: Pixels, landmarks: Floats) -> Pixels:
    return grey_warp(picture, similarity(landmarks, TEMPLATE), CROP_SIZE)
