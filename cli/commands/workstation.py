"""Train, convert, evaluate and benchmark."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Annotated, Any, cast, get_args

import typer

from facelatch.commands.shared import (
    AsJson,
    BundleOption,
    RuntimeOption,
    open_verifier,
    print_json,
    print_table,
)
from facelatch.models.errors import InputError
from facelatch.models.quiet import silenced_stderr


def train(
    recipe: Annotated[Path, typer.Argument(help="A TOML file, or mynet, siamese or detector.")],
    data: Annotated[Path, typer.Argument(help="A folder of faces, or COCO keypoint labels.")],
    out: Annotated[Path, typer.Option(help="The run's folder. The same command resumes it.")],
    teacher: Annotated[
        list[Path] | None, typer.Option(help="An ONNX embedder or stored embeddings. May repeat.")
    ] = None,
    landmarks: Annotated[
        Path | None, typer.Option(help="For the detector: stored landmarks of aligned crops.")
    ] = None,
) -> None:
    """Train MyNet or the face detector."""
    from facelatch.train.recipe import read_recipe

    chosen = read_recipe(recipe)  # before TensorFlow's slow import
    _start_keras()
    from facelatch.train.trainer import train

    train(chosen, data, out, teacher or [], landmarks)
    print(f"The best weights are in {out}. Next: facelatch convert --help")


def convert(
    faces: Annotated[Path, typer.Option(help="The faces that MyNet was trained on.")],
    out: Annotated[Path, typer.Option(help="A new folder for the bundle.")],
    runs: Annotated[
        list[Path] | None, typer.Argument(help="A missing network comes from the shipped weights.")
    ] = None,
    strangers: Annotated[
        Path | None, typer.Option(help="One photo a person, a folder per group, for thresholds.")
    ] = None,
    scenes: Annotated[
        Path | None, typer.Option(help="Whole photos, to quantise the detector.")
    ] = None,
    formats: Annotated[
        list[str] | None, typer.Option("--format", help="Keep only this format. May repeat.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Quantise training runs into a bundle, and report what shrank."""
    from rich.console import Console

    from facelatch.models.bundle import Format

    if unknown := set(formats or []) - set(get_args(Format)):
        raise InputError(f"{unknown.pop()} is not a format. Use {', '.join(get_args(Format))}.")
    _start_keras()
    from facelatch.convert.converter import convert

    report = convert(runs or [], faces, out, strangers, scenes, cast(list[Format], formats or []))
    if as_json:
        print(report.as_json())
    else:
        Console().print(report.as_table())
        print(f"The bundle is in {out}, with report.json and report.png.")


def evaluate(
    photos: Annotated[
        Path, typer.Argument(help="A folder with a folder per person, or a pair list.")
    ],
    pairs: Annotated[
        Path | None, typer.Option(help="A list in LFW's form. By default the folder's pairs.txt.")
    ] = None,
    roc: Annotated[Path, typer.Option(help="Where to save the ROC plot.")] = Path("roc.png"),
    as_json: AsJson = False,
    bundle: BundleOption = None,
    runtime: RuntimeOption = None,
) -> None:
    """Score a bundle from whole photos. A missed face counts as an error."""
    from facelatch.models.bundle import Bundle
    from facelatch.models.reader import FaceReader
    from facelatch.train.evaluate import evaluate
    from facelatch.train.plots import plot_roc

    if photos.is_file():
        photos, pairs = photos.parent, photos
    elif not pairs and (photos / "pairs.txt").is_file():
        pairs = photos / "pairs.txt"
    reader = FaceReader(Bundle(bundle), cast(Any, runtime or "litert"))
    result = evaluate(reader, photos, pairs)
    figures = {"format": reader.format, **result.summary()}
    if as_json:
        print_json(figures)
    else:
        accuracy = f"{figures['accuracy']:.2%} ± {figures['accuracy_standard_error']:.2%}"
        rows = [
            ("Faces missed", f"{len(result.missed):,} of {result.photos:,}"),
            (f"Accuracy, {figures['folds']} folds of {result.pairs:,} pairs", accuracy),
            *((f"Accepted at {rate}", f"{v:.1%}") for rate, v in figures["accepted_at"].items()),
            *(
                (
                    f"The bundle's threshold for {rate}",
                    f"{v['true']:.1%} true, {v['false']:.1e} false",
                )
                for rate, v in figures["at_bundle_thresholds"].items()
            ),
            ("ROC plot", roc),
        ]
        print_table([reader.format, ""], rows)
    plot_roc(result.roc, f"{photos.resolve().name}, {reader.format}", roc)


def bench(
    peers: Annotated[
        Path | None, typer.Option(help="A folder with YuNet and MobileFaceNet, to time beside us.")
    ] = None,
    frame: Annotated[Path | None, typer.Option(help="A photo to use as the frame.")] = None,
    page: Annotated[bool, typer.Option("--page", help="Time the web page under load.")] = False,
    rounds: Annotated[int, typer.Option(min=1, max=100_000)] = 300,
    as_json: AsJson = False,
    bundle: BundleOption = None,
    runtime: RuntimeOption = None,
) -> None:
    """Time a whole 640×480 frame with one face, on one thread, stage by stage."""
    from facelatch.device.bench import benchmark
    from facelatch.device.web.bench import benchmark_page

    with tempfile.TemporaryDirectory() as home:
        verifier = open_verifier(bundle, runtime, Path(home))
        figures: dict[str, Any] = (
            benchmark_page(verifier) if page else benchmark(verifier, frame, peers, rounds)
        )
    if as_json:
        print_json(figures)
        return
    if page:
        print_table(["", "ms"], [(what, f"{ms:.2f}") for what, ms in figures.items()])
        return
    sides = [figures[side] for side in ("facelatch", "peer") if side in figures]
    rows = [
        [stage, *(f"{side['ms'][stage]:.2f}" if stage in side["ms"] else "" for side in sides)]
        for stage in sides[0]["ms"]
    ]
    print_table(["Median ms", *(side["name"] for side in sides)], rows)
    if "speedup" in figures:
        print(f"facelatch is {figures['speedup']:.2f}× as fast.")


def _start_keras() -> None:
    """TensorFlow logs errors as it looks for a GPU that is not there."""
    with silenced_stderr():
        from facelatch.train.loop import device_name

        device_name()
