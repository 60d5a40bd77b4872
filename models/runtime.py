"""Run one network file, on LiteRT or ONNX Runtime."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from facelatch.models.arrays import Floats, Pixels
from facelatch.models.errors import InputError
from facelatch.models.providers import providers
from facelatch.models.quiet import silenced_stderr

# One uint8 picture in, with or without a channel axis; its float outputs out, with no batch axis.
Network = Callable[[Pixels], Floats]

# What every network, in training too, is given for each pixel value.
INPUT_VALUES = (np.arange(256, dtype=np.float32) - 128) / 64


def as_input(pictures: Pixels) -> Floats:
    """A batch of pictures as N×H×W×C floats."""
    values: Floats = INPUT_VALUES[pictures].reshape(*pictures.shape[:3], -1)
    return values


class LiteRtNetwork:
    provider = "LiteRT"

    def __init__(self, content: bytes, threads: int) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self._interpreter = Interpreter(model_content=content, num_threads=threads)
        (source,) = self._interpreter.get_input_details()
        (result,) = self._interpreter.get_output_details()
        with silenced_stderr():
            self._interpreter.allocate_tensors()
        self._input, self._output = source["index"], result["index"]
        self._shape: tuple[int, ...] = ()
        self._table = INPUT_VALUES
        if source["dtype"] == np.int8:
            step, zero = source["quantization"]
            self._table = np.rint(INPUT_VALUES / step + zero).clip(-128, 127).astype(np.int8)
        step, zero = result["quantization"]
        self._step, self._zero = np.float32(step or 1), np.float32(zero)

    def __call__(self, picture: Pixels) -> Floats:
        batch = cv2.LUT(picture, self._table).reshape(1, *picture.shape[:2], -1)
        if batch.shape != self._shape:
            self._interpreter.resize_tensor_input(self._input, batch.shape)
            self._interpreter.allocate_tensors()
            self._shape = batch.shape
        self._interpreter.set_tensor(self._input, batch)
        self._interpreter.invoke()
        values: Floats = (self._interpreter.get_tensor(self._output)[0] - self._zero) * self._step
        return values


class OnnxNetwork:
    def __init__(self, content: bytes, threads: int, accelerated: bool = False) -> None:
        self._session = onnx_session(content, threads, accelerated)
        self._input = self._session.get_inputs()[0].name

    @property
    def provider(self) -> str:
        """Asked each time, because ONNX Runtime falls back to a slower one without an error."""
        return str(self._session.get_providers()[0])

    def __call__(self, picture: Pixels) -> Floats:
        batch = cv2.LUT(picture, INPUT_VALUES).reshape(1, *picture.shape[:2], -1)
        values: Floats = self._session.run(None, {self._input: batch})[0][0]
        return values


def onnx_session(content: bytes, threads: int, accelerated: bool = False) -> Any:
    try:
        import onnxruntime
    except ImportError:
        raise InputError(
            "ONNX Runtime is not installed. Install facelatch with its `onnx` extra."
        ) from None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Or int8 sums can overflow on x86 without VNNI. Seven-bit weights would double the drift.
    options.add_session_config_entry("session.x64quantprecision", "1")
    available = onnxruntime.get_available_providers() if accelerated else []
    chosen = providers(content, available, onnxruntime.__version__)
    return onnxruntime.InferenceSession(content, options, providers=chosen)
