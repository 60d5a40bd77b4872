"""Layers that only a loss uses."""

from __future__ import annotations

import keras
from keras import ops

from facelatch.models.arrays import Floats
from facelatch.models.errors import InputError
from facelatch.train.layers import HEAD, Tensor


class Centres(keras.layers.Layer):  # type: ignore[misc]
    """An embedding's cosine to a learnt centre for each person."""

    def __init__(self, people: int, size: int) -> None:
        super().__init__(name=f"{HEAD}_centres", dtype="float32")
        start = keras.initializers.RandomNormal(stddev=0.02)
        self.centres = self.add_weight(shape=(size, people), initializer=start)

    def call(self, embeddings: Tensor) -> Tensor:
        return ops.matmul(ops.normalize(embeddings), ops.normalize(self.centres, axis=0))


class Judge(keras.layers.Layer):  # type: ignore[misc]
    """The logit that each row matches the next, from a weighted L1 distance."""

    def __init__(self, size: int) -> None:
        super().__init__(name=f"{HEAD}_judge", dtype="float32")
        self.kernel = self.add_weight(shape=(size, 1), initializer="glorot_uniform")
        self.bias = self.add_weight(shape=(1,), initializer="zeros")

    def call(self, embeddings: Tensor) -> Tensor:
        return ops.matmul(ops.abs(embeddings[:-1] - embeddings[1:]), self.kernel) + self.bias


def hint_head(mynet: keras.Model, index: int, teacher_maps: Floats) -> Tensor:
    """A guess at the teacher's maps, from the stage of the same size."""
    for stage in (layer.output for layer in mynet.layers if layer.name.startswith("stage")):
        if stage.shape[1:3] == teacher_maps.shape[1:3]:
            return keras.layers.Conv2D(teacher_maps.shape[-1], 1, name=f"{HEAD}{index}")(stage)
    raise InputError("A hint fits no stage of MyNet. Name the teacher's 14×14 or 7×7 maps.")
