"""A simulated study with its truth, in memory or as files that `taste run` reads."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
import tomlkit

from dagster_taste.reading.study_files import SETTINGS_FILE, TRUTH_FILE
from dagster_taste.settings import StudySettings
from dagster_taste.study import Study


@dataclass(frozen=True)
class Simulated:
    settings: StudySettings
    rows: pl.DataFrame
    truth: dict[str, pl.DataFrame]
    headers: Mapping[str, str | None] = field(default_factory=dict)
    """What the file calls some columns of the rows. None leaves one out."""

    def study(self, name: str = "simulated") -> Study:
        return Study(name, self.settings.kind, self.settings, self.rows)

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        filled = [column.name for column in self.rows if column.null_count() < len(column)]
        rows = self.rows.select(filled).drop("source_file", "source_row", "count", strict=False)
        rows = rows.drop(c for c, header in self.headers.items() if header is None)
        rows = rows.rename({c: header for c, header in self.headers.items() if header})
        if "score" in rows:
            rows.pivot("attribute", values="score").write_csv(folder / "scores.csv")
        else:
            rows.write_csv(folder / "answers.csv")
        settings = tomlkit.dumps(self.settings.model_dump(exclude_unset=True))
        (folder / SETTINGS_FILE).write_text(settings, encoding="utf-8")
        truth = {name: frame.to_dicts() for name, frame in self.truth.items()}
        (folder / TRUTH_FILE).write_text(json.dumps(truth, indent=1), encoding="utf-8")


def numbered(prefix: str, count: int) -> list[str]:
    """Labels that sort in their own order."""
    return [f"{prefix}{i:0{len(str(count))}}" for i in range(1, count + 1)]
