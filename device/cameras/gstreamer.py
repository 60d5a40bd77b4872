"""GStreamer pipelines, which is how a Jetson reads its CSI cameras.

The pipeline runs in `gst-launch-1.0`. PyPI's OpenCV has no GStreamer, and a process can always
be ended when the camera's driver hangs.
"""

from __future__ import annotations

import io
import os
import select
import shlex
import shutil
import subprocess
from collections.abc import Generator

import cv2
import numpy as np

from facelatch.device.cameras.live import OPEN_S, STALL_S
from facelatch.models.arrays import Pixels
from facelatch.models.errors import InputError

LAUNCHER = "gst-launch-1.0"


def csi_pipeline(sensor: int, size: tuple[int, int]) -> str:
    """`nvvidconv` stretches, so it is asked for the sensor's shape, which is then cropped."""
    width, height = size
    margin = max(round((height * 16 / 9 - width) / 2), 0)
    scaled = f"width={width + 2 * margin},height={height},pixel-aspect-ratio=1/1"
    return (
        f"nvarguscamerasrc sensor-id={sensor} "
        "! video/x-raw(memory:NVMM),width=1920,height=1080,framerate=30/1 "
        f"! nvvidconv ! video/x-raw,format=BGRx,{scaled} ! videocrop left={margin} right={margin}"
    )


def gstreamer(pipeline: str, size: tuple[int, int]) -> Generator[Pixels, None, None]:
    if not shutil.which(LAUNCHER):
        raise InputError(f"{LAUNCHER} is missing. Install the gstreamer1.0-tools package.")
    width, height = size
    # Four bytes a pixel leave no padding in a row. Square pixels keep a face's shape.
    caps = f"video/x-raw,format=BGRx,width={width},height={height},pixel-aspect-ratio=1/1"
    # Frames get a pipe of their own, because NVIDIA's elements print on standard output.
    reading, writing = os.pipe()
    words = shlex.split(f"{pipeline} ! videoconvert ! videoscale ! {caps} ! fdsink fd={writing}")
    with io.FileIO(reading) as pipe:
        with io.FileIO(writing, "w"):
            silent = subprocess.DEVNULL  # errors repeat the pipeline, which may hold a password
            process = subprocess.Popen(
                [LAUNCHER, "-q", *words],
                stdin=silent,
                stdout=silent,
                stderr=silent,
                pass_fds=[writing],
            )
        try:
            picture = _read_picture(pipe, size, OPEN_S)
            if picture is None:
                raise InputError(f"the pipeline gives no frames. Try it in {LAUNCHER}.")
            while picture is not None:
                yield picture
                picture = _read_picture(pipe, size, STALL_S)
        finally:
            process.kill()
            process.wait()


def _read_picture(pipe: io.FileIO, size: tuple[int, int], wait_s: float) -> Pixels | None:
    picture = np.empty((size[1], size[0], 4), np.uint8)
    unfilled = picture.data.cast("B")
    while unfilled:
        count = pipe.readinto(unfilled) if select.select([pipe], [], [], wait_s)[0] else 0
        if not count:
            return None
        unfilled = unfilled[count:]
    return cv2.cvtColor(picture, cv2.COLOR_BGRA2BGR)
