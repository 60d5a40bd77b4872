"""Which of ONNX Runtime's providers to ask for, and where TensorRT keeps its engines."""

from __future__ import annotations

import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import platformdirs

TENSORRT, CUDA, CPU = (f"{name}ExecutionProvider" for name in ("Tensorrt", "CUDA", "CPU"))
LIBRARIES = Path("/usr/lib")
BOARD_MODEL = Path("/proc/device-tree/model")


def board_model() -> str:
    return BOARD_MODEL.read_text(errors="replace") if BOARD_MODEL.exists() else ""


def providers(content: bytes, available: Collection[str], runtime_version: str) -> list[Any]:
    chosen: list[Any] = [name for name in (CUDA,) if name in available] + [CPU]
    if TENSORRT in available:
        options = {
            "trt_fp16_enable": True,
            "trt_int8_enable": b"DequantizeLinear" in content,  # its scales are in the graph
            "trt_engine_cache_enable": True,
            "trt_engine_cache_path": str(_engine_folder(content, runtime_version)),
        }
        chosen.insert(0, (TENSORRT, options))
    return chosen


def _engine_folder(content: bytes, runtime_version: str) -> Path:
    """An engine is stale once the model, ONNX Runtime, TensorRT or the GPU changes."""
    tensorrt = sorted(path.name for path in LIBRARIES.glob("*/libnvinfer.so.*"))
    gpu = board_model()
    key = hashlib.sha256(content + repr((runtime_version, tensorrt, gpu)).encode()).hexdigest()
    folder = platformdirs.user_cache_path("facelatch") / f"engine-{key[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder
