"""Where training runs: one processor, or a share of each batch on each of several."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import keras
import numpy as np

from facelatch.models.arrays import Floats
from facelatch.models.errors import InputError


def device_names() -> list[str]:
    """Every GPU, or else the CPU."""
    if keras.backend.backend() != "tensorflow":
        return [str(name) for name in keras.distribution.list_devices()]
    import tensorflow as tf

    found = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return [device.name.removeprefix("/device:").lower() for device in found]


@contextmanager
def training_scope(precision: str = "float32") -> Iterator[None]:
    """Networks that are built in this compute at that precision, on all devices."""
    with ExitStack() as stack:
        if len(names := device_names()) > 1:
            if keras.backend.backend() == "tensorflow":
                import tensorflow as tf

                strategy = tf.distribute.MirroredStrategy([f"/{name}" for name in names])
                stack.enter_context(strategy.scope())
            else:
                stack.enter_context(keras.distribution.DataParallel().scope())
        stack.callback(keras.config.set_dtype_policy, keras.config.dtype_policy())
        keras.config.set_dtype_policy(precision)
        yield


def replicas(model: keras.Model) -> int:
    """How many shares TensorFlow needs a batch cut into. JAX cuts it unaided."""
    strategy = getattr(model, "distribute_strategy", None)
    return int(strategy.num_replicas_in_sync) if strategy else 1


def shared_out(batch: dict[str, Floats], model: keras.Model) -> Any:
    if (count := replicas(model)) == 1:
        return batch
    if len(batch["pixels"]) % (2 * count):
        raise InputError(f"With {count} devices, make the batch a multiple of {2 * count}.")
    # Whole pairs are dealt in turn, so that each device gets some of every kind.
    shares = np.arange(len(batch["pixels"])).reshape(-1, count, 2).swapaxes(0, 1)
    return model.distribute_strategy.experimental_distribute_values_from_function(
        lambda replica: {
            name: keras.ops.convert_to_tensor(
                values[shares[replica.replica_id_in_sync_group].ravel()]
            )
            for name, values in batch.items()
        }
    )
