"""What a doorway camera does to a picture."""

from __future__ import annotations

import math

import cv2
import numpy as np

from facelatch.models.align import warp
from facelatch.models.arrays import Floats, Pixels
from facelatch.train.recipe import Augment

FACE_CENTRE = np.array([0.5, 0.625])  # as shares of an aligned crop


def log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def placing(source: Floats, target: Floats, scale: float, degrees: float) -> Floats:
    """The 2×3 matrix that turns and scales about `source`, and moves it to `target`."""
    matrix = cv2.getRotationMatrix2D((float(source[0]), float(source[1])), degrees, scale)
    matrix[:, 2] += target - source
    return matrix


def jitter(random: np.random.Generator, centre: Floats, amount: float) -> Floats:
    """An error of alignment. `amount` is about its shift, as a share of the picture's side."""
    shift_x, shift_y, growth, turn = random.normal(0, amount, 4)
    target = centre + np.array([shift_x, shift_y]) * 2 * centre[0]
    return placing(centre, target, math.exp(1.8 * growth), 150 * turn)


def chained(first: Floats, second: Floats) -> Floats:
    matrix: Floats = second[:, :2] @ first
    matrix[:, 2] += second[:, 2]
    return matrix


def varied(
    random: np.random.Generator, crop: Pixels, how: Augment, mirrored: bool, quarter_turns: int
) -> Pixels:
    if how.jitter or how.stretch:
        centre = FACE_CENTRE * len(crop)
        stretch = np.eye(2) + random.normal(0, how.stretch, (2, 2))
        matrix = np.column_stack([stretch, centre - stretch @ centre])
        matrix = chained(matrix, jitter(random, centre, how.jitter))
        crop = warp(crop, matrix, len(crop), cv2.BORDER_REPLICATE)
    if how.sharpening:
        amount = random.uniform(0, how.sharpening)
        crop = cv2.addWeighted(crop, 1 + amount, cv2.GaussianBlur(crop, (3, 3), 0), -amount, 0)
    if random.random() < how.doorway_share:
        crop = doorway(random, crop)
    return np.ascontiguousarray(np.rot90(cv2.flip(crop, 1) if mirrored else crop, quarter_turns))


def doorway(random: np.random.Generator, grey: Pixels, blur_share: float = 0.5) -> Pixels:
    """Uneven light, darkness, blur, low resolution, noise and JPEG, each now and then."""
    height, width = grey.shape
    blurred, shrunk, dark, noisy, compressed = random.random(5) < (
        blur_share / 2,
        blur_share / 2,
        0.4,
        0.6,
        0.2,
    )
    if blurred:
        spread_x, spread_y = random.uniform(0.3, 1.3, 2)
        grey = cv2.GaussianBlur(grey, (5, 5), spread_x, sigmaY=spread_y)
    elif shrunk:
        share = random.uniform(0.35, 0.8)
        grey = cv2.resize(cv2.resize(grey, None, fx=share, fy=share), (width, height))
    curve = np.linspace(0, 1, 256, dtype=np.float32) ** log_uniform(random, 0.55, 1.8) * 255
    gain = log_uniform(random, 0.2, 0.8) if dark else random.uniform(0.8, 1.15)
    light = (gain * np.exp(random.normal(0, 0.28, (2, 3)))).astype(np.float32)
    values = cv2.LUT(grey, curve) * cv2.resize(light, (width, height))
    values += random.uniform(0, 0.6) * max(0.0, 255 * (1 - gain)) * (random.random() < 0.5)
    if noisy:
        values += random.standard_normal(grey.shape, np.float32) * random.uniform(1, 7) * gain**0.5
    grey = values.clip(0, 255).astype(np.uint8)
    if compressed and not dark:
        _, encoded = cv2.imencode(
            ".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 90))]
        )
        grey = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    return grey
