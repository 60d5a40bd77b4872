"""From what the owner typed to a camera."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Generator
from functools import partial
from pathlib import Path

from facelatch.device.cameras.frames import Camera
from facelatch.device.cameras.gstreamer import csi_pipeline, gstreamer
from facelatch.device.cameras.live import Driver, LiveCamera
from facelatch.device.cameras.opencv import silence_opencv, stream, usb
from facelatch.device.cameras.pi import pi_camera, pi_cameras
from facelatch.device.cameras.recorded import FrameFolder, VideoFile
from facelatch.models.arrays import Pixels
from facelatch.models.errors import InputError

VIDEO_DEVICES = Path("/sys/class/video4linux")
Size = tuple[int, int]


def open_camera(source: str, size: Size) -> Camera:
    silence_opencv()
    source = source.strip()
    if driver := _driver(source, size):
        # The label reaches logs, and an address or a pipeline may hold a password anywhere.
        secret = "://" in source or source.startswith("gst:")
        return LiveCamera(driver, f"Camera {source.partition(':')[0] if secret else source}")
    path = Path(source).expanduser()
    if source and os.path.isdir(path):  # noqa: PTH112 - pathlib raises for an overlong name
        return FrameFolder(path)
    if os.path.isfile(path):  # noqa: PTH113
        return VideoFile(path)
    shown = "That" if set(source) & set("@?:") else repr(source)  # it may be a mistyped address
    raise InputError(
        f"{shown} is not a camera, a file or a folder. "
        "Give auto, pi, csi, a number, /dev/video0, an rtsp:// or http:// address, or a path."
    )


def _driver(source: str, size: Size) -> Driver | None:
    if source == "auto":
        return partial(_first_camera, size)
    if board := re.fullmatch(r"(pi|csi)(?::(\d))?", source):
        number = int(board[2] or 0)
        if board[1] == "pi":
            return partial(pi_camera, number, size)
        return partial(gstreamer, csi_pipeline(number, size), size)
    if source.startswith("gst:"):
        return partial(gstreamer, source.removeprefix("gst:"), size)
    if re.fullmatch(r"\d{1,3}", source):
        return partial(usb, int(source), size)
    if source.startswith(("/dev/video", "/dev/v4l/")):
        return partial(usb, source, size)
    if scheme := re.match(r"(rtsps?|https?)://", source, re.IGNORECASE):
        return partial(stream, scheme[0].lower() + source[scheme.end() :])
    return None


def attached_cameras() -> list[str]:
    """Sources for the cameras that are plugged in, the board's own first."""
    if sys.platform != "linux":
        return ["0"]
    found = [f"pi:{number}" for number in pi_cameras()]
    usb_cameras = []
    for device in sorted(VIDEO_DEVICES.glob("video*")):
        if (device / "name").read_text().startswith("vi-output"):  # a Jetson's CSI port
            found.append(f"csi:{len(found)}")
        # A Pi lists its codecs here too, and a webcam adds a second node for metadata.
        elif "/usb" in str(device.resolve()) and (device / "index").read_text().strip() == "0":
            usb_cameras.append(f"/dev/{device.name}")
    return found + usb_cameras


def _first_camera(size: Size) -> Generator[Pixels, None, None]:
    """Looks anew at each try, since a camera that is plugged in again may get another number."""
    cameras = attached_cameras()
    driver = _driver(cameras[0], size) if cameras else None
    if not driver:
        raise InputError("none was found. Plug one in, or name a source with --camera.")
    yield from driver()
