"""Someone else's embedder, as a file that a bundle can carry unchanged."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facelatch.models.align import CROP_SIZE
from facelatch.models.bundle import MAX_NETWORK_BYTES, Format, open_network
from facelatch.models.errors import InputError
from facelatch.models.front_ends import View
from facelatch.models.runtime import Feed, onnx_session


@dataclass(frozen=True)
class Foreign:
    content: bytes
    format: Format
    view: View
    feed: Feed


def read_foreign(path: Path, pixel_range: tuple[float, float]) -> Foreign:
    """It gets ArcFace's crop at its own size, in grey, since that is what the gallery keeps."""
    black, white = pixel_range
    if not black < white:
        raise InputError("--pixel-range must rise. Give black, then white, such as 0 255.")
    if path.suffix.lower() not in {".onnx", ".tflite"} or path.stat().st_size > MAX_NETWORK_BYTES:
        raise InputError(f"{path} is not a run, or an ONNX or TFLite file under 500 MB. Give one.")
    content = path.read_bytes()
    try:
        file_format, (_, *shape) = _input_of(content, path.suffix.lower())
        channels_first = shape[0] in (1, 3)
        channels, height, width = shape if channels_first else (shape[2], *shape[:2])
        if height != width or channels not in (1, 3):
            raise ValueError(f"it takes {'×'.join(map(str, shape))}")
        view = View(front_end="none" if channels == 1 else "grey-as-rgb", side=height)
        spread = 255 / (white - black)
        feed = Feed(centre=-black * spread, spread=spread, channels_first=channels_first)
        open_network(content, file_format, 1, feed)(np.zeros(view.shape, np.uint8))
    except Exception as error:  # the runtimes' errors share no base
        raise InputError(
            f"{path} does not run as an embedder ({error}). "
            "It must take one square picture of 1 or 3 channels."
        ) from error
    return Foreign(content, file_format, view, feed)


def _input_of(content: bytes, suffix: str) -> tuple[Format, list[int]]:
    if suffix == ".onnx":
        shape = onnx_session(content, 1).get_inputs()[0].shape
        return "float32.onnx", [side if isinstance(side, int) else CROP_SIZE for side in shape]

    from ai_edge_litert.interpreter import Interpreter

    (source,) = Interpreter(model_content=content).get_input_details()
    quantised = np.issubdtype(source["dtype"], np.integer)
    return "int8.tflite" if quantised else "float32.tflite", source["shape"].tolist()
