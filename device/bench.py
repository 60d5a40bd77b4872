"""Time a whole frame, beside the peer. The two take turns, so noise falls on both alike."""

from __future__ import annotations

import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
from PIL import Image, ImageOps

from facelatch.device import demo
from facelatch.device.cameras.opencv import silence_opencv
from facelatch.device.peer import Peer
from facelatch.device.verifier import Verifier
from facelatch.models.align import aligned_crop
from facelatch.models.arrays import Floats, Pixels
from facelatch.models.errors import InputError
from facelatch.models.nr import mynet_input
from facelatch.models.pictures import read_photo, to_grey
from facelatch.models.reader import IN_FRAMES, unit

T = TypeVar("T")
WHOLE = "whole frame"
WARM_UP_ROUNDS = 5


class Stopwatch:
    def __init__(self) -> None:
        self._times: dict[str, list[float]] = defaultdict(list)

    def time(self, stage: str, work: Callable[..., T], *arguments: Any) -> T:
        start = time.perf_counter()
        result = work(*arguments)
        self._times[stage].append(time.perf_counter() - start)
        return result

    def medians_ms(self) -> dict[str, float]:
        times = self._times.items()
        return {stage: 1000 * statistics.median(all_s[WARM_UP_ROUNDS:]) for stage, all_s in times}


def benchmark(
    verifier: Verifier, photo: Path | None, peers: Path | None, rounds: int
) -> dict[str, Any]:
    cv2.setNumThreads(1)
    silence_opencv()
    frame = demo.doorway(demo.photo(demo.VISITORS[0]))
    if photo:
        fitted = ImageOps.pad(Image.fromarray(read_photo(photo)[0]), (demo.WIDTH, demo.HEIGHT))
        frame = np.asarray(fitted)
    if (count := len(verifier.faces(frame))) != 1:
        raise InputError(f"The frame shows {count} faces. Give a photo with one.")
    demo.enroll_residents(verifier)
    peer = Peer(peers, frame) if peers else None
    if peer:
        embedding = peer.embed(peer.align(frame, peer.detect(frame))).ravel()
        references = np.tile(unit(embedding), (len(demo.RESIDENTS), 1))

    ours, theirs = Stopwatch(), Stopwatch()
    for _ in range(WARM_UP_ROUNDS + rounds):
        # Each side starts on caches that the other has just filled.
        for ours_once in (_our_stages, _our_whole):
            if peer:
                theirs.time(WHOLE, _peer_stages, theirs, peer, frame, references)
            ours_once(ours, verifier, frame)
    figures: dict[str, Any] = {
        "facelatch": {"name": f"facelatch ({verifier.reader.format})", "ms": ours.medians_ms()}
    }
    if peer:
        figures["peer"] = {"name": peer.name, "ms": theirs.medians_ms()}
        figures["speedup"] = figures["peer"]["ms"][WHOLE] / figures["facelatch"]["ms"][WHOLE]
    return figures


def _our_whole(watch: Stopwatch, verifier: Verifier, frame_bgr: Pixels) -> None:
    watch.time(WHOLE, verifier.identify, frame_bgr)  # the call that users make


def _our_stages(watch: Stopwatch, verifier: Verifier, frame_bgr: Pixels) -> None:
    reader = verifier.reader
    grey = watch.time("grey", to_grey, frame_bgr)
    (face,) = watch.time("detect", reader.detector.detect, grey, IN_FRAMES)
    crop = watch.time("align", aligned_crop, grey, face.landmarks)
    embedding = watch.time("embed", reader.mynet, watch.time("NR", mynet_input, crop))
    watch.time("match", lambda: verifier.matcher().match(unit(embedding)))


def _peer_stages(watch: Stopwatch, peer: Peer, frame_bgr: Pixels, references: Floats) -> None:
    crop = watch.time("align", peer.align, frame_bgr, watch.time("detect", peer.detect, frame_bgr))
    embedding = watch.time("embed", peer.embed, crop)
    watch.time("match", lambda: (references @ unit(embedding.ravel())).argmax())
