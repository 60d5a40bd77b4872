"""Video files and folders of frames, read whole, on their own clock."""

from __future__ import annotations

from collections.abc import Generator
from pathlib import Path

import cv2
from natsort import natsorted

from facelatch.device.cameras.frames import Frame
from facelatch.models.errors import InputError
from facelatch.models.pictures import pictures_under, read_photo

FOLDER_FPS = 10


class VideoFile:
    problem: str | None = None

    def __init__(self, path: Path) -> None:
        self._path = path

    def frames(self) -> Generator[Frame, None, None]:
        # Absolute, so that FFmpeg cannot take the start of a name for a protocol.
        capture = cv2.VideoCapture(str(self._path.absolute()), cv2.CAP_FFMPEG)
        try:
            ok, picture = capture.read()
            if not ok:
                raise InputError(f"{self._path} is not a video that can be read. Give an MP4 file.")
            step_s, at_s = 1 / max(capture.get(cv2.CAP_PROP_FPS), 1), 0.0
            while ok:
                yield Frame(at_s, picture)
                ok, picture = capture.read()
                stamp_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                at_s = stamp_s if stamp_s > at_s else at_s + step_s  # raw streams have no stamps
        finally:
            capture.release()


class FrameFolder:
    problem: str | None = None

    def __init__(self, folder: Path) -> None:
        self._paths = natsorted(pictures_under(folder), key=str)  # so that 2 comes before 10
        if not self._paths:
            raise InputError(f"{folder} holds no pictures. Give a folder of frames.")

    def frames(self) -> Generator[Frame, None, None]:
        for number, path in enumerate(self._paths):
            yield Frame(number / FOLDER_FPS, read_photo(path)[0])
