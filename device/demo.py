"""Footage made from a few built-in photos, so that the door can be seen without a camera."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from facelatch.device.cameras.frames import Frame
from facelatch.device.door.events import Event
from facelatch.device.service import Service
from facelatch.device.settings import PinSettings
from facelatch.device.verifier import Verifier
from facelatch.models.arrays import Pixels
from facelatch.models.pictures import read_photo

PHOTOS = Path(__file__).parent / "demo_photos"
# The people in the ORL set are anonymous, so they go by its numbers.
RESIDENTS = {"Subject 5": "s5_1.png", "Subject 10": "s10_1.png", "Subject 22": "s22_1.png"}
VISITORS = ["s5_2.png", "s13_1.png", "s10_2.png", "s32_1.png", "s22_2.png"]
FPS, STAY_S, GAP_S = 10, 4, 3
WIDTH, HEIGHT = 640, 480
TILE_PX = 200
GREEN, AMBER, WHITE = (90, 200, 80), (60, 170, 250), (255, 255, 255)


def doorway(photo: Pixels | None, sway: float = 0.0, nearness: float = 1.0) -> Pixels:
    """A frame with the photo held up in it."""
    frame = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    frame[:] = np.linspace((96, 84, 72), (44, 40, 38), HEIGHT)[:, None]
    if photo is not None:
        scale = 250 * nearness / len(photo)
        left, top = (WIDTH - scale * photo.shape[1]) / 2 + 10 * sway, 110 + 3 * sway**2
        matrix = np.array([[scale, 0, left], [0, scale, top]])
        cv2.warpAffine(
            photo, matrix, (WIDTH, HEIGHT), frame, cv2.INTER_CUBIC, cv2.BORDER_TRANSPARENT
        )
    return frame


def photo(name: str) -> Pixels:
    return read_photo(PHOTOS / name)[0]


def footage(stay_s: int = STAY_S) -> Generator[Pixels, None, None]:
    empty = doorway(None)
    for visitor in map(photo, VISITORS):
        for number in range(stay_s * FPS):
            yield doorway(visitor, math.sin(number / 6))
        yield from [empty] * (GAP_S * FPS)


class DemoCamera:
    problem: str | None = None

    def frames(self) -> Generator[Frame, None, None]:
        return (Frame(number / FPS, picture) for number, picture in enumerate(footage()))


def looped_in_real_time() -> Generator[Pixels, None, None]:
    """Each visitor stays long enough to be captured."""
    while True:
        for picture in footage(stay_s=2 * STAY_S):
            yield picture
            time.sleep(1 / FPS)


def enroll_residents(verifier: Verifier) -> None:
    for name, file in RESIDENTS.items():
        verifier.enroll(name, PHOTOS / file)


def play(verifier: Verifier, hear: Callable[[Event], None]) -> bytes:
    """Runs the door over the footage, and returns a PNG of the references and the visits."""
    events: list[Event] = []
    with closing(Service(verifier, DemoCamera(), PinSettings(board="none"))) as service:
        service.listen("printer", hear)
        service.listen("picture", events.append)
        service.run()
    references = [_tile(doorway(photo(file)), name, WHITE) for name, file in RESIDENTS.items()]
    visits = []
    for event in events:
        if event.event in ("recognised", "unknown") and event.sighting and event.match:
            colour, frame = GREEN if event.name else AMBER, event.sighting.frame_bgr.copy()
            x0, y0, x1, y1 = map(round, event.sighting.face.box)
            cv2.rectangle(frame, (x0, y0), (x1, y1), colour, 3)
            visits.append(
                _tile(frame, f"{event.name or 'unknown'}  {event.match.distance:.2f}", colour)
            )
    rows = {"Enrolled from one photo each": references, "At the door, with the distance": visits}
    sheet = np.full((2 * (TILE_PX + 50) + 10, len(VISITORS) * (TILE_PX + 10) + 10, 3), 28, np.uint8)
    for row, (title, tiles) in enumerate(rows.items()):
        top = row * (TILE_PX + 50) + 45
        _write(sheet, title, (10, top - 14), WHITE)
        for left, tile in zip(range(10, sheet.shape[1], TILE_PX + 10), tiles, strict=False):
            sheet[top : top + TILE_PX, left : left + TILE_PX] = tile
    return cv2.imencode(".png", sheet)[1].tobytes()


def _tile(frame: Pixels, label: str, colour: tuple[int, int, int]) -> Pixels:
    tile = cv2.resize(frame[90:430, 150:490], (TILE_PX, TILE_PX), interpolation=cv2.INTER_AREA)
    _write(tile, label, (12, TILE_PX - 14), colour)
    return tile


def _write(picture: Pixels, text: str, at: tuple[int, int], colour: tuple[int, int, int]) -> None:
    cv2.putText(picture, text, at, cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour, 1, cv2.LINE_AA)
