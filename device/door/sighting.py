"""What the door is told about one face in one frame."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facelatch.device.quality import Pose, Quality, assess
from facelatch.models.align import grey_crop
from facelatch.models.arrays import Floats, Pixels
from facelatch.models.detection import Detection

CLOSE_SHARE = 0.14


@dataclass(eq=False)
class Sighting:
    """Most frames need only the pose, so the crop and its quality wait until they are asked for."""

    track: int
    face: Detection
    pose: Pose
    frame_bgr: Pixels
    embedding: Floats | None = None  # only when the door asked for it
    passive_score: float | None = None  # from 0 for a picture to 1 for a live face

    @cached_property
    def crop(self) -> Pixels:
        return grey_crop(self.frame_bgr, self.face.landmarks)

    @cached_property
    def quality(self) -> Quality:
        return assess(self.pose, self.crop)

    @property
    def close(self) -> bool:
        """At the door, and not passing in the street."""
        return self.pose.height_px >= CLOSE_SHARE * int(min(self.frame_bgr.shape[:2]))


def within(distance: float, first: Floats | None, second: Floats | None) -> bool:
    """False when either embedding is missing."""
    if first is None or second is None:
        return False
    return float(np.linalg.norm(first - second)) <= distance
