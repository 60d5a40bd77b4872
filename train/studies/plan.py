"""A study's file: its protocol, and a recipe for each row of its tables."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt

from facelatch.models.documents import Form, checked, read_values
from facelatch.train.recipe import EmbedderRecipe, file_or_built_in

Values = dict[str, Any]


class _Recipes(Form):
    shared: Values = Field(default={})  # what every row's recipe starts from
    rows: dict[str, Values] = Field(default={})


class _File(_Recipes):
    protocol: Literal["orl", "omniglot", "nr"]
    rows: Annotated[dict[str, Values], Field(min_length=1)]
    small: _Recipes = _Recipes()  # what changes for an hour on a CPU


class _Row(EmbedderRecipe):
    seeds: PositiveInt = 1


@dataclass(frozen=True)
class Plan:
    protocol: str
    rows: dict[str, list[EmbedderRecipe]]  # a recipe for each seed


def read_plan(name: Path, published: bool) -> Plan:
    path = file_or_built_in(name, Path(__file__).parent, "study")
    file = checked(_File, read_values(path), path)
    scales = [file] if published else [file, file.small]
    rows = {}
    for title in file.rows:
        parts = [part for scale in scales for part in (scale.shared, scale.rows.get(title, {}))]
        row = checked(_Row, reduce(_merged, parts), f"{path}, row {title!r}")
        values = row.model_dump(exclude={"seeds", "seed"})
        rows[title] = [EmbedderRecipe(**values, seed=row.seed + n) for n in range(row.seeds)]
    return Plan(file.protocol, rows)


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {name: _merged(base.get(name), value) for name, value in changes.items()}
