"""A study between two steps, as one file, so that steps share nothing but the lab folder."""

import io
import json
import zipfile
from dataclasses import asdict, dataclass
from typing import Literal

import polars as pl

from dagster_taste.lab.atomic import replacing
from dagster_taste.lab.folder import Lab
from dagster_taste.settings import StudySettings
from dagster_taste.study import Finding, Results, Study

Stage = Literal["validated", "fitted"]


@dataclass(frozen=True)
class Bundle:
    """`results` is empty until the study is fitted."""

    fingerprint: str
    study: Study
    results: Results

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (*self.study.findings, *self.results.findings)

    @property
    def rows_table(self) -> str:
        return "scores" if self.study.kind == "profile" else "judgements"


def save_bundle(lab: Lab, stage: Stage, bundle: Bundle) -> None:
    study, results = bundle.study, bundle.results
    manifest = {
        "fingerprint": bundle.fingerprint,
        "kind": study.kind,
        "settings": study.settings.model_dump(mode="json", exclude_unset=True),
        "study_findings": [asdict(finding) for finding in study.findings],
        "results_findings": [asdict(finding) for finding in results.findings],
        "failure": results.failure,
        "tables": list(results.tables),
    }
    frames = {"rows": study.rows} | {f"tables/{name}": t for name, t in results.tables.items()}
    path = lab.study_folder(study.name) / f"{stage}.zip"
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        for name, frame in frames.items():
            buffer = io.BytesIO()
            frame.write_parquet(buffer)
            archive.writestr(f"{name}.parquet", buffer.getvalue())


def load_bundle(lab: Lab, stage: Stage, study: str, fingerprint: str) -> Bundle | None:
    """The staged study, or None when none was staged from the files with this fingerprint."""
    path = lab.study_folder(study) / f"{stage}.zip"
    if not path.exists():
        return None
    with zipfile.ZipFile(path) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        if manifest["fingerprint"] != fingerprint:
            return None
        rows = pl.read_parquet(archive.read("rows.parquet"))
        tables = {
            name: pl.read_parquet(archive.read(f"tables/{name}.parquet"))
            for name in manifest["tables"]
        }
    settings = StudySettings.model_validate(manifest["settings"])
    return Bundle(
        fingerprint,
        Study(study, manifest["kind"], settings, rows, _findings(manifest["study_findings"])),
        Results(tables, _findings(manifest["results_findings"]), manifest["failure"]),
    )


def _findings(stored: list[dict]) -> tuple[Finding, ...]:
    return tuple(Finding(**finding) for finding in stored)
