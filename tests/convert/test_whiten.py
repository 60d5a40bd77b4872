import numpy as np

from facelatch.convert.whiten import whiten
from facelatch.models.front_ends import View
from facelatch.train.loop import predict
from facelatch.train.networks import embedder
from facelatch.train.recipe import Network


def test_the_folded_layer_gives_what_the_chosen_matrix_would():
    random, offers = np.random.default_rng(0), []
    network = embedder(Network(widths=(4, 4, 4, 4), blocks=(0, 0, 0, 0), embedding=8), View())
    network.layers[-1].set_weights(list(random.uniform(0.5, 2, (4, 8))))
    pictures = random.integers(0, 256, (64, 96, 80, 2), np.uint8)
    before = predict(network, pictures)
    whiten(network, before, lambda *offer: offers.append(offer) or len(offers) == 3)
    mean, matrix = offers[2]
    np.testing.assert_allclose(predict(network, pictures), (before - mean) @ matrix, atol=1e-4)
