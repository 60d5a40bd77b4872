"""Run the door for many frames, with visits, enrollments and viewers, and count what it holds."""

from __future__ import annotations

import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from facelatch.device.bench.actor import Actor
from facelatch.device.bench.start import process_status, watch
from facelatch.device.cameras.frames import Frame
from facelatch.device.door.events import Event
from facelatch.device.service import Command, Service
from facelatch.device.settings import LogSettings, PinSettings, WebSettings
from facelatch.device.upkeep import Upkeep
from facelatch.device.verifier import Verifier
from facelatch.device.web.credentials import Credentials
from facelatch.device.web.server import WebServer

READINGS = 10
QUIET_S = 90  # between visits
VISITS_AN_ENROLLMENT = 4
LOG_MEGABYTES = 2.0  # small, so that the limit is reached
VIEWED_S = 0.05


def soak(verifier: Verifier, actor: Actor, frames: int) -> Iterator[dict[str, float]]:
    """A reading at each tenth of the way."""
    limits = LogSettings(max_megabytes=LOG_MEGABYTES)
    verifier.settings = verifier.settings.model_copy(update={"log": limits})
    token, counts = Credentials(verifier.home).add_token("soak"), Counter[str]()
    with (
        closing(Service(verifier, actor, PinSettings(board="mock"))) as service,
        closing(WebServer(service, WebSettings(listen="127.0.0.1:0"), lambda _: None)) as server,
    ):

        def step(frame: Frame) -> list[Event]:
            events = service.step(frame)
            counts.update(["frames", *(event.event for event in events)])
            return events

        upkeep = Upkeep(service)
        for reading in range(1, READINGS + 1):
            while counts["frames"] < frames * reading / READINGS:
                if counts["visits"] % VISITS_AN_ENROLLMENT == 0:
                    for person in verifier.gallery.people():
                        for reference in person.references[:-1]:
                            verifier.gallery.remove_reference(reference)
                    service.command(Command("arm", "Visitor"))
                viewer = threading.Thread(target=watch, args=[server.url, token, VIEWED_S])
                viewer.start()
                actor.visit(step)
                for frame in actor.nobody(QUIET_S):
                    step(frame)
                upkeep.round()
                viewer.join()
                counts["visits"] += 1
            yield {n: counts[n] for n in ("frames", "visits", "enrolled", "unlock")} | _held(
                verifier.home
            )


def _held(home: Path) -> dict[str, float]:
    status = process_status(os.getpid())
    return {
        "memory_mb": round(status["VmRSS"] * 1024 / 1e6, 1),
        "threads": status["Threads"],
        "open_files": len(list(Path("/proc/self/fd").iterdir())),
        "disk_mb": round(sum(path.stat().st_size for path in home.glob("*.db")) / 1e6, 2),
    }
