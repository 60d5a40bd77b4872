"""Options and output that several commands have in common."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from facelatch.models.errors import InputError

if TYPE_CHECKING:
    from facelatch.device import Verifier
    from facelatch.train.strangers import Strangers

NO_MATCH, ERROR = 1, 2

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
BundleOption = Annotated[
    Path | None,
    typer.Option(envvar="FACELATCH_BUNDLE", help="A bundle's folder, in place of the shipped one."),
]
RuntimeOption = Annotated[
    str | None, typer.Option(help="auto, litert, onnx, or a format such as float32.tflite.")
]
RepeatsOption = Annotated[
    Path | None,
    typer.Option(help="A strong ONNX embedder, to leave out strangers who are there twice."),
]


def open_strangers(folder: Path | None, repeats_by: Path | None) -> Strangers | None:
    from facelatch.train.strangers import Strangers

    if repeats_by and not folder:
        raise InputError("--repeats-by is for --strangers. Give both, or neither.")
    return Strangers(folder, repeats_by) if folder else None


def open_verifier(bundle: Path | None, runtime: str | None, home: Path | None = None) -> Verifier:
    from facelatch.device import Verifier

    return Verifier(home, bundle=bundle, runtime=cast(Any, runtime))  # the bundle checks it


def complain(problem: object) -> None:
    print("facelatch:", " ".join(str(problem).split()), file=sys.stderr)


def print_json(values: object) -> None:
    print(json.dumps(values, allow_nan=False), flush=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    width = None if sys.stdout.isatty() else 400
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)
