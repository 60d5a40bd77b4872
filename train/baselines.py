"""Published networks to set beside MyNet, each up to its last feature map.

SqueezeNet and GoogLeNet get batch normalisation, without which they barely start in a short run.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable

import keras
from keras import layers

from facelatch.train.layers import MOMENTUM, Tensor, conv_relu

# Widths of the 1×1 branch, the 3×3 branch's two layers, the 5×5 branch's two, and the pooled one.
INCEPTION_STAGES = (
    ((64, 96, 128, 16, 32, 32), (128, 128, 192, 32, 96, 64)),
    (
        (192, 96, 208, 16, 48, 64),
        (160, 112, 224, 24, 64, 64),
        (128, 128, 256, 24, 64, 64),
        (112, 144, 288, 32, 64, 64),
        (256, 160, 320, 32, 128, 128),
    ),
    ((256, 160, 320, 32, 128, 128), (384, 192, 384, 48, 128, 128)),
)
FIRE_STAGES = ((16, 16), (32, 32), (48, 48, 64, 64))  # version 1.1's squeezed widths


def mobilenet(x: Tensor) -> Tensor:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it expects one or three channels
        network = keras.applications.MobileNet(
            x.shape[1:], include_top=False, weights=None, input_tensor=x, pooling="avg"
        )
    for layer in network.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = MOMENTUM
    return network.output


def squeezenet(x: Tensor) -> Tensor:
    x = conv_relu(x, 64, 2)
    for stage in FIRE_STAGES:
        x = _pool(x)
        for width in stage:
            x = conv_relu(x, width, size=1)
            x = layers.Concatenate()([conv_relu(x, 4 * width, size=size) for size in (1, 3)])
    return layers.GlobalAveragePooling2D()(x)


def googlenet(x: Tensor) -> Tensor:
    x = _pool(conv_relu(x, 64, 2, size=7))
    x = conv_relu(conv_relu(x, 64, size=1), 192)
    for stage in INCEPTION_STAGES:
        x = _pool(x)
        for one, before_three, three, before_five, five, pooled in stage:
            branches = [
                conv_relu(x, one, size=1),
                conv_relu(conv_relu(x, before_three, size=1), three),
                conv_relu(conv_relu(x, before_five, size=1), five, size=5),
                conv_relu(_pool(x, 1), pooled, size=1),
            ]
            x = layers.Concatenate()(branches)
    return layers.GlobalAveragePooling2D()(x)


def tutorial(x: Tensor) -> Tensor:
    for width, size in ((64, 10), (128, 7), (256, 4)):
        x = layers.Dropout(0.25)(
            layers.MaxPooling2D()(layers.Conv2D(width, size, activation="relu")(x))
        )
    return layers.Conv2D(512, 4, activation="relu")(x)


def koch(x: Tensor) -> Tensor:
    for width, size in ((64, 10), (128, 7), (128, 4)):
        x = layers.MaxPooling2D()(layers.Conv2D(width, size, activation="relu")(x))
    return layers.Conv2D(256, 4, activation="relu")(x)


def _pool(x: Tensor, stride: int = 2) -> Tensor:
    return layers.MaxPooling2D(3, stride, "same")(x)


BASELINES: dict[str, Callable[[Tensor], Tensor]] = {
    build.__name__: build for build in (mobilenet, squeezenet, googlenet, tutorial, koch)
}
