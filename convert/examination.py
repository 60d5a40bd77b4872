"""Faces that an embedder never learnt from, which give its accuracy and its thresholds."""

from __future__ import annotations

import numpy as np

from facelatch.convert.calibrate import fit_thresholds
from facelatch.convert.cross_validation import cross_validate
from facelatch.models.arrays import Floats, Ints, Pixels
from facelatch.models.bundle import Bundle
from facelatch.models.errors import InputError
from facelatch.models.front_ends import View
from facelatch.models.reader import unit
from facelatch.models.runtime import Network
from facelatch.models.thresholds import Thresholds
from facelatch.train.faces import Faces
from facelatch.train.metrics import Roc
from facelatch.train.strangers import FalseAccepts, Strangers, stranger_distances

MAX_FACES = 5000


class Examination:
    def __init__(self, faces: Faces, held_back: Ints, strangers: Strangers | None) -> None:
        self.rows, self._faces, self._strangers = held_back[:MAX_FACES], faces, strangers

    def accuracy(self, embeddings: Floats) -> float:
        return self.roc(embeddings).balanced_accuracy

    def roc(self, embeddings: Floats) -> Roc:
        return Roc.of_all_pairs(unit(embeddings), self._faces.person[self.rows])

    def take(self, embedder: Network, view: View) -> tuple[float, Thresholds, list[FalseAccepts]]:
        def embed(crop_grey: Pixels) -> Floats:
            if not np.isfinite(answer := embedder(view.of(crop_grey))).all():
                raise InputError("The embedder gives values that are not numbers. Check its file.")
            return unit(answer.ravel())

        embeddings = np.array([embed(self._faces.grey_crops[row]) for row in self.rows])
        if not self._strangers:
            distances = stranger_distances(embeddings, self._faces.person[self.rows])
            return self.accuracy(embeddings), _no_looser_than_shipped(distances), []
        groups = self._strangers.embedded(embed)
        thresholds = fit_thresholds([stranger_distances(group) for group in groups.values()])
        return self.accuracy(embeddings), thresholds, cross_validate(groups)


def _no_looser_than_shipped(distances: Floats) -> Thresholds:
    """A few held-back people may all be easy to tell apart, and say nothing of look-alikes."""
    bundle, measured = Bundle(), fit_thresholds([distances])
    shipped = bundle.manifest.variants[bundle.choose("auto")].thresholds
    points = tuple((rate, min(at, shipped.distance(rate))) for rate, at in measured.points)
    return measured.model_copy(update={"points": points})
