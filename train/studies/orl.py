"""The tutorial's ORL protocol, which tests on people it trained on, and one that does not."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from natsort import index_natsorted

from facelatch.models.arrays import Ints
from facelatch.train.embedder_task import EmbedderTask
from facelatch.train.faces import Faces
from facelatch.train.listing import NOBODY, Pairs, list_folder
from facelatch.train.metrics import best_threshold
from facelatch.train.plots import plot_bars
from facelatch.train.sampling import Split, faces_for, neighbour_pairs
from facelatch.train.studies.plan import Plan
from facelatch.train.studies.report import Report, Share, Table

PUBLISHED_THRESHOLD = 0.3
HELD_SHARE, UNSEEN_SHARE = 0.2, 0.25
MAX_PAIRS = 100_000
TEST, UNSEEN = "Test pairs", "Unseen people"


def run(plan: Plan, data: Path, report: Report) -> None:
    listing = list_folder(data)
    table: Table = []
    bars: dict[str, dict[str, tuple[float, float, float]]] = {}
    for row, recipes in plan.rows.items():
        faces = faces_for(listing, recipes[0])
        counts: dict[tuple[str, str], list[int]] = {}
        trials: dict[str, int] = {}
        for recipe in recipes:
            for column, (learnt, test) in _protocols(faces, recipe.seed).items():
                training, validation = _cut(learnt)
                split = Split.of_pairs(training, validation)
                task = report.train(row, recipe, faces, split, column.split()[0].lower())
                thresholds = {"from validation": _threshold(task, validation)}
                if recipe.network.kind == "tutorial":
                    thresholds[str(PUBLISHED_THRESHOLD)] = PUBLISHED_THRESHOLD
                scored = (
                    {"Training pairs": training, TEST: test} if column == TEST else {UNSEEN: test}
                )
                for name, pairs in scored.items():
                    distances, trials[name] = task.pair_distances(pairs), len(pairs)
                    for label, threshold in thresholds.items():
                        right = (distances < threshold) == pairs.same
                        counts.setdefault((label, name), []).append(int(right.sum()))
        for label in thresholds:
            shares = {name: Share.over_seeds(counts[label, name], trials[name]) for name in trials}
            table.append({"": row, "Threshold": label, "Seeds": len(recipes), **shares})
            bars[f"{row},\nthreshold {label}"] = {
                n: (s.value, s.low, s.high) for n, s in shares.items()
            }
    report.tables["Accuracy, %"] = table
    plot_bars(bars, "Accuracy, with 95% intervals", report.out / "accuracy.png")


def _protocols(faces: Faces, seed: int) -> dict[str, tuple[Pairs, Pairs]]:
    """For each, the pairs to learn from and the pairs to test on."""
    random, person = np.random.default_rng(seed), faces.person
    rows = np.array(index_natsorted(faces.listing.names))
    rows = rows[faces.usable[rows] & (person[rows] != NOBODY)]

    def shuffled_pairs(among: Ints) -> Pairs:
        pairs = neighbour_pairs(among, person, random, MAX_PAIRS)
        return pairs[random.permutation(len(pairs))]

    people = random.permutation(len(faces.listing.people))
    unseen = np.isin(person[rows], people[: round(UNSEEN_SHARE * len(people))])
    return {
        TEST: _cut(shuffled_pairs(rows)),
        UNSEEN: (shuffled_pairs(rows[~unseen]), shuffled_pairs(rows[unseen])),
    }


def _cut(pairs: Pairs) -> tuple[Pairs, Pairs]:
    held = max(1, round(HELD_SHARE * len(pairs)))
    return pairs[held:], pairs[:held]


def _threshold(task: EmbedderTask, pairs: Pairs) -> float:
    return best_threshold(task.pair_distances(pairs), pairs.same)
