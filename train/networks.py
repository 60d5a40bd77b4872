"""MyNet and the detector's two networks: plain 3×3 convolutions that stay fast in int8."""

from __future__ import annotations

from typing import Any

import keras
from keras import layers

from facelatch.models.align import WINDOW_SHAPE
from facelatch.models.finder import OUTPUTS as FINDER_OUTPUTS
from facelatch.models.refiner import OUTPUTS as REFINER_OUTPUTS
from facelatch.models.refiner import VIEW_SIZE
from facelatch.train.recipe import MyNetShape

Tensor = Any
HEAD = "head"  # output layers, whose scale matters, have this in their name


def _normalise(x: Tensor, gain: float = 1.0) -> Tensor:
    initial = keras.initializers.Constant(gain)
    return layers.BatchNormalization(momentum=0.95, epsilon=1e-5, gamma_initializer=initial)(x)


def _conv(x: Tensor, width: int, stride: int = 1, padding: str = "same", gain: float = 1) -> Tensor:
    return _normalise(layers.Conv2D(width, 3, stride, padding, use_bias=False)(x), gain)


def _conv_relu(x: Tensor, width: int, stride: int = 1) -> Tensor:
    return layers.ReLU()(_conv(x, width, stride))


def _residual(x: Tensor) -> Tensor:
    width = x.shape[-1]
    return layers.Add()([x, _conv(_conv_relu(x, width), width, gain=0.3)])


def mynet(shape: MyNetShape) -> keras.Model:
    """NR and grey in, an embedding out.

    The caller scales it to unit length, because that op is slow in int8.
    """
    x = picture = keras.Input((*WINDOW_SHAPE, 2))
    for stage, (width, blocks) in enumerate(zip(shape.widths, shape.blocks, strict=True)):
        # Padding the top and left puts each cell where a PyTorch teacher has it, for the hints.
        x = layers.ZeroPadding2D(((1, 0), (1, 0)))(x)
        x = layers.LeakyReLU(0.2)(_conv(x, width, 2, "valid"))
        for _ in range(blocks):
            x = _residual(x)
        x = layers.Identity(name=f"stage{stage}")(x)
    x = layers.Dense(shape.embedding, use_bias=False)(layers.Flatten()(x))
    return keras.Model(picture, _normalise(x), name="mynet")


def finder() -> keras.Model:
    picture = keras.Input((None, None, 1))
    x = _conv_relu(picture, 8, 2)
    x = _conv_relu(_conv_relu(x, 16, 2), 16)
    x = _residual(_conv_relu(x, 32, 2))
    x = _conv_relu(x, 32)
    return keras.Model(picture, layers.Conv2D(FINDER_OUTPUTS, 1, name=HEAD)(x), name="finder")


def refiner() -> keras.Model:
    picture = keras.Input((VIEW_SIZE, VIEW_SIZE, 1))
    x = _conv_relu(picture, 16, 2)
    x = _conv_relu(_conv_relu(x, 32, 2), 32)
    x = _conv_relu(_conv_relu(x, 48, 2), 48)
    x = layers.Flatten()(_conv_relu(x, 64, 2))
    x = layers.ReLU()(_normalise(layers.Dense(128, use_bias=False)(x)))
    return keras.Model(picture, layers.Dense(REFINER_OUTPUTS, name=HEAD)(x), name="refiner")
