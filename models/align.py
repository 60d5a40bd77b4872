"""Turn five landmarks into the standard 112×112 face crop."""

from __future__ import annotations

import operator
from collections.abc import Sequence

import cv2
import numpy as np

from facelatch.models.arrays import Floats, Pixels
from facelatch.models.pictures import to_grey

Part = tuple[slice, slice]  # rows and columns
CROP_SIZE = 112
# ArcFace's positions for the eyes, nose tip and mouth corners, the picture's left first.
TEMPLATE = np.array(
    [38.2946, 51.6963, 73.5318, 51.5014, 56.0252, 71.7366, 41.5493, 92.3655, 70.7299, 92.2041]
).reshape(5, 2)
MIRRORED_ORDER = [1, 0, 2, 4, 3]
# The part of the crop that MyNet sees. The rest is mostly hair and background.
WINDOW = (slice(16, 112), slice(16, 96))
WINDOW_SHAPE = (96, 80)
LEAST_SCALE = 0.45  # below this, sampling would skip pixels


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
    picture: Pixels,
    matrix: Floats,
    size: int,
    border: int = cv2.BORDER_CONSTANT,
    grey: bool = False,
    needed: Part | None = None,
) -> Pixels:
    """A square cut from `picture` by `matrix`. Only what shows in its `needed` part is read.

    `warpAffine` only samples, so shrinking with it would turn fine detail and sensor noise
    into false edges. A large face is averaged down first.
    """
    scale = scale_of(matrix)
    if scale < LEAST_SCALE or (grey and picture.ndim == 3):
        part, margin = needed or (slice(0, size),) * 2, 2 + 2 / max(scale, 1e-3)
        left, top, right, bottom = _shown(picture, matrix, part, margin)
        picture, factor = picture[top:bottom, left:right], 1
        picture = to_grey(picture) if grey else picture
        while scale * factor < LEAST_SCALE and min(picture.shape[:2]) > 1:
            picture, factor = halved(picture), 2 * factor
        x, y = left + (factor - 1) / 2, top + (factor - 1) / 2  # where its first pixel was
        rows = matrix.tolist()
        matrix = np.array([(p * factor, q * factor, p * x + q * y + shift) for p, q, shift in rows])
    return cv2.warpAffine(picture, matrix, (size, size), borderMode=border)


def _shown(picture: Pixels, matrix: Floats, part: Part, margin: float) -> tuple[int, int, int, int]:
    """The box of the picture that lands in that part of the square. It is never empty."""
    ends = []
    (y, half_y), (x, half_x) = (((s.start + s.stop) / 2, (s.stop - s.start) / 2) for s in part)
    inverse = cv2.invertAffineTransform(matrix).tolist()
    for (p, q, shift), side in zip(inverse, picture.shape[1::-1], strict=True):
        middle, reach = p * x + q * y + shift, abs(p) * half_x + abs(q) * half_y + margin
        first = min(max(int(middle - reach), 0), side - 1)
        ends.append((first, max(int(middle + reach), first + 1)))
    (left, right), (top, bottom) = ends
    return left, top, right, bottom


def halved(picture: Pixels) -> Pixels:
    """Each 2×2 block's mean, which is the one shrink that OpenCV has a fast path for."""
    even = picture[: picture.shape[0] & ~1, : picture.shape[1] & ~1]
    return cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def aligned_crop(picture: Pixels, landmarks: Floats) -> Pixels:
    return warp(picture, similarity(landmarks, TEMPLATE), CROP_SIZE)


def grey_crop(picture: Pixels, landmarks: Floats, needed: Part | None = None) -> Pixels:
    return warp(picture, similarity(landmarks, TEMPLATE), CROP_SIZE, grey=True, needed=needed)
