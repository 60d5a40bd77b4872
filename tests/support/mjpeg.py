"""A network camera whose picture a test can change."""

from contextlib import contextmanager
from types import SimpleNamespace

import cv2

from facelatch.device.bench.mjpeg import streaming
from support.data import noisy


@contextmanager
def mjpeg_camera(picture):
    camera = SimpleNamespace(picture=picture)

    def jpegs():
        while True:
            yield cv2.imencode(".jpg", noisy(camera.picture))[1].tobytes()

    with streaming(jpegs, fps=10) as camera.url:
        yield camera
