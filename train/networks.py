"""MyNet and the detector's two networks: plain convolutions that stay fast in int8."""

from __future__ import annotations

import keras
from keras import layers

from facelatch.models.finder import OUTPUTS as FINDER_OUTPUTS
from facelatch.models.front_ends import View
from facelatch.models.refiner import OUTPUTS as REFINER_OUTPUTS
from facelatch.models.refiner import VIEW_SIZE
from facelatch.train.baselines import BASELINES
from facelatch.train.layers import HEAD, Tensor, conv_relu, normalise, residual
from facelatch.train.recipe import Network


def embedder(network: Network, view: View) -> keras.Model:
    """A view in, an embedding out. The caller scales it, because that op is slow in int8."""
    picture = keras.Input(view.shape)
    x = _mynet(picture, network) if network.kind == "mynet" else BASELINES[network.kind](picture)
    x = layers.Flatten()(x)
    if network.is_classic:
        x = layers.Dense(network.embedding, "sigmoid")(x)
    else:
        x = layers.Dense(network.embedding, use_bias=False)(x)
        x = normalise(x) if network.standardised else x
    return keras.Model(picture, x, name="mynet")  # its name in runs and bundles, of any kind


def _mynet(x: Tensor, network: Network) -> Tensor:
    for stage, (width, blocks) in enumerate(zip(network.widths, network.blocks, strict=True)):
        # Padding the top and left puts each cell where a PyTorch teacher has it, for the hints.
        x = layers.ZeroPadding2D(((1, 0), (1, 0)))(x)
        x = layers.LeakyReLU(0.2)(normalise(layers.Conv2D(width, 3, 2, use_bias=False)(x)))
        for _ in range(blocks):
            x = residual(x)
        x = layers.Identity(name=f"stage{stage}")(x)
    return x


def finder() -> keras.Model:
    picture = keras.Input((None, None, 1))
    x = conv_relu(picture, 8, 2)
    x = conv_relu(conv_relu(x, 16, 2), 16)
    x = residual(conv_relu(x, 32, 2))
    x = conv_relu(x, 32)
    return keras.Model(picture, layers.Conv2D(FINDER_OUTPUTS, 1, name=HEAD)(x), name="finder")


def refiner() -> keras.Model:
    picture = keras.Input((VIEW_SIZE, VIEW_SIZE, 1))
    x = conv_relu(picture, 16, 2)
    x = conv_relu(conv_relu(x, 32, 2), 32)
    x = conv_relu(conv_relu(x, 48, 2), 48)
    x = layers.Flatten()(conv_relu(x, 64, 2))
    x = layers.ReLU()(normalise(layers.Dense(128, use_bias=False)(x)))
    return keras.Model(picture, layers.Dense(REFINER_OUTPUTS, name=HEAD)(x), name="refiner")
