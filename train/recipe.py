"""What a recipe file may say, and the defaults."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from facelatch.models.documents import Form, checked, read_values
from facelatch.models.errors import InputError
from facelatch.models.front_ends import View

BUILT_IN = Path(__file__).parent / "recipes"
SMALLEST_CLASSIC_SIDE = 65
Share = Annotated[float, Field(ge=0, le=1)]


class Round(Form):
    steps: PositiveInt = 1000
    muon_rate: NonNegativeFloat = 0.02  # at 0, Adam trains the kernels too
    adam_rate: NonNegativeFloat = 0.003
    warmup_steps: NonNegativeInt = 50
    decay_share: Share = 0.7  # the rates fall in a line to zero over this last part
    drop_every: PositiveInt = 400
    drop_to: Share = 1.0  # at each drop the rates are multiplied by this


class Schedule(Round):
    batch: int = Field(default=64, ge=2, multiple_of=2)  # in pictures, so twice the pairs
    check_every: PositiveInt = 250
    then: tuple[Round, ...] = ()  # further rounds, each from where the last one ended

    @property
    def rounds(self) -> tuple[Round, ...]:
        return (self, *self.then)

    @property
    def total_steps(self) -> int:
        return sum(round.steps for round in self.rounds)


class Network(Form):
    kind: Literal["mynet", "mobilenet", "squeezenet", "googlenet", "tutorial", "koch"] = "mynet"
    widths: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (16, 48, 72, 128)
    blocks: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt] = (0, 0, 3, 2)
    embedding: PositiveInt = 128
    # Batch normalisation of the embedding. In a batch of one pair it makes the two opposite.
    standardised: bool = True

    @property
    def is_classic(self) -> bool:
        """These end in a sigmoid layer, whose values are compared without scaling."""
        return self.kind in {"tutorial", "koch"}


class Losses(Form):
    # "all" compares each face with all others in its batch, and "separate" only with its partner.
    pairs: Literal["all", "separate"] = "all"
    contrastive: NonNegativeFloat = 1.0
    margin: float = Field(default=1.2, gt=0, le=2)
    l1_sigmoid: NonNegativeFloat = 0.0
    arcface: NonNegativeFloat = 0.0
    arcface_margin: float = Field(default=0.3, ge=0, le=1)  # in radians
    arcface_scale: PositiveFloat = 24.0
    distillation: NonNegativeFloat = 1.0  # counts when there is a teacher, or a start to stay near
    # With a teacher: the steps before identities count, and the part of a batch that is in pairs.
    identities_from: NonNegativeInt = 0
    paired_share: Share = 0.5
    teacher_weights: tuple[NonNegativeFloat, ...] = ()  # in the teachers' order; 1 by default
    spread_crowds: bool = False  # part the faces that the teachers put close together
    hint_tensors: tuple[str, ...] = ()  # inner maps of the first teacher
    hint_weights: tuple[NonNegativeFloat, NonNegativeFloat] = (1.0, 0.2)  # over the first round

    @property
    def needs_people(self) -> bool:
        return bool(self.contrastive or self.l1_sigmoid or self.arcface)


class Augment(Form):
    jitter: Share = 0.009  # the shift as a share of the side; turn and scale grow with it
    stretch: Share = 0.0
    sharpening: NonNegativeFloat = 1.2  # stored crops are softer than a camera's
    mirror_share: Share = 0.5
    doorway_share: Share = 0.3  # faces that get bad light, blur or noise
    quarter_turns: bool = False  # each makes a new identity, which suits letters


class EmbedderRecipe(Form):
    task: Literal["embedder"] = "embedder"
    seed: NonNegativeInt = 0
    precision: Literal["float32", "mixed_float16", "mixed_bfloat16"] = "float32"
    align: bool = True  # otherwise each picture is taken whole
    validation_share: float = Field(default=0.08, gt=0, le=0.5)
    validation_ways: NonNegativeInt = 0  # choose the best weights by N-way one-shot tasks
    family_pattern: str = ""  # people whose folders match alike are held back together
    view: View = View()
    network: Network = Network()
    augment: Augment = Augment()
    loss: Losses = Losses()
    schedule: Schedule = Schedule()

    @model_validator(mode="after")
    def _fits_together(self) -> EmbedderRecipe:
        if not self.align and not self.view.side:
            raise ValueError("pictures that are not aligned need view.side")
        if self.network.is_classic and (self.view.side or 0) < SMALLEST_CLASSIC_SIDE:
            raise ValueError(f"that network needs a view.side of {SMALLEST_CLASSIC_SIDE} or more")
        if self.loss.hint_tensors and (self.network.kind != "mynet" or self.view.side):
            raise ValueError("hints need MyNet, and no view.side")
        return self

    @field_validator("family_pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            return re.compile(pattern).pattern
        except re.error as error:
            raise ValueError(f"is not a regular expression: {error}") from None


class DetectorRecipe(Form):
    task: Literal["detector"]
    seed: NonNegativeInt = 0
    validation_share: float = Field(default=0.08, gt=0, le=0.5)
    finder: Schedule = Schedule()
    refiner: Schedule = Schedule()


Recipe = EmbedderRecipe | DetectorRecipe


def file_or_built_in(name: Path, folder: Path, kind: str) -> Path:
    path = name if name.is_file() else folder / f"{name}.toml"
    if not path.is_file():
        built_in = ", ".join(sorted(path.stem for path in folder.glob("*.toml")))
        raise InputError(f"{name} is not a {kind}. Give a TOML file, or one of: {built_in}.")
    return path


def read_recipe(name: Path) -> Recipe:
    path = file_or_built_in(name, BUILT_IN, "recipe")
    values = read_values(path)
    if isinstance(values, dict) and values.get("task") == "detector":
        return checked(DetectorRecipe, values, path)
    return checked(EmbedderRecipe, values, path)
