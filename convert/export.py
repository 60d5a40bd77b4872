"""Write one Keras network in each file format."""

from __future__ import annotations

import contextlib
import io
import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf
import tf2onnx
from onnxruntime import quantization
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from facelatch.models.arrays import Floats, Pixels
from facelatch.models.bundle import Format
from facelatch.models.quiet import silenced_stderr
from facelatch.models.runtime import as_input

INPUT = "pixels"


def export(
    network: keras.Model, samples: list[Pixels], formats: Sequence[Format]
) -> dict[Format, bytes]:
    """`samples` are real inputs, from which int8 takes each tensor's range."""
    # A fixed batch of one keeps out shape ops, which XNNPACK cannot run.
    signature = [tf.TensorSpec((1, *network.input_shape[1:]), tf.float32, INPUT)]
    function = tf.function(lambda x: network(x, training=False), signature, autograph=False)
    batches = [as_input(sample[None]) for sample in samples]
    frozen = cache(lambda: convert_variables_to_constants_v2(function.get_concrete_function()))
    as_onnx = cache(lambda: tf2onnx.convert.from_function(function, signature, opset=17)[0])
    writers: dict[Format, Callable[[], bytes]] = {
        "float32.tflite": lambda: _converter(frozen()).convert(),
        "float16.tflite": lambda: _tflite_float16(frozen()),
        "int8.tflite": lambda: _tflite_int8(frozen(), batches),
        "float32.onnx": lambda: as_onnx().SerializeToString(),
        "int8.onnx": lambda: _onnx_int8(as_onnx(), batches),
    }
    logging.disable(logging.WARNING)  # the converters narrate every step
    try:
        with contextlib.redirect_stdout(io.StringIO()), silenced_stderr():
            return {name: write() for name, write in writers.items() if name in formats}
    finally:
        logging.disable(logging.NOTSET)


def _converter(frozen: Any) -> Any:
    return tf.lite.TFLiteConverter.from_concrete_functions([frozen])


def _tflite_float16(frozen: Any) -> bytes:
    converter = _converter(frozen)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.target_spec.supported_types = [tf.float16]
    return bytes(converter.convert())


def _tflite_int8(frozen: Any, batches: list[Floats]) -> bytes:
    converter = _converter(frozen)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([batch] for batch in batches)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


class _Feed(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, batches: list[Floats]) -> None:
        self._batches: Iterator[dict[str, Floats]] = ({INPUT: b} for b in batches)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._batches, None)


def _onnx_int8(model: Any, batches: list[Floats]) -> bytes:
    # A symmetric range wastes half of its steps after a ReLU, so it cannot afford outliers too.
    # Percentiles need samples of one shape.
    methods = quantization.CalibrationMethod
    method = methods.Percentile if len({batch.shape for batch in batches}) == 1 else methods.MinMax
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        source.write_bytes(model.SerializeToString())
        quantization.quantize_static(
            source,
            target,
            _Feed(batches),
            quant_format=quantization.QuantFormat.QDQ,
            per_channel=True,
            calibrate_method=method,
            # TensorRT wants every zero point at 0, and the bias in float.
            extra_options={
                "ActivationSymmetric": True,
                "WeightSymmetric": True,
                "QuantizeBias": False,
                "CalibPercentile": 99.99,
            },
        )
        return target.read_bytes()
