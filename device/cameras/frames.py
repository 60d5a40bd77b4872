"""The seam between cameras and everything else."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol

import cv2

from facelatch.device.settings import CameraSettings
from facelatch.models.arrays import Pixels

_ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


@dataclass(frozen=True)
class Frame:
    at_s: float  # on the camera's own clock, which never runs backwards
    bgr: Pixels | None  # None when time has passed and the camera gave nothing


class Camera(Protocol):
    problem: str | None  # why there are no frames, in words that are safe to log

    def frames(self) -> Generator[Frame, None, None]: ...


def as_seen(picture: Pixels, settings: CameraSettings) -> Pixels:
    """Upright, not mirrored, and cut to the region. Left and right depend on this."""
    if settings.rotation:
        picture = cv2.rotate(picture, _ROTATIONS[settings.rotation])
    if settings.mirrored:
        picture = cv2.flip(picture, 1)
    height, width = picture.shape[:2]
    left, top, right, bottom = settings.region
    x, y = int(left * width), int(top * height)
    return picture[y : max(round(bottom * height), y + 1), x : max(round(right * width), x + 1)]
