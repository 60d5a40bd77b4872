"""Look for faults while nobody is at the door, and notice when they end."""

from __future__ import annotations

import logging
import math
import threading
import time
from typing import TYPE_CHECKING

from facelatch.device.system import disk_problem
from facelatch.models.errors import InputError

if TYPE_CHECKING:
    from facelatch.device.service import Service

ROUND_S = 1.0
PRUNE_EVERY_S = 3600
BLACK_LEVEL, BLACK_S = 20, 3.0  # video's black is 16
BLACK = "The camera shows only black. Uncover its lens, or add light."
log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._pruned_at, self._lit_at = -math.inf, time.monotonic()

    def run_until(self, stopping: threading.Event) -> None:
        while True:
            self.round()
            if stopping.wait(ROUND_S):
                return

    def round(self) -> None:
        service, now = self._service, time.monotonic()
        service.matcher()
        service.report("clock", service.clock.problem)
        service.report("picture", BLACK if self._is_black(now) else None)
        had_disk_problem = service.problems.get("disk")
        service.report("disk", problem := disk_problem(service.verifier.home))
        if had_disk_problem and not problem:
            service.log_listener.problem = None
        if now - self._pruned_at >= PRUNE_EVERY_S:  # snapshots must expire with no visit too
            self._pruned_at = now
            try:
                service.recorder.prune()
            except InputError as error:
                log.warning("%s", error)

    def _is_black(self, now: float) -> bool:
        view = self._service.view
        if not view or view.frame_bgr[::8, ::8].max() > BLACK_LEVEL:
            self._lit_at = now
        return now - self._lit_at >= BLACK_S
