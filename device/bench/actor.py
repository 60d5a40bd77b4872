"""A made-up camera: a noisy doorway, and a visitor who walks up and answers the prompts."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from facelatch.device import demo
from facelatch.device.cameras.frames import Frame
from facelatch.device.door.events import Event, Side
from facelatch.models.arrays import Pixels
from facelatch.models.pictures import read_photo

NOISE_LEVELS, NOISE_PATTERNS = 4, 7
WALK_S, REACTION_S, TURN_S, PATIENCE_S, LINGER_S = 1.5, 0.5, 0.5, 8.0, 1.0
HEAD = [demo.PHOTOS / f"head_{side}.png" for side in ("left", "front", "right")]


class Actor:
    problem: str | None = None

    def __init__(self, head: Sequence[Path] = HEAD, fps: int = demo.FPS) -> None:
        """`head` is three photos: turned to their own left, from the front, and to their right."""
        self.fps = fps
        left, self.face, right = (read_photo(path)[0] for path in head)
        random, shape = np.random.default_rng(0), (demo.HEIGHT, demo.WIDTH, 3)
        self._noise = itertools.cycle(
            [random.normal(0, NOISE_LEVELS, shape).astype(np.int8) for _ in range(NOISE_PATTERNS)]
        )
        self._turned: dict[Side, Pixels] = {"left": left, "right": right}
        self._empty = itertools.cycle(
            [self._noisy(demo.doorway(None)) for _ in range(NOISE_PATTERNS)]
        )
        self._times_s = (number / fps for number in itertools.count())

    def frames(self) -> Generator[Frame, None, None]:
        yield from ()  # the bench hands each frame to the door itself

    def nobody(self, seconds: float) -> Iterator[Frame]:
        count = round(seconds * self.fps)
        return (Frame(next(self._times_s), next(self._empty)) for _ in range(count))

    def visit(self, step: Callable[[Frame], list[Event]]) -> bool:
        """Plays one visit to `step`, and returns whether the door opened."""

        def show(photo: Pixels, nearness: float = 1.0) -> list[Event]:
            picture = self._noisy(demo.doorway(photo, nearness=nearness))
            return step(Frame(next(self._times_s), picture))

        walk = np.linspace(0.35, 1, round(WALK_S * self.fps))
        events = [event for nearness in walk for event in show(self.face, nearness)]
        coming: list[Pixels] = []
        for _ in range(round(PATIENCE_S * self.fps)):
            for side in (event.side for event in events if event.side):
                coming = [self.face] * round(REACTION_S * self.fps - 1)
                coming += [self._turned[side]] * round(TURN_S * self.fps)
            events = show(coming.pop(0) if coming else self.face)
            if any(event.event in ("unlock", "spoof") for event in events):
                break
        for _ in range(round(LINGER_S * self.fps)):
            show(self.face)
        return any(event.event == "unlock" for event in events)

    def _noisy(self, picture: Pixels) -> Pixels:
        return cv2.add(picture, next(self._noise), dtype=cv2.CV_8U)
