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
    sureness: float = 0.0  # the refiner's logit

    @property
    def height(self) -> float:
        return self.box[3] - self.box[1]

    def collides(self, other: Detection) -> bool:
        """Two faces cannot share this much, so it is one face twice, or an eye taken for one."""
        return _shared(self.box, other.box) > 0.45 * min(_area(self.box), _area(other.box))


def overlap(a: Sequence[float], b: Sequence[float]) -> float:
    """Intersection over union of two boxes."""
    shared = _shared(a, b)
    return shared and shared / (_area(a) + _area(b) - shared)


def _shared(a: Sequence[float], b: Sequence[float]) -> float:
    width, height = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    return width * height if width > 0 and height > 0 else 0.0


def _area(box: Sequence[float]) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])
