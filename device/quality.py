"""Whether a view of a face is good enough to name, or to keep as a reference."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from facelatch.models.align import TEMPLATE, moved, scale_of, similarity
from facelatch.models.arrays import Floats, Pixels
from facelatch.models.detection import Detection

FACE_HEIGHT_IN_CROP_PX = 106
EYE_DISTANCE_PX = TEMPLATE[1, 0] - TEMPLATE[0, 0]
FEATURES = (slice(38, 102), slice(28, 84))  # brows to mouth, without hair or background
OUTER = [0, 1, 3, 4]
LIKE_SIZE = 0.6  # a face this high, against the largest, could be the one that is meant

NAMEABLE_HEIGHT_PX = 32
ENROLL_HEIGHT_PX = 56
ENROLL_BRIGHTNESS = 48
ENROLL_SHARPNESS = 0.15
ENROLL_TURN = 0.23
ENROLL_NOD = 0.34


@dataclass(frozen=True)
class Pose:
    height_px: float
    turn: float  # the nose's offset in eye distances; above 0 towards the visitor's own left
    nod: float  # the same, downwards

    @property
    def nameable(self) -> bool:
        return self.height_px >= NAMEABLE_HEIGHT_PX


@dataclass(frozen=True)
class Quality(Pose):
    brightness: float  # of the lightest parts, so that dark skin is not taken for a dark picture
    sharpness: float

    @property
    def flaw(self) -> str | None:
        """Why this view should not become a reference, with what to do about it."""
        if self.height_px < ENROLL_HEIGHT_PX:
            return (
                f"the face is too small ({self.height_px:.0f} pixels high, "
                f"and {ENROLL_HEIGHT_PX} are needed). Come closer."
            )
        if self.brightness < ENROLL_BRIGHTNESS:
            return "the face is too dark. Add light from the front."
        if self.sharpness < ENROLL_SHARPNESS:
            return "the face is blurred. Hold still, and check the focus."
        if abs(self.turn) > ENROLL_TURN or abs(self.nod) > ENROLL_NOD:
            return "the face is turned away. Look straight at the camera."
        return None

    @property
    def merit(self) -> float:
        """Ranks views of one face: higher is better."""
        pose = 1 / (1 + 25 * self.turn**2 + 12 * self.nod**2)
        return (
            min(self.height_px, 120) * min(self.brightness, 100) * min(self.sharpness, 0.3) * pose
        )


def to_template(landmarks: Floats) -> Floats:
    """The stretch that best puts the eyes and the mouth, but not the nose, on the template."""
    points = np.ones((4, 3))
    points[:, :2] = landmarks[OUTER]
    return cv2.solve(points, TEMPLATE[OUTER], flags=cv2.DECOMP_SVD)[1].T


def pose_of(face: Detection) -> Pose:
    nose = moved(face.landmarks[2], to_template(face.landmarks))
    turn, nod = ((nose - TEMPLATE[2]) / EYE_DISTANCE_PX).tolist()
    scale = scale_of(similarity(face.landmarks, TEMPLATE))
    return Pose(FACE_HEIGHT_IN_CROP_PX / max(scale, 1e-6), turn, nod)


def assess(pose: Pose, crop_grey: Pixels) -> Quality:
    features = crop_grey[FEATURES]
    values = features.astype(np.float32)
    # Two bands of detail: blur takes the finer one first, and pixel noise is finer than both.
    fine, middle, coarse = (cv2.GaussianBlur(values, (0, 0), sigma) for sigma in (0.8, 1.6, 4))
    return Quality(
        **vars(pose),
        brightness=float(np.partition(features, -features.size // 20, None)[-features.size // 20]),
        sharpness=cv2.norm(fine, middle) / max(cv2.norm(middle, coarse), 1.0) / 2,
    )
