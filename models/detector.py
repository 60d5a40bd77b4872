"""Find faces with two small networks: the finder proposes them, and the refiner decides."""

from __future__ import annotations

from facelatch.models.arrays import Pixels
from facelatch.models.detection import Detection
from facelatch.models.finder import propose
from facelatch.models.refiner import refine
from facelatch.models.runtime import Network


class Detector:
    def __init__(self, finder: Network, refiner: Network) -> None:
        self._finder, self._refiner = finder, refiner

    def detect(self, grey: Pixels, smallest: float) -> list[Detection]:
        """Faces at least `smallest` of the picture's shorter side high, largest first."""
        faces: list[Detection] = []
        for proposal in self.propose(grey, smallest):
            face = self.refine(grey, proposal)
            if face and not any(map(face.is_same_face, faces)):
                faces.append(face)
        return sorted(faces, key=lambda face: -face.height)

    def propose(self, grey: Pixels, smallest: float) -> list[Detection]:
        return propose(self._finder, grey, smallest)

    def refine(self, grey: Pixels, guess: Detection) -> Detection | None:
        return refine(self._refiner, grey, guess)
