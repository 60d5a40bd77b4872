"""A run folder: the recipe, and each network's best weights, checkpoint and history."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np

from facelatch.models.bundle import SHIPPED
from facelatch.models.errors import InputError
from facelatch.models.files import replacing
from facelatch.train import networks
from facelatch.train.recipe import EmbedderRecipe, Recipe, read_recipe

SHIPPED_RUNS = {
    "detector": SHIPPED.parent / "weights" / "detector",
    "embedder": SHIPPED.parent / "weights" / "mynet",
}
RECIPE_FILE = "recipe.json"
_MAY_CHANGE = {
    stage: {"steps", "check_every", "then"} for stage in ("schedule", "finder", "refiner")
}


def check_run(run: Path, recipe: Recipe) -> None:
    """It must be new, or have this recipe. Only its length may change."""
    path = run / RECIPE_FILE
    started = read_recipe(path) if path.exists() else recipe
    if started.model_dump(exclude=_MAY_CHANGE) != recipe.model_dump(exclude=_MAY_CHANGE):
        raise InputError(f"{run} was started with another recipe. Choose a new folder.")


def open_run(run: Path, recipe: Recipe) -> None:
    check_run(run, recipe)
    run.mkdir(parents=True, exist_ok=True)
    with replacing(run / RECIPE_FILE) as draft:
        draft.write_text(recipe.model_dump_json(indent=2) + "\n")


def save_variables(path: Path, variables: Sequence[Any], **notes: Any) -> None:
    with replacing(path) as draft:
        np.savez(draft, *map(keras.ops.convert_to_numpy, variables), **notes)


def load_variables(path: Path, variables: Sequence[Any]) -> dict[str, Any]:
    """Fills `variables`, and returns the notes that were saved beside them."""
    try:
        with np.load(path) as stored:
            for index, variable in enumerate(variables):
                variable.assign(stored[f"arr_{index}"].astype(variable.dtype))
            return {name: stored[name].item() for name in stored if not name.startswith("arr_")}
    except Exception as error:  # zip, numpy and Keras each have their own
        raise InputError(f"{path} cannot be loaded ({error}). Train that run again.") from error


def best_weights(run: Path, network: keras.Model) -> Path:
    return run / f"{network.name}.npz"


def recipe_of(run: Path) -> Recipe:
    if not (run / RECIPE_FILE).is_file():
        raise InputError(
            f"{run} is not a training run. Give the --out folder of `facelatch train`."
        )
    return read_recipe(run / RECIPE_FILE)


def trained_networks(run: Path) -> dict[str, keras.Model]:
    recipe = recipe_of(run)
    if isinstance(recipe, EmbedderRecipe):
        built = [networks.embedder(recipe.network, recipe.view)]
    else:
        built = [networks.finder(), networks.refiner()]
    for network in built:
        load_variables(best_weights(run, network), network.weights)
    return {network.name: network for network in built}
