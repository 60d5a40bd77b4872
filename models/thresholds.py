"""From the false-accept rate that the owner wants to a distance."""

from __future__ import annotations

from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from facelatch.models.documents import Form

Rate = Annotated[float, Field(gt=0, lt=1)]
Distance = Annotated[float, Field(ge=0, le=2)]


class Thresholds(Form):
    """The distance within which each share of strangers' pairs lies, rarest first."""

    points: Annotated[tuple[tuple[Rate, Distance], ...], Field(min_length=2)]
    pairs: PositiveInt
    measured_down_to: Rate  # rarer points come from a fitted tail

    @model_validator(mode="after")
    def _rise(self) -> Thresholds:
        if any(a[0] >= b[0] or a[1] > b[1] for a, b in pairwise(self.points)):
            raise ValueError("rates and distances must rise together")
        return self

    def distance(self, false_accept_rate: float, chances: int = 1) -> float:
        """Each reference that a stranger is compared with is one more chance."""
        rates, distances = zip(*self.points, strict=True)
        wanted = np.log(false_accept_rate / max(chances, 1))
        return float(np.interp(wanted, np.log(rates), distances, left=0))
