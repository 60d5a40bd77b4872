import numpy as np
import pytest

from facelatch.models.front_ends import View
from facelatch.train.loop import predict
from facelatch.train.networks import embedder
from facelatch.train.recipe import Network


@pytest.mark.parametrize(
    ("kind", "side", "size", "parameters"),
    [
        ("tutorial", 105, 4096, 6464 + 401_536 + 524_544 + 2_097_664 + 75_501_568),
        ("koch", 105, 4096, 38_947_648),
        # Within 4% of the published networks without their classifiers, plus our last layer.
        ("mobilenet", 64, 128, pytest.approx(3_228_864 + 131_072, rel=0.01)),
        ("squeezenet", 64, 128, pytest.approx(722_496 + 65_536, rel=0.04)),
        ("googlenet", 64, 128, pytest.approx(5_973_552 + 131_072, rel=0.04)),
    ],
)
def test_published_networks_have_their_published_size(kind, side, size, parameters):
    view = View(front_end="none", side=side)
    network = embedder(Network(kind=kind, embedding=size), view)
    assert network.count_params() == parameters
    if kind == "squeezenet":
        assert predict(network, np.zeros((2, *view.shape), np.uint8)).shape == (2, size)
