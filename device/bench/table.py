"""Every measurement in turn, as the table that the docs show."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import cv2

from facelatch.device import demo
from facelatch.device.bench import crowd, door, frames
from facelatch.device.bench.actor import Actor
from facelatch.device.bench.costs import cost_of
from facelatch.device.bench.peer import Peer
from facelatch.device.bench.start import time_start
from facelatch.device.cameras.opencv import silence_opencv
from facelatch.device.verifier import Verifier
from facelatch.models.arrays import Pixels
from facelatch.models.finder import IN_FRAMES, in_whole_cells, pyramid

ROUNDS_A_VISIT = 50
CAMERA_RATES = (30, 10)
STARTS = 3


def benchmark(
    verifier: Verifier,
    photo: Path | None,
    head: Sequence[Path],
    peers: Path | None,
    rounds: int,
    people: int,
) -> dict[str, Any]:
    cv2.setNumThreads(1)
    silence_opencv()
    demo.enroll_residents(verifier)
    frame = frames.one_face(photo)
    peer = Peer(peers, frame) if peers else None
    table: list[dict[str, Any]] = []

    def add(what: str, ours: float, unit: str, theirs: float | None = None) -> None:
        table.append({"what": what, "unit": unit, "facelatch": ours, "peer": theirs})
        table[-1]["lead"] = theirs and theirs / ours

    cases = {
        "640×480, one face": (frame, 1),
        "1920×1080, one face": (frames.in_1080p(frame), 1),
        "640×480, four faces": (frames.four_faces(), 4),
    }
    timings = [frames.time_frame(verifier, peer, *case, rounds) for case in cases.values()]
    for what, (ours, theirs) in zip(cases, timings, strict=True):
        add(what, ours[frames.WHOLE], "ms", theirs.get(frames.WHOLE))
    starts = [time_start(verifier) for _ in range(min(STARTS, rounds))]

    visits = -(-rounds // ROUNDS_A_VISIT)
    for fps in CAMERA_RATES:
        spent, unlocked = door.time_visits(verifier, peer, Actor(head, fps), visits)
        what = f"A visit at {fps} fps ({unlocked} of {visits} unlocked)"
        add(what, spent.ours_ms, "ms of CPU a frame", spent.peer_ms)
    spent = door.time_empty(verifier, peer, Actor(head), rounds)
    add("An empty doorway", spent.ours_ms, "ms of CPU a frame", spent.peer_ms)
    add("Start to first decision", statistics.median(s for s, _ in starts), "s")
    add("Peak memory, with the page on", max(megabytes for _, megabytes in starts), "MB")

    crowd.fill(verifier, people)
    add(f"Matching among {people:,} people", crowd.time_matching(verifier, rounds), "ms")
    add("Start to first decision with them", time_start(verifier)[0], "s")

    figures: dict[str, Any] = {"table": table, "networks": _costs(verifier, frame)}
    formats = ", ".join(sorted(set(verifier.reader.formats.values())))
    figures["facelatch"] = {"name": f"facelatch ({formats})", "ms": timings[0][0]}
    if peer:
        figures |= {"peer": {"name": peer.name, "ms": timings[0][1]}, "speedup": table[0]["lead"]}
    return figures


def _costs(verifier: Verifier, frame_bgr: Pixels) -> dict[str, dict[str, int]]:
    reader = verifier.reader
    if not reader.format.endswith(".tflite"):
        return {}
    finder, refiner, mynet = (reader.bundle.content(*file) for file in reader.formats.items())
    copies = map(in_whole_cells, pyramid(frame_bgr, IN_FRAMES))
    passes = [cost_of(finder, (1, *copy.shape, 1)) for copy in copies]
    costs = (
        replace(passes[0], macs=sum(one.macs for one in passes)),
        cost_of(refiner),
        cost_of(mynet),
    )
    return {name: asdict(cost) for name, cost in zip(reader.formats, costs, strict=True)}
