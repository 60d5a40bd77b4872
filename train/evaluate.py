"""Score a bundle from whole photos, through the code that the device runs."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from facelatch.models.arrays import Floats, Ints
from facelatch.models.errors import InputError
from facelatch.models.pictures import read_photo, to_grey
from facelatch.models.reader import FaceReader
from facelatch.models.thresholds import Thresholds
from facelatch.train.faces import NOBODY, FaceFolder, photos_by_person
from facelatch.train.metrics import Roc, k_fold_accuracy
from facelatch.train.pairs import DEFAULT_FOLDS, read_pairs
from facelatch.train.progress import track

FALSE_ACCEPT_RATES = (1e-2, 1e-3, 1e-4, 1e-5)
DRAWN_PAIRS = 6000


@dataclass(frozen=True)
class Evaluation:
    photos: int
    missed: list[Path]
    pairs: int
    fold_accuracies: Floats
    roc: Roc
    thresholds: Thresholds

    def summary(self) -> dict[str, Any]:
        folds = self.fold_accuracies
        # A rate is given only where there are enough pairs to see it.
        rates = [rate for rate in FALSE_ACCEPT_RATES if rate * self.roc.false_pairs >= 1]
        kept = {rate: self.roc.rates_within(self.thresholds.distance(rate)) for rate in rates}
        return {
            "photos": self.photos,
            "missed": [str(path) for path in self.missed],
            "pairs": self.pairs,
            "folds": len(folds),
            "accuracy": float(folds.mean()),
            "accuracy_standard_error": float(folds.std(ddof=1) / len(folds) ** 0.5),
            "true_pairs": self.roc.true_pairs,
            "false_pairs": self.roc.false_pairs,
            "accepted_at": {f"{rate:.0e}": self.roc.accept_rate(rate) for rate in rates},
            "at_bundle_thresholds": {
                f"{rate:.0e}": {"true": true, "false": false}
                for rate, (true, false) in kept.items()
            },
        }


def evaluate(reader: FaceReader, photos: Path, pair_list: Path | None = None) -> Evaluation:
    """Accuracy on the listed pairs, or on drawn ones; accept rates on all pairs of their photos."""
    if pair_list:
        listed = read_pairs(pair_list, photos)
        paths = sorted({path for pair in listed.pairs for path in pair})
        rows = {path: row for row, path in enumerate(paths)}
        pairs = np.array([[rows[path] for path in pair] for pair in listed.pairs])
        person = np.unique([str(path.parent) for path in paths], return_inverse=True)[1]
        folds = listed.folds
    else:
        folder = FaceFolder(photos)
        named = np.flatnonzero(folder.person != NOBODY)
        paths, person = [folder.paths[row] for row in named], folder.person[named]
        pairs, folds = _drawn_pairs(person, photos), DEFAULT_FOLDS

    embeddings = np.full((len(paths), reader.bundle.manifest.embedding_size), np.nan, np.float32)
    for row in track(range(len(paths)), "Reading faces"):
        grey = to_grey(read_photo(paths[row])[0])
        if face := reader.main_face(grey):
            embeddings[row] = reader.embed_face(grey, face)
    first, second = pairs.T
    distances = np.linalg.norm(embeddings[first] - embeddings[second], axis=1)
    fold = np.arange(len(pairs)) * folds // len(pairs)
    return Evaluation(
        photos=len(paths),
        missed=[paths[row] for row in np.flatnonzero(np.isnan(embeddings[:, 0]))],
        pairs=len(pairs),
        fold_accuracies=k_fold_accuracy(distances, person[first] == person[second], fold),
        roc=Roc.of_all_pairs(embeddings, person),
        thresholds=reader.thresholds,
    )


def _drawn_pairs(person: Ints, photos: Path) -> Ints:
    """Each photo with that person's next, and with someone else's, in order of person."""
    groups = photos_by_person(np.arange(len(person)), person)
    if not groups or len(set(person)) < 2:
        raise InputError(
            f"{photos} gives no pairs. Give a folder per person, "
            "with two or more people and two or more photos of someone."
        )
    true = [pair for rows in groups for pair in pairwise(rows)]
    random, pairs = np.random.default_rng(0), []
    for first, second in true[:: -(-2 * len(true) // DRAWN_PAIRS)]:
        pairs += [(first, second), (first, random.choice(np.flatnonzero(person != person[first])))]
    return np.array(pairs)
