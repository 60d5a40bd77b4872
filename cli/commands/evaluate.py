"""Score a bundle."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from facelatch.commands.shared import (
    AsJson,
    BundleOption,
    RepeatsOption,
    RuntimeOption,
    open_strangers,
    print_json,
    print_table,
)
from facelatch.models.errors import InputError

Figures = dict[str, Any]


def evaluate(
    photos: Annotated[
        Path | None, typer.Argument(help="A folder with a folder per person, or a pair list.")
    ] = None,
    pairs: Annotated[
        Path | None,
        typer.Option(help="A list as CSV or in LFW's form. By default the folder's pairs.txt."),
    ] = None,
    ways: Annotated[
        list[int] | None, typer.Option(min=1, help="Add N-way one-shot tasks. May repeat.")
    ] = None,
    conditions: Annotated[
        bool, typer.Option("--conditions", help="Add darkness, blur, distance and the like.")
    ] = False,
    strangers: Annotated[
        Path | None, typer.Option(help="One photo a person, a folder per group, for false accepts.")
    ] = None,
    repeats_by: RepeatsOption = None,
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

    if not photos and (pairs or ways or conditions or not strangers):
        raise InputError("There are no photos to score. Give a folder with a folder per person.")
    opened = Bundle(bundle)
    # By name, so that an x86 workstation scores the very files that a board runs.
    reader = FaceReader(opened, opened.choose(cast(Any, runtime or "auto")))
    figures: Figures = {"format": reader.format}
    if crowd := open_strangers(strangers, repeats_by):
        figures["false_accepts"] = list(map(asdict, crowd.tried_on(reader)))
    if photos:
        photos, pairs = _folder_and_list(photos, pairs)
        result = evaluate(reader, photos, pairs, tuple(ways or ()), conditions)
        figures |= result.summary()
    if as_json:
        print_json(figures)
    else:
        if photos:
            _print_accuracy(figures, roc)
        if strangers:
            _print_false_accepts(figures["false_accepts"])
    if photos:
        plot_roc({reader.format: result.roc}, photos.resolve().name, roc)


def _folder_and_list(photos: Path, pairs: Path | None) -> tuple[Path, Path | None]:
    if photos.is_file():
        return photos.parent, photos
    beside = photos / "pairs.txt"
    return photos, pairs or (beside if beside.is_file() else None)


def _print_accuracy(figures: Figures, roc: Path) -> None:
    accuracy = f"{figures['accuracy']:.2%} ± {figures['accuracy_standard_error']:.2%}"
    rows = [
        ("Faces missed", f"{len(figures['missed']):,} of {figures['photos']:,}"),
        (f"Accuracy, {figures['folds']} folds of {figures['pairs']:,} pairs", accuracy),
        *((f"Accepted at {rate}", f"{v:.1%}") for rate, v in figures["accepted_at"].items()),
        *(
            (f"The bundle's threshold for {rate}", f"{v['true']:.1%} true, {v['false']:.1e} false")
            for rate, v in figures["at_bundle_thresholds"].items()
        ),
        *((f"{n}-way one-shot", f"{share:.1%}") for n, share in figures["one_shot"].items()),
        *(
            (name.capitalize(), f"{v['found']:.1%} found, {v['accepted']:.1%} accepted at 1e-03")
            for name, v in figures["conditions"].items()
        ),
        ("ROC plot", roc),
    ]
    print_table([figures["format"], ""], rows)


def _print_false_accepts(results: list[Figures]) -> None:
    print_table(
        ["Group", "Enrolled", "Close pairs", "Strangers accepted", "At most, 95% sure"],
        (
            (
                *(r["group"], r["enrolled"], f"{r['close_pairs']:,} of {r['pairs']:,}"),
                *(f"{r['rate']:.2%}", f"{r['upper_bound']:.2%}"),
            )
            for r in results
        ),
    )
