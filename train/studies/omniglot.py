"""One-shot learning of characters, after Koch, Zemel and Salakhutdinov (2015)."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np

from facelatch.models.arrays import Floats, Ints
from facelatch.models.documents import read_text
from facelatch.models.errors import InputError
from facelatch.train import one_shot
from facelatch.train.faces import Faces
from facelatch.train.listing import Listing, list_folder
from facelatch.train.plots import plot_ways
from facelatch.train.sampling import Split, faces_for
from facelatch.train.studies.plan import Plan
from facelatch.train.studies.report import Report, Share, Table

WAYS = (*range(1, 20, 2), 20)
TRIALS = 1000
PICTURES_EACH = {"training": 2, "unseen": 3}
PIXELS_SIDE = 105
Embed = Callable[[Ints, Faces], Floats]


def run(plan: Plan, data: Path, report: Report) -> None:
    background, evaluation = (
        list_folder(data / f"images_{n}") for n in ("background", "evaluation")
    )
    runs, run_tasks = _standard_runs(data / "all_runs")
    table: Table = []
    lines: dict[str, dict[float, float]] = {}

    def score(
        row: str, faces: list[Faces], training: Ints, embed: Embed, distance: one_shot.Distance
    ) -> None:
        table.append({"": row})
        pools = {"training": training, "unseen": np.flatnonzero(faces[1].usable)}
        for (name, rows), pictures in zip(pools.items(), faces, strict=False):
            rows = one_shot.a_few_each(rows, pictures.person, PICTURES_EACH[name])
            embeddings, person = embed(rows, pictures), pictures.person[rows]
            tasks = {n: one_shot.draw_tasks(person, n, TRIALS) for n in WAYS}
            solved = {n: one_shot.solved(embeddings, tasks[n], distance) for n in WAYS}
            lines[f"{row}, {name}"] = {n: count / TRIALS for n, count in solved.items()}
            table[-1][f"{name.title()} alphabets"] = Share.counted(solved[20], TRIALS)
        if len(runs):
            count = one_shot.solved(embed(np.arange(len(runs)), faces[2]), run_tasks, distance)
            table[-1]["Standard runs"] = Share.counted(count, len(run_tasks))

    for row, recipes in plan.rows.items():
        for recipe in recipes:
            faces = [faces_for(listing, recipe) for listing in (background, evaluation, runs)]
            split = Split.by_person(faces[0], recipe)
            task = report.train(row, recipe, faces[0], split)
            name = f"{row}, seed {recipe.seed}" if len(recipes) > 1 else row
            score(name, faces, split.training, task.embed, task.distance)
    faces = [Faces(listing, PIXELS_SIDE) for listing in (background, evaluation, runs)]
    score("Nearest pixels", faces, split.training, _pixels, one_shot.euclidean)
    lines["Chance"] = {n: 1 / n for n in WAYS}
    report.tables["20-way one-shot accuracy, %"] = table
    plot_ways(lines, report.out / "ways.png")


def _pixels(rows: Ints, faces: Faces) -> Floats:
    return faces.grey_crops[rows].reshape(len(rows), -1).astype(np.float32)


def _standard_runs(folder: Path) -> tuple[Listing, Ints]:
    """Lake's tasks, whose 20 characters share an alphabet and so are harder to tell apart."""
    rows: dict[str, int] = {}
    tasks = []
    for path in sorted(folder.glob("*/class_labels.txt")):
        names = [rows.setdefault(name, len(rows)) for name in read_text(path).split()]
        if len(names) != 2 * WAYS[-1]:
            raise InputError(f"{path} does not list {WAYS[-1]} pairs. Unpack Omniglot again.")
        for probe, own in zip(names[::2], names[1::2], strict=True):
            tasks.append([probe, own, *(other for other in names[1::2] if other != own)])
    return Listing.of(folder, list(rows)), np.array(tasks)
