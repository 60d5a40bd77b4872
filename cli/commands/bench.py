"""Time the door on this computer."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

from facelatch.commands.shared import (
    AsJson,
    BundleOption,
    RuntimeOption,
    open_verifier,
    print_json,
    print_table,
)


def bench(
    peers: Annotated[
        Path | None, typer.Option(help="A folder with YuNet and MobileFaceNet, to time beside us.")
    ] = None,
    frame: Annotated[Path | None, typer.Option(help="A photo to use as the frame.")] = None,
    head: Annotated[
        tuple[Path, Path, Path] | None,
        typer.Option(help="The visitor: turned to their left, from the front, and to their right."),
    ] = None,
    rounds: Annotated[int, typer.Option(min=1, max=100_000)] = 300,
    people: Annotated[
        int, typer.Option(min=1, max=100_000, help="The size of the large gallery.")
    ] = 10_000,
    page: Annotated[bool, typer.Option("--page", help="Time the web page under load.")] = False,
    soak: Annotated[
        int | None, typer.Option(min=1, help="Run this many frames, and watch for leaks.")
    ] = None,
    as_json: AsJson = False,
    bundle: BundleOption = None,
    runtime: RuntimeOption = None,
) -> None:
    """Time frames, visits, matching and start-up on one thread. Your gallery is left alone."""
    from facelatch.device.bench.actor import HEAD, Actor

    figures: Any
    with tempfile.TemporaryDirectory() as home:
        verifier = open_verifier(bundle, runtime, Path(home))
        if page:
            from facelatch.device.bench.page import benchmark_page

            figures = benchmark_page(verifier)
        elif soak:
            from facelatch.device.bench.soak import soak as run_soak

            figures = list(run_soak(verifier, Actor(head or HEAD), soak))
        else:
            from facelatch.device.bench.table import benchmark

            figures = benchmark(verifier, frame, head or HEAD, peers, rounds, people)
    if as_json:
        print_json(figures)
    elif page:
        print_table(["", "ms"], [(what, f"{ms:.2f}") for what, ms in figures.items()])
    elif soak:
        print_table(list(figures[0]), [list(reading.values()) for reading in figures])
    else:
        _print_tables(figures)


def _print_tables(figures: dict[str, Any]) -> None:
    def shown(value: float | None, unit: str = "") -> str:
        return f"{value:.3g}{unit}" if value else ""

    sides = [figures[side] for side in ("facelatch", "peer") if side in figures]
    headings = ["", "facelatch", "Peer", "Lead"][: 2 * len(sides)]
    rows = [
        [
            row["what"],
            shown(row["facelatch"], f" {row['unit']}"),
            shown(row["peer"]),
            shown(row["lead"], "×"),
        ]
        for row in figures["table"]
    ]
    print_table(headings, [row[: len(headings)] for row in rows])
    print()
    stages = [[name, *(shown(side["ms"].get(name)) for side in sides)] for name in sides[0]["ms"]]
    print_table(["640×480, median ms", *(side["name"] for side in sides)], stages)
    if networks := figures["networks"]:
        print()
        costs = [[name, *(f"{n:,}" for n in cost.values())] for name, cost in networks.items()]
        print_table(["Network", "Bytes", "MACs", "Ops off XNNPACK"], costs)
