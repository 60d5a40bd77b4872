"""USB cameras and network streams."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator

import cv2

from facelatch.device.cameras.live import OPEN_S, STALL_S
from facelatch.models.arrays import Pixels
from facelatch.models.errors import InputError


def silence_opencv() -> None:
    """OpenCV and FFmpeg print a stream's whole address when it fails, password and all."""
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def stream(url: str) -> Generator[Pixels, None, None]:
    # Setting any option drops OpenCV's preference for TCP, so that is repeated here.
    os.environ.setdefault(
        "OPENCV_FFMPEG_CAPTURE_OPTIONS", "rtsp_transport;tcp|analyzeduration;500000"
    )
    options = {
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: int(OPEN_S * 1000),  # these work only while opening
        cv2.CAP_PROP_READ_TIMEOUT_MSEC: int(STALL_S * 1000),
        cv2.CAP_PROP_N_THREADS: 1,  # each further decoding thread holds a frame back
    }
    capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, [n for pair in options.items() for n in pair])
    yield from _read(capture, "it does not answer. Check the address, the user and the password.")


def usb(device: int | str, size: tuple[int, int]) -> Generator[Pixels, None, None]:
    os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", str(int(STALL_S)))
    capture = cv2.VideoCapture(device, cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY)
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
    yield from _read(capture, "it does not open. Plug it in, and join the `video` group.")


def _read(capture: cv2.VideoCapture, advice: str) -> Generator[Pixels, None, None]:
    try:
        if not capture.isOpened():
            raise InputError(advice)
        while (result := capture.read())[0]:
            yield result[1]
    finally:
        capture.release()
