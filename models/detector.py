"""Find faces with two small networks: the finder proposes them, and the refiner decides."""

from __future__ import annotations

from facelatch.models.arrays import Pixels
from facelatch.models.detection import Detection
from facelatch.models.finder import propose
from facelatch.models.refiner import refine
from facelatch.models.runtime import Network

CERTAIN = 5.0  # no proposal on top of a face this sure is worth a look


class Detector:
    def __init__(self, finder: Network, refiner: Network) -> None:
        self._finder, self._refiner = finder, refiner

    def detect(self, grey: Pixels, smallest: float) -> list[Detection]:
        """Faces at least `smallest` of the picture's shorter side high, largest first."""
        faces: list[Detection] = []
        for proposal in self.propose(grey, smallest):
            if any(known.sureness > CERTAIN and known.collides(proposal) for known in faces):
                continue
            face = self.refine(grey, proposal)
            rivals = [known for known in faces if face and known.collides(face)]
            if face and all(face.sureness > rival.sureness for rival in rivals):
                faces = [*(known for known in faces if known not in rivals), face]
        return sorted(faces, key=lambda face: -face.height)

    def propose(self, grey: Pixels, smallest: float) -> list[Detection]:
        return propose(self._finder, grey, smallest)

    def refine(self, grey: Pixels, guess: Detection) -> Detection | None:
        return refine(self._refiner, grey, guess)
