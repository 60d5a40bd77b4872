"""Carry out a recipe."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np

from facelatch.models.errors import InputError
from facelatch.train.cache import fingerprint
from facelatch.train.faces import FaceFolder
from facelatch.train.finder_task import FinderTask
from facelatch.train.loop import fit
from facelatch.train.mynet_task import MyNetTask
from facelatch.train.recipe import DetectorRecipe, MyNetRecipe, Recipe
from facelatch.train.refiner_task import Marked, RefinerTask, Views
from facelatch.train.runs import open_run
from facelatch.train.scenes import labels_file, read_scenes
from facelatch.train.stored import stored_for


def train(
    recipe: Recipe,
    data: Path,
    run: Path,
    teachers: Sequence[Path] = (),
    landmarks: Path | None = None,
) -> None:
    """Train into the folder `run`. The same call resumes a run that was stopped."""
    keras.utils.set_random_seed(recipe.seed)
    if isinstance(recipe, MyNetRecipe):
        if landmarks:
            raise InputError("--landmarks is for a detector recipe. Leave it out.")
        task = MyNetTask(recipe, FaceFolder(data), teachers)
        open_run(run, recipe)
        fit(task, recipe.schedule, run, recipe.seed)
    else:
        if teachers:
            raise InputError("--teacher is for a MyNet recipe. Leave it out.")
        _train_detector(recipe, data, run, _marked_crops(landmarks) if landmarks else [])


def _train_detector(recipe: DetectorRecipe, data: Path, run: Path, crops: list[Marked]) -> None:
    scenes = read_scenes(data)
    scenes = [scenes[i] for i in np.random.default_rng(recipe.seed).permutation(len(scenes))]
    count = max(1, round(recipe.validation_share * len(scenes)))
    training, held_back = scenes[count:], scenes[:count]
    key = fingerprint([labels_file(data).read_bytes()])
    open_run(run, recipe)

    finder = FinderTask(training, held_back, key)
    fit(finder, recipe.finder, run, recipe.seed)
    views = Views(training, crops, finder.network), Views(held_back, [], finder.network)
    fit(RefinerTask(*views, f"{key} {len(crops)}"), recipe.refiner, run, recipe.seed)


def _marked_crops(path: Path) -> list[Marked]:
    faces = FaceFolder(path.parent)
    landmarks, crops = stored_for(faces, path, "landmarks"), np.asarray(faces.grey_crops)
    return [(crops[row], landmarks[row]) for row in np.flatnonzero(faces.usable)]
