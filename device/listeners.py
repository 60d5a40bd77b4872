"""Hand events to listeners without letting one of them delay the door."""

from __future__ import annotations

import logging
import queue
import threading
import time
from collections.abc import Callable

from facelatch.device.door.events import Event

BACKLOG = 200
DRAIN_S = 10.0
UNLOCK_LIFE_S = 3.0
log = logging.getLogger(__name__)


class Listener:
    """Calls `hear` on a thread of its own. If that falls far behind, it misses events."""

    def __init__(self, name: str, hear: Callable[[Event], None], outward: bool = False) -> None:
        """An `outward` listener may drive a smart lock, so it never gets an old unlock."""
        self.name, self._hear, self._outward = name, hear, outward
        self.problem: str | None = None
        self._events: queue.SimpleQueue[tuple[float, Event] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._listen, name=name, daemon=True)
        self._thread.start()

    def tell(self, event: Event) -> None:
        if self._events.qsize() < BACKLOG:
            self._events.put((time.monotonic(), event))
        else:
            self._complain("it is too slow, and is missing events")

    def close(self) -> None:
        self._events.put(None)
        self._thread.join(DRAIN_S)

    def _listen(self) -> None:
        while told := self._events.get():
            told_at, event = told
            if (
                self._outward
                and event.event == "unlock"
                and time.monotonic() - told_at > UNLOCK_LIFE_S
            ):
                self._complain("it fell behind, so an unlock was not passed on")
                continue
            try:
                self._hear(event)
                self.problem = None
            except Exception as error:  # whatever it is, the next event deserves a try
                self._complain(str(error))

    def _complain(self, cause: str) -> None:
        if self.problem != (problem := f"The {self.name}: {cause}"):
            log.warning("%s", problem)
        self.problem = problem
