"""Carry out a recipe."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np

from facelatch.models.errors import InputError
from facelatch.train.cache import fingerprint
from facelatch.train.devices import training_scope
from facelatch.train.embedder_task import EmbedderTask
from facelatch.train.faces import Faces
from facelatch.train.finder_task import FinderTask
from facelatch.train.listing import list_folder
from facelatch.train.loop import fit
from facelatch.train.recipe import DetectorRecipe, EmbedderRecipe, Recipe
from facelatch.train.refiner_task import Marked, RefinerTask, Views
from facelatch.train.runs import check_run, open_run, recipe_of
from facelatch.train.sampling import Split, split_data
from facelatch.train.scenes import labels_file, read_scenes
from facelatch.train.stored import stored_for


def train(
    recipe: Recipe,
    data: Path,
    run: Path,
    teachers: Sequence[Path] = (),
    landmarks: Path | None = None,
    start: Path | None = None,
) -> None:
    """Train into the folder `run`. The same call resumes a run that was stopped."""
    check_run(run, recipe)  # before the faces and the teachers, which may take an hour
    if isinstance(recipe, EmbedderRecipe):
        if landmarks:
            raise InputError("--landmarks is for a detector recipe. Leave it out.")
        if start:
            _check_start(recipe, start)
        faces, split = split_data(data, recipe)
        train_embedder(recipe, faces, split, run, teachers, start)
    else:
        if teachers or start:
            raise InputError("--teacher and --start-from are not for the detector. Leave them out.")
        keras.utils.set_random_seed(recipe.seed)
        with training_scope():
            _train_detector(recipe, data, run, _marked_crops(landmarks) if landmarks else [])


def train_embedder(
    recipe: EmbedderRecipe,
    faces: Faces,
    split: Split,
    run: Path,
    teachers: Sequence[Path] = (),
    start: Path | None = None,
) -> EmbedderTask:
    keras.utils.set_random_seed(recipe.seed)
    with training_scope(recipe.precision):
        task = EmbedderTask(recipe, faces, split, teachers, start)
        open_run(run, recipe)
        fit(task, recipe.schedule, run, recipe.seed)
    return task


def _check_start(recipe: EmbedderRecipe, start: Path) -> None:
    before = recipe_of(start).model_dump()
    for section, values in recipe.model_dump(include={"network", "view"}).items():
        if before.get(section) != values:
            raise InputError(f"{start} has another [{section}]. Copy that from its recipe.json.")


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
    faces = Faces(list_folder(path.parent))
    landmarks, crops = stored_for(faces, path, "landmarks"), np.asarray(faces.grey_crops)
    return [(crops[row], landmarks[row]) for row in np.flatnonzero(faces.usable)]
