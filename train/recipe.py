"""What a recipe file may say, and the defaults."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, field_validator

from facelatch.models.documents import Form, checked, read_values
from facelatch.models.errors import InputError

BUILT_IN = Path(__file__).parent / "recipes"
Share = Annotated[float, Field(ge=0, le=1)]


class Schedule(Form):
    steps: PositiveInt = 1000
    batch: int = Field(default=64, ge=8)
    muon_rate: NonNegativeFloat = 0.02
    adam_rate: NonNegativeFloat = 0.003
    warmup_steps: NonNegativeInt = 50
    decay_share: Share = 0.7  # the rates fall in a line to zero over this last part
    check_every: PositiveInt = 250


class MyNetShape(Form):
    widths: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (16, 48, 72, 128)
    blocks: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt] = (0, 0, 3, 2)
    embedding: PositiveInt = 128


class Losses(Form):
    contrastive: NonNegativeFloat = 1.0
    margin: float = Field(default=1.2, gt=0, le=2)
    distillation: NonNegativeFloat = 1.0  # counts only when a teacher is given
    teacher_weights: tuple[NonNegativeFloat, ...] = ()  # in the teachers' order; 1 by default
    hint_tensors: tuple[str, ...] = ()  # inner maps of the first teacher
    hint_weights: tuple[NonNegativeFloat, NonNegativeFloat] = (1.0, 0.2)  # first step, last step


class MyNetRecipe(Form):
    task: Literal["mynet"] = "mynet"
    seed: NonNegativeInt = 0
    validation_share: float = Field(default=0.08, gt=0, le=0.5)
    family_pattern: str = ""  # people whose folder names match alike are held back together
    mirror_share: Share = 0.5
    doorway_share: Share = 0.3  # faces that get bad light, blur or noise
    network: MyNetShape = MyNetShape()
    loss: Losses = Losses()
    schedule: Schedule = Schedule()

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


Recipe = MyNetRecipe | DetectorRecipe


def read_recipe(name: Path) -> Recipe:
    """From a file, or by the name of a built-in recipe."""
    path = name if name.is_file() else BUILT_IN / f"{name}.toml"
    if not path.is_file():
        built_in = ", ".join(sorted(path.stem for path in BUILT_IN.glob("*.toml")))
        raise InputError(f"{name} is not a recipe. Give a TOML file, or one of: {built_in}.")
    values = read_values(path)
    if isinstance(values, dict) and values.get("task") == "detector":
        return checked(DetectorRecipe, values, path)
    return checked(MyNetRecipe, values, path)
