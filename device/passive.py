"""A passive liveness check, with a MiniFASNet file that the owner supplies."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from facelatch.models.arrays import Pixels
from facelatch.models.detection import Box
from facelatch.models.errors import InputError
from facelatch.models.runtime import onnx_session

SIDE = 80
CONTEXT = 2.7  # it judges by the paper's edge and the hands too
LIVE_CLASS = 1


class PassiveCheck:
    def __init__(self, path: Path) -> None:
        try:
            self._session = onnx_session(path.read_bytes(), 1)
            self._input = self._session.get_inputs()[0].name
            self.score(np.zeros((SIDE, SIDE, 3), np.uint8), (20, 20, 60, 60))
        except InputError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no base
            raise InputError(
                f"{path} does not run as MiniFASNet ({error}). "
                "Give an ONNX file that takes 3×80×80, or remove door.passive_model."
            ) from error

    def score(self, frame_bgr: Pixels, face_box: Box) -> float:
        """The chance that the face is live. The cut slides to stay inside the frame."""
        box = np.array(face_box)
        frame_size, size = np.array(frame_bgr.shape[1::-1]), box[2:] - box[:2]
        size = size * min(CONTEXT, *(frame_size / size))
        corner = np.clip((box[:2] + box[2:] - size) / 2, 0, np.maximum(frame_size - size, 0))
        (x0, y0), (x1, y1) = corner.astype(int), np.ceil(corner + size).astype(int)
        cut = cv2.resize(frame_bgr[y0:y1, x0:x1], (SIDE, SIDE))
        batch = cut.transpose(2, 0, 1)[None].astype(np.float32)
        logits = self._session.run(None, {self._input: batch})[0].reshape(3)
        odds = np.exp(logits - logits.max())
        return float(odds[LIVE_CLASS] / odds.sum())
