"""Start the real command against a camera on loopback, and watch it from outside."""

from __future__ import annotations

import itertools
import os
import re
import secrets
import subprocess
import sys
import threading
import time
import urllib.request
from pathlib import Path

import cv2
import numpy as np

from facelatch.device import demo
from facelatch.device.bench.mjpeg import streaming
from facelatch.device.control import ask
from facelatch.device.verifier import Verifier
from facelatch.device.web.credentials import Credentials
from facelatch.models.errors import InputError

FPS = 30
WATCHED_S = 2.0
PATIENCE_S = 120.0
PASSWORD = secrets.token_hex()
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def time_start(verifier: Verifier) -> tuple[float, float]:
    """Seconds to the first decision, and peak megabytes once someone has signed in and watched."""
    reader, token = verifier.reader, Credentials(verifier.home).add_token("bench")
    words = [sys.executable, "-m", "facelatch", "run", "--json", "--pins", "none"]
    words += ["--listen", "127.0.0.1:0", "--runtime", reader.runtime]
    words += ["--bundle", str(reader.bundle.folder)]
    visitor, sways = demo.photo(demo.VISITORS[0]), np.sin(np.linspace(0, 2 * np.pi, FPS))
    jpegs = [cv2.imencode(".jpg", demo.doorway(visitor, sway))[1].tobytes() for sway in sways]
    with streaming(lambda: itertools.cycle(jpegs), FPS) as url:
        started = time.perf_counter()
        with subprocess.Popen(
            [*words, "--camera", url],
            env=os.environ | {"FACELATCH_HOME": str(verifier.home)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as door:
            watchdog = threading.Timer(PATIENCE_S, door.kill)
            watchdog.start()
            try:
                if not (door.stdout and door.stdout.readline()):
                    raise InputError("The door decided nothing. Try `facelatch doctor`.")
                decided_s = time.perf_counter() - started
                page = _page_of(verifier.home)
                _sign_in(page, verifier.home)
                watch(page, token, WATCHED_S)
                return decided_s, process_status(door.pid)["VmHWM"] * 1024 / 1e6
            finally:
                watchdog.cancel()
                door.terminate()


def _page_of(home: Path) -> str:
    while (page := next(ask(home, {"ask": "health"}), {}).get("page")) == "starting":
        time.sleep(0.1)
    if not page:
        raise InputError("The page did not start. `facelatch run` says why.")
    return str(page)


def _sign_in(page: str, home: Path) -> None:
    form = f"code={Credentials(home).setup_code()}&password={PASSWORD}".encode()
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )
    browser.open(f"{page}signin", form).close()


def signed(url: str, token: str) -> urllib.request.Request:
    return urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})


def watch(page: str, token: str, seconds: float) -> None:
    """As the owner would: the lists, and then the live view."""
    for path in ("", "api/people", "api/visits"):
        with direct.open(signed(page + path, token)) as answer:
            answer.read()
    end = time.monotonic() + seconds
    with direct.open(signed(f"{page}api/live", token)) as stream:
        while time.monotonic() < end:
            stream.read1()


def process_status(pid: int) -> dict[str, int]:
    """Linux's counts for a process. Its sizes are in units of 1,024 bytes."""
    text = Path(f"/proc/{pid}/status").read_text()
    return {name: int(value) for name, value in re.findall(r"^(\w+):\s+(\d+)\b", text, re.M)}
