"""A study's tables, and the training behind each row."""

from __future__ import annotations

import json
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import keras
from scipy import stats

from facelatch.train.embedder_task import EmbedderTask
from facelatch.train.faces import Faces
from facelatch.train.history import read_history
from facelatch.train.metrics import interval
from facelatch.train.progress import console
from facelatch.train.recipe import EmbedderRecipe
from facelatch.train.sampling import Split
from facelatch.train.trainer import train_embedder

Table = list[dict[str, object]]


@dataclass(frozen=True)
class Share:
    """With its 95% confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def counted(cls, count: int, trials: int) -> Share:
        return cls(count / trials, *interval(count, trials))

    @classmethod
    def mean_of(cls, values: Sequence[float]) -> Share:
        mean, reach = statistics.fmean(values), stats.t.ppf(0.975, len(values) - 1)
        reach *= statistics.stdev(values) / len(values) ** 0.5
        return cls(mean, max(mean - reach, -1), min(mean + reach, 1))

    @classmethod
    def over_seeds(cls, counts: Sequence[int], trials: int) -> Share:
        """One seed's interval covers the trials' luck alone, and several seeds' training's too."""
        if len(counts) == 1:
            return cls.counted(counts[0], trials)
        return cls.mean_of([count / trials for count in counts])

    def __str__(self) -> str:
        return f"{100 * self.value:.1f} ({100 * self.low:.1f} to {100 * self.high:.1f})"


@dataclass
class Report:
    out: Path
    tables: dict[str, Table] = field(default_factory=dict)
    _costs: dict[str, list[tuple[EmbedderRecipe, int, float]]] = field(default_factory=dict)

    def train(
        self, row: str, recipe: EmbedderRecipe, faces: Faces, split: Split, part: str = "seed"
    ) -> EmbedderTask:
        console.print(f"{row}, {part} {recipe.seed}")
        name = "-".join(re.findall(r"\w+", row.lower()))
        run = self.out / "runs" / name / f"{part}-{recipe.seed}"
        keras.utils.clear_session()
        task = train_embedder(recipe, faces, split, run)
        cpu_s = read_history(run, task.network.name)[-1]["cpu_s"]
        self._costs.setdefault(row, []).append((recipe, task.network.count_params(), cpu_s))
        return task

    def write(self) -> None:
        self.tables["Size and training"] = [_cost(row, runs) for row, runs in self._costs.items()]
        (self.out / "results.json").write_text(json.dumps(self.tables, indent=2, default=vars))
        sections = [f"## {title}\n\n{_markdown(table)}" for title, table in self.tables.items()]
        sections += [f"![{path.stem}]({path.name})" for path in sorted(self.out.glob("*.png"))]
        (self.out / "report.md").write_text("\n\n".join(sections) + "\n")


def _cost(row: str, runs: list[tuple[EmbedderRecipe, int, float]]) -> dict[str, object]:
    recipe, parameters, _ = runs[0]
    return {
        "": row,
        "Input": "×".join(map(str, recipe.view.shape)),
        "Parameters": parameters,
        "MB as float32": round(4 * parameters / 1e6, 1),
        "Pictures a run": recipe.schedule.total_steps * recipe.schedule.batch,
        "Runs": len(runs),
        "CPU minutes": round(sum(cpu_s for *_, cpu_s in runs) / 60, 1),
    }


def cell(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value)


def _markdown(table: Table) -> str:
    lines = [list(table[0]), ["---"] * len(table[0]), *(map(cell, row.values()) for row in table)]
    return "\n".join(
        "| " + " | ".join(c.replace("|", r"\|") for c in line) + " |" for line in lines
    )
