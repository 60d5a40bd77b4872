"""Turn training runs into a bundle."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np

from facelatch.convert.calibrate import fit_thresholds, stranger_distances
from facelatch.convert.check import checked_drift, latency_ms
from facelatch.convert.export import export
from facelatch.convert.report import FileReport, Report
from facelatch.convert.samples import detector_samples, keras_network, spread
from facelatch.models import bundle
from facelatch.models.arrays import Floats, Ints, Pixels
from facelatch.models.bundle import NETWORKS, Format, Manifest, Variant, open_network, sha256
from facelatch.models.errors import InputError
from facelatch.models.nr import mynet_input
from facelatch.models.reader import unit
from facelatch.models.runtime import Network
from facelatch.models.thresholds import Thresholds
from facelatch.train.augment import doorway
from facelatch.train.faces import FaceFolder, list_pictures, photos_by_person
from facelatch.train.metrics import Roc
from facelatch.train.progress import console
from facelatch.train.recipe import MyNetRecipe
from facelatch.train.runs import recipe_of, trained_networks

SHIPPED_RUNS = [bundle.SHIPPED.parent / "weights" / name for name in ("detector", "mynet")]
MYNET_SAMPLES = 400
MAX_MEASURED_FACES = 5000


class Examination:
    """Faces that MyNet never learnt from, which give its accuracy and its thresholds."""

    def __init__(self, faces: FaceFolder, held_back: Ints, strangers: FaceFolder | None) -> None:
        if len(photos_by_person(held_back, faces.person)) < 2:
            raise InputError(
                f"{faces.root} has too few people. Give the folder that was trained on."
            )
        self.faces, self.rows, self.strangers = faces, held_back[:MAX_MEASURED_FACES], strangers

    def accuracy(self, embeddings: Floats) -> float:
        return Roc.of_all_pairs(embeddings, self.faces.person[self.rows]).balanced_accuracy

    def embeddings(self, mynet: Network) -> Floats:
        return _embed(mynet, self.faces, self.rows)

    def thresholds(self, mynet: Network, embeddings: Floats) -> Thresholds:
        if not self.strangers:
            return fit_thresholds([stranger_distances(embeddings, self.faces.person[self.rows])])
        group, groups = self.strangers.person, []  # here a folder is a group, and a photo a person
        for number in np.unique(group):
            rows = np.flatnonzero(self.strangers.usable & (group == number))[:MAX_MEASURED_FACES]
            groups.append(stranger_distances(_embed(mynet, self.strangers, rows), rows))
        return fit_thresholds(groups)


def _embed(mynet: Network, faces: FaceFolder, rows: Ints) -> Floats:
    return unit(np.array([mynet(mynet_input(faces.grey_crops[row])) for row in rows]))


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
    rows = spread(np.flatnonzero(folder.usable & ~held_back).tolist(), MYNET_SAMPLES)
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
                report = replace(report, accuracy=exam.accuracy(embeddings))
            reports.append(report)

    keras_accuracy = exam.accuracy(exam.embeddings(keras_network(models["mynet"])))
    result = Report(reports, keras_accuracy, len(exam.rows))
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
