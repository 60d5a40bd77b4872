"""Front ends and light networks on face pairs, after Jia, Zeng, Zhou and Ma (2020)."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from facelatch.train.listing import NOBODY, list_folder
from facelatch.train.metrics import Roc, k_fold_right
from facelatch.train.plots import plot_roc
from facelatch.train.sampling import Split, faces_for, random_pairs
from facelatch.train.studies.plan import Plan
from facelatch.train.studies.report import Report, Share, Table

TRAINING_PAIRS, VALIDATION_PAIRS, TEST_PAIRS = 12_000, 600, 3000
TEST_SHARE, VALIDATION_SHARE = 0.2, 0.06  # of the people
FOLDS = 5


def run(plan: Plan, data: Path, report: Report) -> None:
    listing = list_folder(data)
    table: Table = []
    rocs: dict[str, Roc] = {}
    first_right = None
    for row, recipes in plan.rows.items():
        faces, pattern = faces_for(listing, recipes[0]), recipes[0].family_pattern
        tested = listing.held_back(TEST_SHARE, pattern)
        held = listing.held_back(TEST_SHARE + VALIDATION_SHARE, pattern)
        named, random = faces.usable & (listing.person != NOBODY), np.random.default_rng(0)
        parts = (~held, TRAINING_PAIRS), (held & ~tested, VALIDATION_PAIRS), (tested, TEST_PAIRS)
        training, validation, test = (
            random_pairs(np.flatnonzero(named & part), listing.person, random, count)
            for part, count in parts
        )
        split = Split.of_pairs(training, validation)
        distances = [report.train(row, r, faces, split).pair_distances(test) for r in recipes]
        right = np.array([np.concatenate(k_fold_right(d, test.same, FOLDS)) for d in distances])
        first_right = right.mean(0) if first_right is None else first_right
        # The rows share their test pairs, so a difference is taken pair by pair.
        gain = Share.mean_of((right.mean(0) - first_right).tolist()) if table else ""
        accuracy = Share.over_seeds(right.sum(1).tolist(), len(test))
        table.append({"": row, "Accuracy": accuracy, "Against the first row": gain})
        rocs[row] = Roc.of_pairs(distances[0], test.same)
    report.tables["Accuracy on unseen people, %"] = table
    plot_roc(rocs, f"{TEST_PAIRS:,} pairs of unseen people", report.out / "roc.png")
