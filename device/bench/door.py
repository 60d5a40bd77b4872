"""The CPU time of the running door. After each visit or quiet second, the peer gets its frames."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from random import Random

from facelatch.device.bench.actor import Actor
from facelatch.device.bench.peer import Peer
from facelatch.device.bench.stopwatch import Stopwatch
from facelatch.device.cameras.frames import Frame
from facelatch.device.door.events import Event
from facelatch.device.service import Service
from facelatch.device.settings import PinSettings
from facelatch.device.verifier import Verifier
from facelatch.models.arrays import Pixels

GAP_S = 4


class Spent:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.our_s, self._peer_s, self._frames = 0.0, 0.0, 0
        self._unseen: list[Pixels] = []

    def step(self, frame: Frame) -> list[Event]:
        start = time.thread_time()
        events = self.service.step(frame)
        self.our_s += time.thread_time() - start
        self._frames += 1
        self._unseen += [] if frame.bgr is None else [frame.bgr]
        return events

    def catch_up(self, peer: Callable[[Pixels], object] | None) -> None:
        frames, self._unseen = self._unseen, []
        if peer:
            start = time.thread_time()
            for frame_bgr in frames:
                peer(frame_bgr)
            self._peer_s += time.thread_time() - start

    @property
    def ours_ms(self) -> float:
        return 1000 * self.our_s / self._frames

    @property
    def peer_ms(self) -> float | None:
        return 1000 * self._peer_s / self._frames or None


def time_visits(
    verifier: Verifier, peer: Peer | None, actor: Actor, visits: int
) -> tuple[Spent, int]:
    """With how many of them unlocked."""
    verifier.enroll("Visitor", actor.face)
    unlocked = 0
    with _door(verifier, actor) as spent:
        for _ in range(visits):
            unlocked += actor.visit(spent.step)
            spent.catch_up(partial(peer.identify, Stopwatch(), faces=1) if peer else None)
            for frame in actor.nobody(GAP_S):
                spent.service.step(frame)
    return spent, unlocked


def time_empty(verifier: Verifier, peer: Peer | None, actor: Actor, seconds: int) -> Spent:
    with _door(verifier, actor) as spent:
        for _ in range(seconds):
            for frame in actor.nobody(1):
                spent.step(frame)
            spent.catch_up(peer.detect if peer else None)
    return spent


@contextmanager
def _door(verifier: Verifier, actor: Actor) -> Iterator[Spent]:
    """Its other threads count too, such as the one that writes the log."""
    others_s = time.process_time() - time.thread_time()
    with closing(Service(verifier, actor, PinSettings(board="none"), Random(0))) as service:
        yield (spent := Spent(service))
    spent.our_s += time.process_time() - time.thread_time() - others_s
