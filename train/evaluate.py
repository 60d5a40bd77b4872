"""Score a bundle from whole photos, through the code that the device runs."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from facelatch.models.arrays import Floats, Ints
from facelatch.models.errors import InputError
from facelatch.models.pictures import read_photo
from facelatch.models.reader import FaceReader
from facelatch.models.thresholds import Thresholds
from facelatch.train import one_shot
from facelatch.train.conditions import UnderCondition, by_condition
from facelatch.train.listing import NOBODY, Listing, list_folder
from facelatch.train.metrics import Roc, k_fold_accuracy
from facelatch.train.pair_lists import DEFAULT_FOLDS, PairList, read_pairs
from facelatch.train.progress import track
from facelatch.train.sampling import neighbour_pairs

FALSE_ACCEPT_RATES = (1e-2, 1e-3, 1e-4, 1e-5)
DRAWN_PAIRS = 6000
ONE_SHOT_TRIALS = 2000


@dataclass(frozen=True)
class Evaluation:
    photos: int
    missed: list[Path]
    pairs: int
    fold_accuracies: Floats
    roc: Roc
    thresholds: Thresholds
    one_shot: dict[int, float]  # by the number of ways
    conditions: dict[str, UnderCondition]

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
            "one_shot": self.one_shot,
            "conditions": {name: asdict(result) for name, result in self.conditions.items()},
        }


def evaluate(
    reader: FaceReader,
    photos: Path,
    pair_list: Path | None = None,
    ways: tuple[int, ...] = (),
    conditions: bool = False,
) -> Evaluation:
    """Accuracy on the listed pairs, or on drawn ones; accept rates on all pairs of their photos."""
    listed = read_pairs(pair_list, photos) if pair_list else _drawn_pairs(photos)
    if conditions and not listed.names_people:
        raise InputError("--conditions needs to know who is who. Give a folder per person.")
    paths, person, pairs = list(listed.listing.paths()), listed.listing.person, listed.pairs
    tasks: dict[int, Ints] = {n: one_shot.draw_tasks(person, n, ONE_SHOT_TRIALS) for n in ways}
    embeddings = np.full((len(paths), reader.bundle.manifest.embedding_size), np.nan, np.float32)
    for row in track(range(len(paths)), "Reading faces"):
        if face := reader.read_main_face(read_photo(paths[row])[0]):
            embeddings[row] = face.embedding
    distances = one_shot.euclidean(*embeddings[pairs.rows.T])
    return Evaluation(
        photos=len(paths),
        missed=[paths[row] for row in np.flatnonzero(np.isnan(embeddings[:, 0]))],
        pairs=len(pairs),
        fold_accuracies=k_fold_accuracy(distances, pairs.same, listed.folds),
        roc=Roc.of_all_pairs(embeddings, person)
        if listed.names_people
        else Roc.of_pairs(distances, pairs.same),
        thresholds=reader.thresholds,
        one_shot={n: one_shot.solved(embeddings, tasks[n]) / ONE_SHOT_TRIALS for n in ways},
        conditions=by_condition(reader, listed.listing) if conditions else {},
    )


def _drawn_pairs(photos: Path) -> PairList:
    folder = list_folder(photos)
    named = np.flatnonzero(folder.person != NOBODY)
    listing = Listing(photos, [folder.names[r] for r in named], folder.people, folder.person[named])
    rows, random = np.arange(len(listing)), np.random.default_rng(0)
    pairs = neighbour_pairs(rows, listing.person, random, DRAWN_PAIRS)
    return PairList(listing, pairs, DEFAULT_FOLDS, names_people=True)
