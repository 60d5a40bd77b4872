"""Find faces with two small networks: the finder proposes them, and the refiner decides."""

from __future__ import annotations

from facelatch.models.arrays import Pixels
from facelatch.models.detection import Detection
from facelatch.models.finder import IN_FRAMES, Search, propose
from facelatch.models.refiner import refine
from facelatch.models.runtime import Network

CERTAIN = 5.0  # no proposal on top of a face this sure is worth a look


class Detector:
    def __init__(self, finder: Network, refiner: Network) -> None:
        self._finder, self._refiner = finder, refiner

    def detect(self, picture: Pixels, search: Search) -> list[Detection]:
        """Largest first."""
        faces: list[Detection] = []
        for proposal in self.propose(picture, search):
            if any(known.sureness > CERTAIN and known.collides(proposal) for known in faces):
                continue
            face = self.refine(picture, proposal, search)
            rivals = [known for known in faces if face and known.collides(face)]
            if face and all(face.sureness > rival.sureness for rival in rivals):
                faces = [*(known for known in faces if known not in rivals), face]
        if not faces and search.otherwise:
            return self.detect(picture, search.otherwise)
        return sorted(faces, key=lambda face: -face.height)

    def propose(self, picture: Pixels, search: Search) -> list[Detection]:
        return propose(self._finder, picture, search)

    def refine(
        self, picture: Pixels, guess: Detection, search: Search = IN_FRAMES
    ) -> Detection | None:
        return refine(self._refiner, picture, guess, search.settled_px)
