"""What a teacher network says about each training face."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from facelatch.models.align import CROP_SIZE, WINDOW
from facelatch.models.arrays import Floats
from facelatch.models.errors import InputError
from facelatch.train.cache import cached_rows, fingerprint
from facelatch.train.faces import Faces

HINT_STEPS_PER_DEVIATION = 24  # hints are stored as int8, which then spans ±5 deviations
STATISTICS_FACES = 256


class OnnxTeacher:
    """An embedder with ArcFace's input: N×3×112×112, RGB, from −1 to 1."""

    def __init__(self, path: Path, hints: Sequence[str]) -> None:
        import onnx
        import onnxruntime

        try:
            model = onnx.load(path)
            self.outputs = [model.graph.output[0].name, *hints]
            model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in hints)
            providers = ["CUDAExecutionProvider", "CPUExecutionProvider"]
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # a face per core is twice as fast as sharing each
            self.session = onnxruntime.InferenceSession(
                model.SerializeToString(),
                options,
                providers=[p for p in providers if p in onnxruntime.get_available_providers()],
            )
            self(np.zeros((1, CROP_SIZE, CROP_SIZE, 3), np.uint8))
        except Exception as error:  # protobuf's and ONNX Runtime's errors share no base
            raise InputError(
                f"{path} does not run as a teacher ({error}). It must take N×3×112×112 "
                f"and have the tensors that the recipe names as hints: {list(hints)}."
            ) from error

    def __call__(self, crops_bgr: Floats) -> list[Floats]:
        inputs = crops_bgr[..., ::-1].transpose(0, 3, 1, 2).astype(np.float32) / 127.5 - 1
        name = self.session.get_inputs()[0].name
        # One at a time suits teachers with a fixed batch, and is no slower on a CPU.
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            answers = list(
                pool.map(lambda x: self.session.run(self.outputs, {name: x[None]}), inputs)
            )
        embeddings, *maps = (np.concatenate(parts) for parts in zip(*answers, strict=True))
        return [embeddings.reshape(len(inputs), -1), *map(_cut_to_window, maps)]


def _cut_to_window(maps_nchw: Floats) -> Floats:
    stride = CROP_SIZE // maps_nchw.shape[2]
    rows, columns = (slice(side.start // stride, side.stop // stride) for side in WINDOW)
    return maps_nchw[:, :, rows, columns].transpose(0, 2, 3, 1)


def ask_teacher(path: Path, hints: Sequence[str], faces: Faces) -> tuple[Floats, list[Floats]]:
    """Each face's embedding, and its standardised inner maps as int8."""
    teacher = OnnxTeacher(path, hints)
    sample = np.unique(np.linspace(0, len(faces) - 1, STATISTICS_FACES).astype(int))
    _, *sample_maps = teacher(faces.colour_crops(sample.tolist()))
    statistics = [(m.mean((0, 1, 2)), m.std((0, 1, 2)) + 1e-6) for m in sample_maps]

    def compute(rows: range) -> dict[str, Floats]:
        embeddings, *maps = teacher(faces.colour_crops(rows))
        arrays = {"embeddings": embeddings}
        for index, (values, (mean, deviation)) in enumerate(zip(maps, statistics, strict=True)):
            steps = np.rint((values - mean) * (HINT_STEPS_PER_DEVIATION / deviation))
            arrays[f"hint{index}"] = steps.clip(-127, 127).astype(np.int8)
        return arrays

    key = "teacher-" + fingerprint([faces.key, path.read_bytes(), *hints])
    arrays = cached_rows(key, len(faces), compute, f"Asking {path.name}")
    return arrays["embeddings"], [arrays[f"hint{index}"] for index in range(len(hints))]
