"""Run one network file, on LiteRT or ONNX Runtime."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from pydantic import PositiveFloat

from facelatch.models.arrays import Floats, Pixels
from facelatch.models.documents import Form
from facelatch.models.errors import InputError
from facelatch.models.providers import providers
from facelatch.models.quiet import silenced_stderr

# One uint8 picture in, with or without a channel axis; its float outputs out, with no batch axis.
Network = Callable[[Pixels], Floats]
KEPT_SHAPES = 8


class Feed(Form):
    """How a network wants its pixels. The kit's own networks take the defaults."""

    centre: float = 128
    spread: PositiveFloat = 64
    channels_first: bool = False

    @property
    def values(self) -> Floats:
        return (np.arange(256, dtype=np.float32) - self.centre) / self.spread

    def batch(self, picture: Pixels, table: Floats) -> Floats:
        batch = cv2.LUT(picture, table).reshape(1, *picture.shape[:2], -1)
        return batch.transpose(0, 3, 1, 2).copy() if self.channels_first else batch


OWN_FEED = Feed()


def as_input(pictures: Pixels) -> Floats:
    """A batch of pictures as N×H×W×C floats."""
    values: Floats = OWN_FEED.values[pictures].reshape(*pictures.shape[:3], -1)
    return values


class LiteRtNetwork:
    provider = "LiteRT"

    def __init__(self, content: bytes, threads: int, feed: Feed = OWN_FEED) -> None:
        self._content, self._threads = content, threads
        self._idle: list[Any] = [self._open()]
        self._by_shape: dict[tuple[int, ...], Any] = {}
        (source,) = self._idle[0].get_input_details()
        (result,) = self._idle[0].get_output_details()
        self._input, self._output = source["index"], result["index"]
        self._feed, self._table = feed, feed.values
        if np.issubdtype(source["dtype"], np.integer):
            (step, zero), limits = source["quantization"], np.iinfo(source["dtype"])
            steps = np.rint(feed.values / (step or 1) + zero)
            self._table = steps.clip(limits.min, limits.max).astype(source["dtype"])
        step, zero = result["quantization"]
        self._step, self._zero = np.float32(step or 1), np.float32(zero)

    def __call__(self, picture: Pixels) -> Floats:
        batch = self._feed.batch(picture, self._table)
        interpreter = self._by_shape.get(batch.shape) or self._resized(batch.shape)
        interpreter.set_tensor(self._input, batch)
        interpreter.invoke()
        values: Floats = (interpreter.get_tensor(self._output)[0] - self._zero) * self._step
        return values

    def _open(self) -> Any:
        from ai_edge_litert.interpreter import Interpreter

        interpreter = Interpreter(model_content=self._content, num_threads=self._threads)
        with silenced_stderr():
            interpreter.allocate_tensors()
        return interpreter

    def _resized(self, shape: tuple[int, ...]) -> Any:
        """Resizing is slow, and a pyramid asks for the same few shapes in every frame."""
        if len(self._by_shape) == KEPT_SHAPES:
            self._idle.append(self._by_shape.pop(next(iter(self._by_shape))))
        interpreter = self._idle.pop() if self._idle else self._open()
        interpreter.resize_tensor_input(self._input, shape)
        interpreter.allocate_tensors()
        self._by_shape[shape] = interpreter
        return interpreter


class OnnxNetwork:
    def __init__(
        self, content: bytes, threads: int, feed: Feed = OWN_FEED, accelerated: bool = False
    ) -> None:
        self._feed, self._table = feed, feed.values
        self._session = onnx_session(content, threads, accelerated)
        self._input = self._session.get_inputs()[0].name

    @property
    def provider(self) -> str:
        """Asked each time, because ONNX Runtime falls back to a slower one without an error."""
        return str(self._session.get_providers()[0])

    def __call__(self, picture: Pixels) -> Floats:
        batch = self._feed.batch(picture, self._table)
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
