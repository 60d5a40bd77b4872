"""Muon for convolution kernels. Keras's own Muon hands them all to AdamW."""

from __future__ import annotations

from typing import Any

import keras
from keras import ops

from facelatch.train.layers import HEAD, Tensor
from facelatch.train.recipe import Schedule

MOMENTUM = 0.9
# Batch normalisation hides a kernel's scale, so a growing norm would only shrink the steps.
NORM_CAP_PER_ROOT_ROW = 0.6


def rates(step: Tensor, schedule: Schedule) -> tuple[Tensor, Tensor]:
    """Muon's and Adam's. In each round they go up in a line, level, then down in a line."""
    step, muon, adam = ops.cast(step, "float32"), 0.0, 0.0
    for round in schedule.rounds:
        rising = (step + 1) / (round.warmup_steps + 1)
        falling = (round.steps - step) / max(round.decay_share * round.steps, 1)
        share = ops.clip(ops.minimum(rising, falling), 0, 1)
        share *= ops.power(round.drop_to, ops.floor(ops.maximum(step, 0) / round.drop_every))
        muon, adam = muon + share * round.muon_rate, adam + share * round.adam_rate
        step = step - round.steps
    return muon, adam


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same directions with all singular values near 1, by Newton-Schulz iteration."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = ops.transpose(matrix) if tall else matrix
    x = x / (ops.sqrt(ops.sum(ops.square(x))) + 1e-12)
    for _ in range(5):
        gram = ops.matmul(x, ops.transpose(x))
        x = 3.4445 * x + ops.matmul(-4.775 * gram + 2.0315 * ops.matmul(gram, gram), x)
    return ops.transpose(x) if tall else x


def _is_hidden_matrix(variable: Any) -> bool:
    """A depthwise kernel has one column, and so no directions to even out."""
    return len(variable.shape) > 1 and variable.shape[-1] > 1 and HEAD not in variable.path


class Muon(keras.optimizers.Adam):  # type: ignore[misc]
    """Orthogonalised momentum for hidden kernels, and Adam for the rest."""

    def __init__(self, schedule: Schedule) -> None:
        super().__init__(learning_rate=1.0, beta_2=0.99 if schedule.muon_rate else 0.999)
        self._schedule = schedule

    def build(self, variables: list[Any]) -> None:
        super().build(variables)
        self._hidden = {
            self._get_variable_index(variable)
            for variable in variables
            if self._schedule.muon_rate and _is_hidden_matrix(variable)
        }

    def update_step(self, gradient: Tensor, variable: Any, learning_rate: Tensor) -> None:
        muon_rate, adam_rate = rates(self.iterations, self._schedule)
        index = self._get_variable_index(variable)
        if index not in self._hidden:
            super().update_step(gradient, variable, adam_rate)
            return
        rows = variable.shape[-1]
        momentum = MOMENTUM * self._momentums[index] + gradient
        self.assign(self._momentums[index], momentum)
        direction = orthogonalised(ops.reshape(gradient + MOMENTUM * momentum, (-1, rows)))
        kernel = variable - muon_rate * ops.reshape(direction, variable.shape)
        norm = ops.sqrt(ops.sum(ops.square(kernel)))
        self.assign(variable, kernel * ops.minimum(1.0, NORM_CAP_PER_ROOT_ROW * rows**0.5 / norm))
