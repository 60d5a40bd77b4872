"""The Raspberry Pi's own cameras, through Picamera2."""

from __future__ import annotations

from collections.abc import Generator
from concurrent import futures
from typing import Any

from facelatch.device.cameras.live import STALL_S
from facelatch.models.arrays import Pixels
from facelatch.models.errors import InputError


def pi_cameras() -> list[int]:
    """libcamera lists USB cameras too, and those are better read directly."""
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError):  # ValueError is apt's simplejpeg meeting numpy 2
        return []
    cameras = enumerate(Picamera2.global_camera_info())
    return [number for number, camera in cameras if "/usb" not in camera["Id"]]


def pi_camera(number: int, size: tuple[int, int]) -> Generator[Pixels, None, None]:
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError):
        raise InputError(
            "Picamera2 does not load. Install apt's python3-picamera2, and make the virtual "
            "environment with --system-site-packages and the system's numpy."
        ) from None
    try:
        camera = Picamera2(number)
    except (IndexError, RuntimeError):  # which of them depends on the version
        raise InputError("it is missing or in use. Check the ribbon cable.") from None
    try:
        camera.configure(
            # A preview may expose for longer than a video, which helps at dusk.
            camera.create_preview_configuration(
                main={
                    "size": (size[0] & ~1, size[1] & ~1),
                    "format": "RGB888",
                },  # B, G, R in memory
                sensor={"output_size": _whole_view(camera.sensor_modes, size)},
                queue=False,  # or a capture could return a frame from before the call
            )
        )
        camera.start()
        while True:
            yield camera.capture_array("main", wait=STALL_S)
    except futures.TimeoutError:  # not the built-in class on Python 3.10
        camera.cancel_all_and_flush()  # the job is still queued, and would block `close`
    finally:
        camera.close()


def _whole_view(modes: list[dict[str, Any]], size: tuple[int, int]) -> tuple[int, int]:
    """The smallest mode that sees the whole sensor. Left to itself, a v2 camera sees 39% of it."""
    widest = max(mode["crop_limits"][2] for mode in modes)
    whole = sorted(mode["size"] for mode in modes if mode["crop_limits"][2] >= 0.95 * widest)
    width, height = next((mode for mode in whole if mode[0] >= size[0]), whole[-1])
    return width, height
