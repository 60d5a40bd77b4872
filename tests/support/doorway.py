"""A door with a scripted camera, and people to stand in front of it."""

import threading
import time
from contextlib import closing, contextmanager
from random import Random

from facelatch.device.cameras.frames import Frame
from facelatch.device.cameras.live import LiveCamera
from facelatch.device.service import Service
from facelatch.device.settings import PinSettings
from support.data import noisy, pose, scene
from support.processes import eventually

FPS = 10
EMPTY = scene()
SIGN = {"left": -1, "right": 1}


def kinds(events, *wanted):
    return [(e.event, e.name) for e in events if not wanted or e.event in wanted]


class Doorway:
    """Plays frames to the service on a clock of its own."""

    problem = None

    def __init__(self, verifier, seed=0, board="none"):
        self.service = Service(verifier, self, PinSettings(board=board), Random(seed))
        self.events, self.count = [], 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.service.close()

    @property
    def now(self):
        return self.count / FPS

    def show(self, picture, seconds=1 / FPS):
        events = []
        for _ in range(round(seconds * FPS)):
            events += self.service.step(Frame(self.now, noisy(picture, self.count)))
            self.count += 1
        self.events += events
        return events

    def leave(self, seconds=4):
        return self.show(EMPTY, seconds)

    def answer(self, view, seconds=6, reaction_s=0.5, pans=(15, 30, 30, 30, 15)):
        """Stand still and answer each prompt, until the door decides. `view` takes a pan."""
        events, coming = [], []
        for _ in range(round(seconds * FPS)):
            events += (new := self.show(view(coming.pop(0) if coming else 0)))
            if kinds(new, "unlock", "spoof"):
                break
            for event in new:
                if event.side:
                    pause = [0] * (round(reaction_s * FPS) - 1)
                    coming = pause + [SIGN[event.side] * pan for pan in pans]
        return events


def head(person, series):
    return lambda pan: pose(person, series, pan)


@contextmanager
def live_door(verifier, picture=EMPTY):
    """A door that runs in real time. Set `.picture` on it to change what the camera sees."""

    def driver():
        while True:
            yield noisy(service.picture) if service.sensor_works else service.picture
            time.sleep(1 / 15)

    camera = LiveCamera(driver, "The test camera")
    with closing(Service(verifier, camera, PinSettings(board="mock"))) as service:
        service.picture, service.heard, service.sensor_works = picture, [], True
        service.listen("test", service.heard.append)
        loop = threading.Thread(target=service.run)
        loop.start()
        try:
            eventually(lambda: service.view)  # until then, "starting" is among its problems
            yield service
        finally:
            service.stop()
            loop.join()
