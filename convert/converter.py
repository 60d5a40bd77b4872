"""Turn training runs, or someone else's embedder, into a bundle."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import keras
import numpy as np

from facelatch.convert.check import checked_drift, latency_ms
from facelatch.convert.examination import Examination
from facelatch.convert.export import export
from facelatch.convert.foreign import Foreign, read_foreign
from facelatch.convert.report import FileReport, Report
from facelatch.convert.samples import detector_samples, embedder_samples, keras_network, spread
from facelatch.convert.whiten import whiten
from facelatch.models.arrays import Pixels
from facelatch.models.bundle import (
    FLOAT_FINDER,
    MANIFEST,
    NETWORKS,
    Format,
    Manifest,
    Variant,
    open_network,
    sha256,
)
from facelatch.models.errors import InputError
from facelatch.models.runtime import OWN_FEED
from facelatch.train.listing import NOBODY, list_folder
from facelatch.train.loop import embed
from facelatch.train.progress import console
from facelatch.train.recipe import EmbedderRecipe
from facelatch.train.runs import SHIPPED_RUNS, recipe_of, trained_networks
from facelatch.train.sampling import split_data
from facelatch.train.strangers import Strangers

EMBEDDER_SAMPLES = 400
WHITENING_FACES = 8000
Files = dict[tuple[str, Format], tuple[bytes, FileReport]]


def convert(
    sources: Sequence[Path],
    faces: Path,
    out: Path,
    strangers: Strangers | None = None,
    scenes: Path | None = None,
    formats: Sequence[Format] = (),
    pixel_range: tuple[float, float] = (-1, 1),
) -> Report:
    """A network that no source holds comes from the shipped weights. A failure writes nothing."""
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} exists. Choose a new folder, or remove that one.")
    detector, embedder = _choose(sources)
    foreign = read_foreign(embedder, pixel_range) if embedder.is_file() else None
    if foreign and set(formats) - {foreign.format}:
        raise InputError(f"{embedder} is wrapped as it is, as {foreign.format}. Drop --format.")
    formats = [foreign.format] if foreign else formats or get_args(Format)
    recipe = _recipe_for(SHIPPED_RUNS["embedder"] if foreign else embedder)
    view, feed = (foreign.view, foreign.feed) if foreign else (recipe.view, OWN_FEED)
    folder, split = split_data(faces, recipe)
    named = np.flatnonzero(folder.usable & (folder.person != NOBODY))
    exam = Examination(folder, named if foreign else split.validation, strangers)

    models, rows = trained_networks(detector), spread(split.training.tolist(), EMBEDDER_SAMPLES)
    photos = list_folder(scenes).paths() if scenes else folder.listing.paths(rows)
    for_x86 = [FLOAT_FINDER] if "int8.tflite" in formats else []
    files: Files = {}
    for name, samples in detector_samples(models, list(photos)).items():
        more = for_x86 if name == "finder" else []
        files |= _exported(models[name], samples, [*formats, *more])
    keras_accuracy = None
    if foreign:
        files |= _wrapped(foreign)
    else:
        (model,) = trained_networks(embedder).values()
        raw = embed(model, view, folder, exam.rows)
        whiten(
            model,
            embed(model, view, folder, np.array(spread(split.training.tolist(), WHITENING_FACES))),
            lambda mean, matrix: exam.roc((raw - mean) @ matrix).accept_rate(1e-3),
        )
        keras_accuracy = exam.accuracy(embed(model, view, folder, exam.rows))
        files |= _exported(model, embedder_samples(folder, rows, view), formats)

    variants, false_accepts = {}, {}
    for file_format in formats:
        content, report = files["mynet", file_format]
        network = open_network(content, file_format, 1, feed)
        accuracy, thresholds, false_accepts[file_format] = exam.take(network, view)
        files["mynet", file_format] = content, replace(report, accuracy=accuracy)
        hashes = {name: sha256(files[name, file_format][0]) for name in NETWORKS}
        variants[file_format] = Variant(**hashes, thresholds=thresholds)
    manifest = Manifest(
        format_version=1,
        **view.model_dump(),
        feed=feed,
        embedding_size=network(np.zeros(view.shape, np.uint8)).size,
        variants=variants,
        float_finder=sha256(files["finder", FLOAT_FINDER][0]) if for_x86 else None,
    )
    reports = [report for _, report in files.values()]
    result = Report(reports, keras_accuracy, len(exam.rows), false_accepts)
    _write(out, manifest, files, result)
    return result


def _choose(sources: Sequence[Path]) -> tuple[Path, Path]:
    chosen = {"embedder" if path.is_file() else recipe_of(path).task: path for path in sources}
    if len(chosen) < len(sources):
        raise InputError("Two of those hold the same network. Give one embedder and one detector.")
    paths = SHIPPED_RUNS | chosen
    return paths["detector"], paths["embedder"]


def _recipe_for(run: Path) -> EmbedderRecipe:
    recipe = recipe_of(run)
    assert isinstance(recipe, EmbedderRecipe)
    if not recipe.align or recipe.network.is_classic or not recipe.network.standardised:
        raise InputError(
            f"{run} is for studies, and not for a door. "
            "Train a standardised embedding on aligned faces, as the built-in recipes do."
        )
    return recipe


def _exported(model: keras.Model, samples: list[Pixels], formats: Sequence[Format]) -> Files:
    console.print(f"Converting {model.name}")
    # Half of the samples set the int8 ranges, and the other half check the result.
    ranging, checking = samples[::2], samples[1::2]
    expected = list(map(keras_network(model), checking))
    files: Files = {}
    for file_format, content in export(model, ranging, formats).items():
        network = open_network(content, file_format, 1)
        report = FileReport(
            model.name,
            file_format,
            len(content),
            latency_ms(network, checking[0]),
            reduction=1 - len(content) / (4 * model.count_params()),
            drift=checked_drift(model.name, file_format, network, checking, expected),
        )
        files[model.name, file_format] = content, report
    return files


def _wrapped(foreign: Foreign) -> Files:
    network = open_network(foreign.content, foreign.format, 1, foreign.feed)
    latency = latency_ms(network, np.zeros(foreign.view.shape, np.uint8))
    report = FileReport("mynet", foreign.format, len(foreign.content), latency)
    return {("mynet", foreign.format): (foreign.content, report)}


def _write(out: Path, manifest: Manifest, files: Files, report: Report) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".convert") as scratch:
        draft = Path(scratch, "bundle")
        draft.mkdir()
        for (name, file_format), (content, _) in files.items():
            (draft / f"{name}.{file_format}").write_bytes(content)
        (draft / MANIFEST).write_text(manifest.model_dump_json() + "\n")
        (draft / "report.json").write_text(report.as_json() + "\n")
        report.plot(draft / "report.png")
        draft.replace(out)
