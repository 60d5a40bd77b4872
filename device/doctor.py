"""Check what a door needs, and say how to fix each thing that it lacks."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facelatch.device import demo
from facelatch.device.cameras.live import OPEN_S
from facelatch.device.cameras.sources import open_camera
from facelatch.device.clock import is_synchronised
from facelatch.device.control import ask
from facelatch.device.pins.wiring import Wiring, board_name
from facelatch.device.quality import ENROLL_BRIGHTNESS
from facelatch.device.system import disk_problem
from facelatch.device.verifier import Verifier
from facelatch.models.errors import InputError

DEVICES = Path("/dev")
DEVICE_GROUPS = {"video*": "video", "dma_heap/*": "video", "gpiochip*": "gpio"}
SETTLE_S = 1.5  # a camera's first frames are dark


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    detail: str  # for a failure, the cause and the fix


def examine(open_verifier: Callable[[], Verifier]) -> Iterator[Finding]:
    try:
        verifier = open_verifier()
    except InputError as error:
        yield Finding("start-up", False, str(error))
        return
    # A running door holds the camera and the pins, so it is asked instead.
    door = next(ask(verifier.home, {"ask": "health"}), None)
    checks: dict[str, Callable[[], str]] = {
        "runtime": lambda: _runtime(verifier),
        "permissions": lambda: _permissions(verifier.home),
        "camera": lambda: _running_camera(door) if door else _camera(verifier),
        "pins": lambda: _pins(verifier, in_use=bool(door)),
        "clock": lambda: _clock(verifier),
    }
    if door:
        checks["service"] = lambda: _service(door)
    for name, check in checks.items():
        try:
            yield Finding(name, True, check())
        except InputError as error:
            yield Finding(name, False, str(error))


def _runtime(verifier: Verifier) -> str:
    if verifier.bundle_problem:
        raise InputError(verifier.bundle_problem)
    where = f"{verifier.reader.format} on {verifier.reader.provider}"
    resident, again, stranger = map(demo.photo, ("s5_1.png", "s5_2.png", "s13_1.png"))
    if verifier.compare(resident, again).distance >= verifier.compare(resident, stranger).distance:
        raise InputError(f"{where} gives wrong answers. Set another recognition.runtime.")
    if board_name(verifier.settings.pins) == "jetson" and verifier.reader.provider.startswith(
        "CPU"
    ):
        raise InputError(f"{where}, not on the GPU. Install nvidia-jetpack 6.1 or later with apt.")
    return where


def _permissions(home: Path) -> str:
    if problem := disk_problem(home):
        raise InputError(problem)
    if home.stat().st_mode & stat.S_IRWXO:
        for path in home.iterdir():
            if path.suffix in (".db", ".pem", ".json") and path.stat().st_mode & stat.S_IROTH:
                raise InputError(f"Other users can read {path}. Run: chmod 700 {home}")
    for pattern, group in DEVICE_GROUPS.items():
        devices = sorted(DEVICES.glob(pattern))
        if devices and not any(os.access(device, os.R_OK | os.W_OK) for device in devices):
            raise InputError(
                f"{devices[0]} is closed to this user. Add them to the `{group}` group."
            )
    return f"{home} is private and writable"


def _running_camera(health: dict[str, Any]) -> str:
    if not health["camera_ok"]:
        raise InputError(health["problems"][0])
    return f"the running door has had {health['frames']:,} frames"


def _camera(verifier: Verifier) -> str:
    settings = verifier.settings.camera
    camera, deadline = open_camera(settings.source.get_secret_value(), settings.size), OPEN_S
    started, picture = time.monotonic(), None
    with closing(camera.frames()) as frames:
        for frame in frames:
            waited_s = time.monotonic() - started
            if frame.bgr is not None:
                picture, deadline = frame.bgr, min(deadline, waited_s + SETTLE_S)
                if picture.max() >= ENROLL_BRIGHTNESS:
                    return f"{picture.shape[1]}×{picture.shape[0]}"
            if waited_s > deadline or "starting" not in (camera.problem or "starting"):
                break
    raise InputError(camera.problem or "The picture is black. Uncover the lens, or add light.")


def _pins(verifier: Verifier, in_use: bool) -> str:
    pins = verifier.settings.pins
    board = board_name(pins)
    if board == "none":
        return "none on this computer"
    if board != "mock" and pins.relay != "none" and not pins.relay_active:
        raise InputError("No relay is driven. Flash again with --relay high or --relay low.")
    if board == "pi" and pins.relay_active == "high" and pins.relay != "none" and pins.relay <= 8:
        raise InputError(
            f"GPIO {pins.relay} is pulled up at power-on. Move the relay to GPIO 9 to 27."
        )
    if not in_use:
        Wiring(pins, verifier.home, lambda: None).close()
    return f"{board}, with the relay on GPIO {pins.relay}"


def _clock(verifier: Verifier) -> str:
    if verifier.settings.door.trust_clock:
        return "trusted, as door.trust_clock says"
    if not is_synchronised():
        raise InputError(
            "The clock is not synchronised, so people with hours or an end date stay out. "
            "Run: sudo timedatectl set-ntp true"
        )
    return "synchronised"


def _service(health: dict[str, Any]) -> str:
    if others := health["problems"][0 if health["camera_ok"] else 1 :]:
        raise InputError(" ".join(others))
    return f"running, at {health['frame_ms']} ms a frame"
