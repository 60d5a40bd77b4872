"""Turn five landmarks into the standard 112×112 face crop."""

from __future__ import annotations

import cv2
import numpy as np

from facelatch.models.arrays import Floats, Pixels

CROP_SIZE = 112
# ArcFace's positions for the eyes, nose tip and mouth corners, the picture's left first.
TEMPLATE = np.array(
    [38.2946, 51.6963, 73.5318, 51.5014, 56.0252, 71.7366, 41.5493, 92.3655, 70.7299, 92.2041]
).reshape(5, 2)
MIRRORED_ORDER = [1, 0, 2, 4, 3]
# The part of the crop that MyNet sees. The rest is mostly hair and background.
WINDOW = (slice(16, 112), slice(16, 96))
WINDOW_SHAPE = (96, 80)


def similarity(source: Floats, target: Floats) -> Floats:
    """The 2×3 turn, scale and shift that best takes `source` points to `target` points."""
    # As complex numbers, the least-squares fit is one division.
    z, w = source @ (1, 1j), target @ (1, 1j)
    z_mean, w_mean = z.sum() / len(z), w.sum() / len(w)
    centred = z - z_mean
    turn = np.vdot(centred, w) / max(np.vdot(centred, centred).real, 1e-9)
    shift = w_mean - turn * z_mean
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def moved(points: Floats, matrix: Floats) -> Floats:
    result: Floats = points @ matrix[:, :2].T + matrix[:, 2]
    return result


def scale_of(matrix: Floats) -> float:
    return float(abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]) ** 0.5)


def warp(picture: Pixels, matrix: Floats, size: int, border: int = cv2.BORDER_CONSTANT) -> Pixels:
    """A square cut from `picture` by `matrix`.

    `warpAffine` only samples, so shrinking with it would turn fine detail and sensor noise
    into false edges. A large face is cut larger than asked, and then averaged down.
    """
    factor = 1
    while factor < 8 and scale_of(matrix) * factor < 0.6:
        factor *= 2
    enlarged = matrix * factor
    enlarged[:, 2] += (factor - 1) / 2
    cut = cv2.warpAffine(picture, enlarged, (size * factor, size * factor), borderMode=border)
    while len(cut) > size:
        cut = halved(cut)
    return cut


def halved(picture: Pixels) -> Pixels:
    """Each 2×2 block's mean, which is the one shrink that OpenCV has a fast path for."""
    even = picture[: picture.shape[0] & ~1, : picture.shape[1] & ~1]
    return cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def aligned_crop(picture: Pixels, landmarks: Floats) -> Pixels:
    return warp(picture, similarity(landmarks, TEMPLATE), CROP_SIZE)
