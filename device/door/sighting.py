"""What the door is told about one face in one frame."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from facelatch.device.quality import Quality
from facelatch.models.arrays import Floats, Pixels
from facelatch.models.detection import Detection

CLOSE_SHARE = 0.14


@dataclass(frozen=True, eq=False)
class Sighting:
    track: int
    face: Detection
    quality: Quality
    crop: Pixels
    frame_bgr: Pixels
    embedding: Floats | None = None  # only when the door asked for it
    passive_score: float | None = None  # from 0 for a picture to 1 for a live face

    @property
    def close(self) -> bool:
        """At the door, and not passing in the street."""
        return self.quality.height_px >= CLOSE_SHARE * int(min(self.frame_bgr.shape[:2]))


def within(distance: float, first: Floats | None, second: Floats | None) -> bool:
    """False when either embedding is missing."""
    if first is None or second is None:
        return False
    return float(np.linalg.norm(first - second)) <= distance
