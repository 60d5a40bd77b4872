"""Time whole frames, beside the peer. The two take turns, so noise falls on both alike."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from facelatch.device import demo
from facelatch.device.bench.peer import Peer
from facelatch.device.bench.stopwatch import WARM_UP_ROUNDS, Stopwatch
from facelatch.device.verifier import Verifier
from facelatch.models.align import grey_crop
from facelatch.models.arrays import Pixels
from facelatch.models.errors import InputError
from facelatch.models.finder import IN_FRAMES
from facelatch.models.pictures import read_photo
from facelatch.models.reader import unit

WHOLE = "whole frame"
Timings = tuple[dict[str, float], dict[str, float]]  # ours and the peer's, by stage


def one_face(photo: Path | None) -> Pixels:
    if not photo:
        return demo.doorway(demo.photo(demo.VISITORS[0]))
    fitted = ImageOps.pad(Image.fromarray(read_photo(photo)[0]), (demo.WIDTH, demo.HEIGHT))
    return np.asarray(fitted)


def in_1080p(frame: Pixels) -> Pixels:
    """The same scene from a finer, wider camera."""
    tall = cv2.resize(frame, (1440, 1080), interpolation=cv2.INTER_CUBIC)
    return cv2.copyMakeBorder(tall, 0, 0, 240, 240, cv2.BORDER_REPLICATE)


def four_faces() -> Pixels:
    halves = [demo.doorway(demo.photo(name))[::2, ::2] for name in demo.VISITORS[:4]]
    return np.vstack([np.hstack(halves[:2]), np.hstack(halves[2:])])


def time_frame(
    verifier: Verifier, peer: Peer | None, frame_bgr: Pixels, faces: int, rounds: int
) -> Timings:
    if (count := len(verifier.faces(frame_bgr))) != faces:
        raise InputError(f"The frame shows {count} faces. Give a photo with {faces}.")
    ours, theirs = Stopwatch(), Stopwatch()
    for _ in range(WARM_UP_ROUNDS + rounds):
        # Each side starts on caches that the other has just filled.
        for ours_once in (_our_stages, _our_whole) if faces == 1 else (_our_whole,):
            if peer:
                theirs.time(WHOLE, peer.identify, theirs, frame_bgr, faces)
            ours_once(ours, verifier, frame_bgr)
    return ours.ms(), theirs.ms()


def _our_whole(watch: Stopwatch, verifier: Verifier, frame_bgr: Pixels) -> None:
    watch.time(WHOLE, verifier.identify, frame_bgr)  # the call that users make


def _our_stages(watch: Stopwatch, verifier: Verifier, frame_bgr: Pixels) -> None:
    reader = verifier.reader
    (face,) = watch.time("detect", reader.detector.detect, frame_bgr, IN_FRAMES)
    crop = watch.time("align", grey_crop, frame_bgr, face.landmarks)
    view = watch.time("front end", reader.bundle.manifest.of, crop)
    embedding = watch.time("embed", reader.mynet, view)
    watch.time("match", lambda: verifier.matcher().match(unit(embedding.ravel())))
