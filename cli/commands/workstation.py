"""Train, study and convert."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, cast, get_args

import typer

from facelatch.commands.shared import AsJson, RepeatsOption, open_strangers, print_table
from facelatch.models.errors import InputError
from facelatch.models.quiet import silenced_stderr


def train(
    recipe: Annotated[
        Path, typer.Argument(help="A TOML file, or finetune, siamese, mynet or detector.")
    ],
    data: Annotated[Path, typer.Argument(help="A folder of faces, a pair list, or COCO labels.")],
    out: Annotated[Path, typer.Option(help="The run's folder. The same command resumes it.")],
    teacher: Annotated[
        list[Path] | None, typer.Option(help="An ONNX embedder or stored embeddings. May repeat.")
    ] = None,
    landmarks: Annotated[
        Path | None, typer.Option(help="For the detector: stored landmarks of aligned crops.")
    ] = None,
    start_from: Annotated[
        Path | None, typer.Option(help="A run to take the first weights from, or `shipped`.")
    ] = None,
) -> None:
    """Train MyNet or the face detector."""
    from facelatch.train.recipe import read_recipe

    chosen = read_recipe(recipe)  # before TensorFlow's slow import
    _start_keras()
    from facelatch.train.runs import SHIPPED_RUNS
    from facelatch.train.trainer import train

    start = SHIPPED_RUNS["embedder"] if start_from == Path("shipped") else start_from
    train(chosen, data, out, teacher or [], landmarks, start)
    print(f"The best weights are in {out}. Next: facelatch convert --help")


def study(
    name: Annotated[Path, typer.Argument(help="orl, omniglot, nr, or a TOML file like theirs.")],
    data: Annotated[Path, typer.Argument(help="The folder of that study's pictures.")],
    out: Annotated[Path, typer.Option(help="For the report. The same command resumes it.")],
    published: Annotated[
        bool, typer.Option("--published", help="Train at the published scale, which needs a GPU.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Rerun a published experiment with MyNet beside it, in about an hour of CPU."""
    from facelatch.train.studies.plan import read_plan

    plan = read_plan(name, published)
    _start_keras()
    from facelatch.train.studies import nr, omniglot, orl
    from facelatch.train.studies.report import Report, cell

    report = Report(out)
    {"nr": nr.run, "omniglot": omniglot.run, "orl": orl.run}[plan.protocol](plan, data, report)
    report.write()
    if as_json:
        print((out / "results.json").read_text())
        return
    for title, table in report.tables.items():
        print_table([title, *list(table[0])[1:]], [list(map(cell, row.values())) for row in table])
        print()
    print(f"The tables and plots are in {out / 'report.md'}.")


def convert(
    faces: Annotated[
        Path, typer.Option(help="The faces that were trained on. For an embedder file, any people.")
    ],
    out: Annotated[Path, typer.Option(help="A new folder for the bundle.")],
    runs: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Runs, or an ONNX or TFLite embedder. The shipped weights stand in for the rest."
        ),
    ] = None,
    strangers: Annotated[
        Path | None, typer.Option(help="One photo a person, a folder per group, for thresholds.")
    ] = None,
    repeats_by: RepeatsOption = None,
    scenes: Annotated[
        Path | None, typer.Option(help="Whole photos, to quantise the detector.")
    ] = None,
    formats: Annotated[
        list[str] | None, typer.Option("--format", help="Keep only this format. May repeat.")
    ] = None,
    pixel_range: Annotated[
        tuple[float, float], typer.Option(help="What an embedder file takes for black and white.")
    ] = (-1, 1),
    as_json: AsJson = False,
) -> None:
    """Quantise training runs into a bundle, and report what shrank."""
    from rich.console import Console

    from facelatch.models.bundle import Format

    if unknown := set(formats or []) - set(get_args(Format)):
        raise InputError(f"{unknown.pop()} is not a format. Use {', '.join(get_args(Format))}.")
    crowd = open_strangers(strangers, repeats_by)
    _start_keras()
    from facelatch.convert.converter import convert

    chosen = cast(list[Format], formats or [])
    report = convert(runs or [], faces, out, crowd, scenes, chosen, pixel_range)
    if as_json:
        print(report.as_json())
    else:
        Console().print(report.as_table())
        print(f"The bundle is in {out}, with report.json and report.png.")


def _start_keras() -> None:
    """TensorFlow logs errors as it looks for a GPU that is not there."""
    with silenced_stderr():
        from facelatch.train.devices import device_names

        device_names()
