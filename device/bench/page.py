"""Time the page with a full gallery and log, and the door while people watch it."""

from __future__ import annotations

import statistics
import subprocess
import sys
import threading
import time
import timeit
from collections.abc import Generator
from contextlib import ExitStack, closing

import numpy as np

from facelatch.device import demo
from facelatch.device.bench.crowd import fill
from facelatch.device.bench.start import direct, signed
from facelatch.device.cameras.frames import Frame
from facelatch.device.database import connect
from facelatch.device.gallery import Person
from facelatch.device.service import Service
from facelatch.device.settings import PinSettings, WebSettings
from facelatch.device.verifier import Verifier
from facelatch.device.visit_log import VisitLog
from facelatch.device.web.credentials import Credentials
from facelatch.device.web.server import WebServer

PEOPLE, VISITS, VIEWERS = 1000, 100_000, 5
FPS, SPELL_S, SPELLS = 15, 4, 4
# Each viewer is a process of its own, as a browser would be. It connects for a spell on each line.
VIEWER = """
import sys, time, urllib.request as web
for token in sys.stdin:
    request = web.Request(sys.argv[1], headers={"Authorization": "Bearer " + token.strip()})
    with web.build_opener(web.ProxyHandler({})).open(request) as stream:
        end = time.monotonic() + float(sys.argv[2])
        while time.monotonic() < end:
            stream.read1()
"""


class TimedCamera:
    """One visitor who stays. The door works between a `yield` and its return."""

    problem: str | None = None

    def __init__(self) -> None:
        self.busy_s: list[float] = []

    def frames(self) -> Generator[Frame, None, None]:
        visitor = demo.photo(demo.VISITORS[0])
        while True:
            picture, start = demo.doorway(visitor, np.sin(time.monotonic())), time.monotonic()
            yield Frame(start, picture)
            self.busy_s.append(time.monotonic() - start)
            time.sleep(1 / FPS)

    def mean_ms(self, seconds: float) -> float:
        self.busy_s = []
        time.sleep(seconds)
        return 1000 * statistics.fmean(self.busy_s)


def benchmark_page(verifier: Verifier) -> dict[str, float]:
    someone, camera = _fill(verifier), TimedCamera()
    token = Credentials(verifier.home).add_token("bench")
    with ExitStack() as opened:
        service = opened.enter_context(
            closing(Service(verifier, camera, PinSettings(board="none")))
        )
        any_port = WebSettings(listen="127.0.0.1:0")
        url = opened.enter_context(closing(WebServer(service, any_port, lambda _: None))).url
        (loop := threading.Thread(target=service.run)).start()
        opened.callback(loop.join)
        opened.callback(service.stop)
        words = [sys.executable, "-c", VIEWER, f"{url}api/live", str(SPELL_S)]
        starting = (subprocess.Popen(words, 0, stdin=subprocess.PIPE) for _ in range(VIEWERS))
        viewers = list(map(opened.enter_context, starting))
        time.sleep(1)  # for the viewers and the server to start

        paths = {
            "Page": "",
            "People": "api/people",
            "People, searched": "api/people?search=99",
            "One person": f"api/people/{someone.id}",
            "One reference": f"api/references/{someone.references[0]}",
            "Visits": "api/visits",
            "Visits, the oldest": "api/visits?before=31",
            "Health": "api/health",
            "Metrics": "metrics",
        }
        figures = {
            f"{what}, slowest of 20": _slowest_ms(url + p, token) for what, p in paths.items()
        }
        alone, watched = [], []
        for _ in range(SPELLS):
            time.sleep(0.5)
            alone.append(camera.mean_ms(SPELL_S))
            for viewer in viewers:
                assert viewer.stdin
                viewer.stdin.write(f"{token}\n".encode())
            watched.append(camera.mean_ms(SPELL_S))
    return figures | {
        "Mean frame, nobody watching": statistics.fmean(alone),
        f"Mean frame, {VIEWERS} watching": statistics.fmean(watched),
    }


def _slowest_ms(url: str, token: str) -> float:
    request = signed(url, token)
    return 1000 * max(timeit.repeat(lambda: direct.open(request).read(), number=1, repeat=20))


def _fill(verifier: Verifier) -> Person:
    people = fill(verifier, PEOPLE)
    VisitLog(verifier.home).latest(1)  # which makes its tables
    with closing(connect(verifier.home / "visits.db")) as database:
        rows = ((time.time(), people[number % PEOPLE].id) for number in range(VISITS))
        database.execute("BEGIN")
        database.executemany(
            "INSERT INTO visits (time, outcome, person) VALUES (?, 'unlock', ?)", rows
        )
        database.execute("COMMIT")
    return people[-1]
