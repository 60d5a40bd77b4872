"""Keep only a live camera's newest frame, and reopen the camera whenever it fails."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing

from facelatch.device.cameras.frames import Frame
from facelatch.models.arrays import Pixels
from facelatch.models.errors import InputError

# Opens a camera and yields its pictures. It must end or raise within STALL_S of a stall.
Driver = Callable[[], Generator[Pixels, None, None]]
STALL_S = 3.0
OPEN_S = 10.0
TICK_S = 0.2
# A still scene on a thrifty codec repeats exactly too, but only until its next key frame.
FROZEN_S = 15.0
RETRY_S = (0.25, 4.0)  # the first wait, which doubles, and the longest
log = logging.getLogger(__name__)


class LiveCamera:
    def __init__(self, driver: Driver, label: str) -> None:
        self.problem: str | None = f"{label} is starting"
        self._driver, self._label = driver, label
        self._newest: Frame | None = None
        self._arrived = threading.Condition()
        self._sample, self._changed_at = b"", 0.0

    def frames(self) -> Generator[Frame, None, None]:
        stop = threading.Event()
        reader = threading.Thread(
            target=self._keep_reading, args=[stop], name="camera", daemon=True
        )
        reader.start()
        try:
            while True:
                with self._arrived:
                    self._arrived.wait_for(lambda: self._newest, TICK_S)
                    frame, self._newest = self._newest or Frame(time.monotonic(), None), None
                yield frame
        finally:
            stop.set()
            reader.join(OPEN_S + STALL_S)  # Python aborts if it exits while OpenCV is reading

    def _keep_reading(self, stop: threading.Event) -> None:
        wait_s = RETRY_S[0]
        while not stop.is_set():
            cause = "it stopped sending frames. Check its cable or network."
            opened_at = time.monotonic()
            try:
                with closing(self._driver()) as pictures:
                    for picture in pictures:
                        if stop.is_set():
                            return
                        if not self._is_frozen(picture):
                            self._deliver(picture)
                            wait_s = RETRY_S[0]
                        elif time.monotonic() - opened_at > FROZEN_S:
                            raise InputError("its picture is frozen. Restart the camera.")
            except InputError as error:
                cause = str(error)
            except Exception as error:  # a library's own words could hold the address
                cause = f"it failed with {type(error).__name__}. Check its cable or network."
            if self.problem != (problem := f"{self._label}: {cause}"):
                log.warning("%s The door stays locked, and keeps trying.", problem)
            self.problem = problem
            stop.wait(wait_s)
            wait_s = min(2 * wait_s, RETRY_S[1])

    def _is_frozen(self, picture: Pixels) -> bool:
        """A sensor's noise changes every frame. An old face must not stay there to be enrolled."""
        if (
            sample := picture[len(picture) // 32 :: len(picture) // 16 + 1].tobytes()
        ) != self._sample:
            self._sample, self._changed_at = sample, time.monotonic()
        return time.monotonic() - self._changed_at > FROZEN_S

    def _deliver(self, picture: Pixels) -> None:
        if self.problem:
            log.info("%s is sending frames.", self._label)
            self.problem = None
        with self._arrived:
            self._newest = Frame(time.monotonic(), picture)
            self._arrived.notify()
