"""One face that the detector found."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from facelatch.models.arrays import Floats

Box = tuple[float, float, float, float]  # x0, y0, x1, y1


@dataclass(frozen=True, eq=False)
class Detection:
    box: Box
    landmarks: Floats  # (5, 2): eyes, nose tip, mouth corners; the picture's left first

    @property
    def height(self) -> float:
        return self.box[3] - self.box[1]

    def is_same_face(self, other: Detection) -> bool:
        apart = float(abs(self.landmarks - other.landmarks).mean())
        return apart < 0.15 * max(self.height, other.height)


def overlap(a: Sequence[float], b: Sequence[float]) -> float:
    """Intersection over union of two boxes."""
    width, height = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    if width <= 0 or height <= 0:
        return 0.0
    areas = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1])
    return width * height / (areas - width * height)
