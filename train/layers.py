"""The pieces that the networks share."""

from __future__ import annotations

from typing import Any

import keras
from keras import layers

Tensor = Any
HEAD = "head"  # output layers, whose scale matters, have this in their name
MOMENTUM = 0.95  # of batch normalisation; Keras's own is too slow for short runs


def normalise(x: Tensor, gain: float = 1.0) -> Tensor:
    initial = keras.initializers.Constant(gain)
    return layers.BatchNormalization(momentum=MOMENTUM, epsilon=1e-5, gamma_initializer=initial)(x)


def conv_relu(x: Tensor, width: int, stride: int = 1, size: int = 3) -> Tensor:
    return layers.ReLU()(normalise(layers.Conv2D(width, size, stride, "same", use_bias=False)(x)))


def residual(x: Tensor) -> Tensor:
    width = x.shape[-1]
    branch = layers.Conv2D(width, 3, padding="same", use_bias=False)(conv_relu(x, width))
    return layers.Add()([x, normalise(branch, gain=0.3)])
