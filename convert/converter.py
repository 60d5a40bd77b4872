"""Turn training runs into a bundle."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np

from facelatch.convert.check import checked_drift, latency_ms
from facelatch.convert.examination import Examination
from facelatch.convert.export import export
from facelatch.convert.report import FileReport, Report
from facelatch.convert.samples import detector_samples, keras_network, spread
from facelatch.convert.whiten import whiten
from facelatch.models import bundle
from facelatch.models.arrays import Floats, Pixels
from facelatch.models.bundle import NETWORKS, Format, Manifest, Variant, open_network, sha256
from facelatch.models.errors import InputError
from facelatch.models.nr import mynet_input
from facelatch.models.thresholds import Thresholds
from facelatch.train.augment import doorway
from facelatch.train.faces import FaceFolder, list_pictures
from facelatch.train.loop import predict
from facelatch.train.progress import console
from facelatch.train.recipe import MyNetRecipe
from facelatch.train.runs import recipe_of, trained_networks

SHIPPED_RUNS = [bundle.SHIPPED.parent / "weights" / name for name in ("detector", "mynet")]
MYNET_SAMPLES = 400
WHITENING_FACES = 8000


def convert(
    runs: Sequence[Path],
    faces: Path,
    out: Path,
    strangers: Path | None = None,
    scenes: Path | None = None,
    formats: Sequence[Format] = (),
) -> Report:
    """A network that no run holds comes from the shipped weights. A failure writes nothing."""
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} exists. Choose a new folder, or remove that one.")
    models, recipe = _gather(runs)
    folder = FaceFolder(faces)
    held_back = folder.held_back(recipe.validation_share, recipe.family_pattern)
    exam = Examination(
        folder,
        np.flatnonzero(folder.usable & held_back),
        FaceFolder(strangers) if strangers else None,
    )
    training = np.flatnonzero(folder.usable & ~held_back).tolist()
    raw = _raw_embeddings(models["mynet"], folder, exam.rows.tolist())
    whiten(
        models["mynet"],
        _raw_embeddings(models["mynet"], folder, spread(training, WHITENING_FACES)),
        lambda mean, matrix: exam.roc((raw - mean) @ matrix).accept_rate(1e-3),
    )
    rows = spread(training, MYNET_SAMPLES)
    photos = list_pictures(scenes) if scenes else [folder.paths[row] for row in rows]
    samples = {**detector_samples(models, photos), "mynet": _mynet_samples(folder, rows)}

    files: dict[tuple[str, Format], bytes] = {}
    reports: list[FileReport] = []
    thresholds: dict[Format, Thresholds] = {}
    for name in NETWORKS:
        console.print(f"Converting {name}")
        # Half of the samples set the int8 ranges, and the other half check the result.
        ranging, checking = samples[name][::2], samples[name][1::2]
        expected = list(map(keras_network(models[name]), checking))
        for file_format, content in export(models[name], ranging).items():
            if formats and file_format not in formats:
                continue
            network = open_network(content, file_format, 1)
            files[name, file_format] = content
            report = FileReport(
                name,
                file_format,
                len(content),
                1 - len(content) / (4 * models[name].count_params()),
                drift=checked_drift(name, file_format, network, checking, expected),
                latency_ms=latency_ms(network, checking[0]),
            )
            if name == "mynet":
                embeddings = exam.embeddings(network)
                thresholds[file_format] = exam.thresholds(network, embeddings)
                report = replace(report, accuracy=exam.roc(embeddings).balanced_accuracy)
            reports.append(report)

    in_keras = exam.roc(_raw_embeddings(models["mynet"], folder, exam.rows.tolist()))
    result = Report(reports, in_keras.balanced_accuracy, len(exam.rows))
    variants = {
        file_format: Variant(
            **{name: sha256(files[name, file_format]) for name in NETWORKS}, thresholds=measured
        )
        for file_format, measured in thresholds.items()
    }
    manifest = Manifest(
        format_version=1, embedding_size=recipe.network.embedding, variants=variants
    )
    _write(out, manifest, files, result)
    return result


def _gather(runs: Sequence[Path]) -> tuple[dict[str, keras.Model], MyNetRecipe]:
    chosen: dict[str, Path] = {recipe_of(run).task: run for run in runs}
    if len(chosen) < len(runs):
        raise InputError("Two runs hold the same network. Give one MyNet and one detector at most.")
    detector, mynet = (chosen.get(run.name, run) for run in SHIPPED_RUNS)
    recipe = recipe_of(mynet)
    assert isinstance(recipe, MyNetRecipe)
    return trained_networks(detector) | trained_networks(mynet), recipe


def _raw_embeddings(mynet: keras.Model, folder: FaceFolder, rows: list[int]) -> Floats:
    return predict(mynet, np.stack([mynet_input(folder.grey_crops[row]) for row in rows]))


def _mynet_samples(folder: FaceFolder, rows: list[int]) -> list[Pixels]:
    """A third get a doorway's light and noise, so that the int8 ranges cover those too."""
    random = np.random.default_rng(0)
    crops = (np.array(folder.grey_crops[row]) for row in rows)
    return [mynet_input(doorway(random, c) if i % 3 == 0 else c) for i, c in enumerate(crops)]


def _write(
    out: Path, manifest: Manifest, files: dict[tuple[str, Format], bytes], report: Report
) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".convert") as scratch:
        draft = Path(scratch, "bundle")
        draft.mkdir()
        for (name, file_format), content in files.items():
            (draft / f"{name}.{file_format}").write_bytes(content)
        (draft / bundle.MANIFEST).write_text(manifest.model_dump_json() + "\n")
        (draft / "report.json").write_text(report.as_json() + "\n")
        report.plot(draft / "report.png")
        draft.replace(out)
