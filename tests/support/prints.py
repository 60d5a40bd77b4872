"""A printed photo that is moved, tilted and bent in front of a pinhole camera."""

from dataclasses import dataclass

import cv2
import numpy as np

GRID = 8  # the mapping is solved at every eighth pixel, and interpolated


@dataclass(frozen=True)
class Print:
    photo: np.ndarray
    nose: np.ndarray
    eye_distance: float
    curvature: float = 0.0  # per eye distance; 1 wraps the face round a bottle
    fold: float = 0.0  # radians to each side of a crease through the nose
    axis: float = 0.0  # radians between the bend and the vertical
    distance: float = 8.0  # from the camera, in eye distances

    @classmethod
    def drawn(cls, random, photo, landmarks):
        kind = random.choice(["flat", "bent", "bent", "folded"])
        return cls(
            photo,
            landmarks[2],
            float(np.linalg.norm(landmarks[0] - landmarks[1])),
            curvature=random.uniform(-0.4, 1.0) * (kind == "bent"),
            fold=random.uniform(0.2, 0.7) * (kind == "folded"),
            axis=random.choice([0, 0, np.pi / 2, random.uniform(0, np.pi)]),
            distance=random.uniform(5, 14),
        )

    def view(self, yaw=0.0, pitch=0.0, roll=0.0, shift=(0, 0)):
        """Degrees. A positive yaw moves what sticks out towards the picture's right."""
        height, width = self.photo.shape[:2]
        turn = cv2.Rodrigues(np.radians([pitch, -yaw, roll]))[0]
        columns, rows = (
            np.arange(side // GRID) * GRID + (GRID - 1) / 2 for side in (width, height)
        )
        wanted = (np.stack(np.meshgrid(columns, rows), -1) - self.nose - shift) / self.eye_distance
        on_paper = wanted.copy()
        for _ in range(25):
            on_paper += (wanted - self._seen_at(on_paper, turn)).clip(-0.4, 0.4)
        source = (on_paper * self.eye_distance + self.nose).astype(np.float32)
        source = cv2.resize(source, (len(columns) * GRID, len(rows) * GRID))
        return cv2.remap(self.photo, source, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)

    def _seen_at(self, on_paper, turn):
        across = np.array([np.cos(self.axis), np.sin(self.axis)])
        s = on_paper @ across
        reach, depth = s * np.cos(self.fold), abs(s) * np.sin(self.fold)
        if self.curvature:
            angle = (s * self.curvature).clip(-0.8, 0.8)  # it runs on straight past the face
            rest = s - angle / self.curvature
            reach = np.sin(angle) / self.curvature + rest * np.cos(angle)
            depth = (1 - np.cos(angle)) / self.curvature + rest * np.sin(angle)
        points = np.dstack([on_paper + (reach - s)[..., None] * across, depth]) @ turn.T
        return points[..., :2] * self.distance / np.maximum(self.distance + points[..., 2:], 1)
