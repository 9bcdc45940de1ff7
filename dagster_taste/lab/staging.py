"""A study between two steps, as one file, so that steps share nothing but the lab folder."""

import io
import json
import zipfile
from dataclasses import asdict, dataclass
from typing import Literal

import polars as pl

from dagster_taste import kinds
from dagster_taste.atomic import replacing
from dagster_taste.lab.folder import Lab
from dagster_taste.studies.settings import study_settings
from dagster_taste.study import Finding, Results, Study

Stage = Literal["validated", "fitted"]


@dataclass(frozen=True)
class Provenance:
    """What a study was made from, for its record."""

    source: str | None = None
    """The entry of the inbox."""
    split: str | None = None
    """The setting, as JSON."""
    series: str | None = None
    checksum: str | None = None
    settings: str | None = None


@dataclass(frozen=True)
class StagedStudy:
    """A study with the fingerprint of its files. `results` is empty until it is fitted."""

    fingerprint: str
    study: Study
    results: Results
    provenance: Provenance = Provenance()


def save_staged(lab: Lab, stage: Stage, staged: StagedStudy) -> None:
    study, results = staged.study, staged.results
    manifest = {
        "fingerprint": staged.fingerprint,
        "provenance": asdict(staged.provenance),
        "kind": study.kind,
        "model_version": kinds.model_version(study.kind),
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


def load_staged(lab: Lab, stage: Stage, study: str, fingerprint: str) -> StagedStudy | None:
    """The staged study, or None when it comes from other files or from an older model."""
    path = lab.study_folder(study) / f"{stage}.zip"
    if not path.exists():
        return None
    with zipfile.ZipFile(path) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        if manifest["fingerprint"] != fingerprint:
            return None
        # Format 1 does not name the version, which was 1.
        if stage == "fitted" and manifest.get("model_version", "1") != kinds.model_version(
            manifest["kind"]
        ):
            return None
        rows = pl.read_parquet(archive.read("rows.parquet"))
        tables = {
            name: pl.read_parquet(archive.read(f"tables/{name}.parquet"))
            for name in manifest["tables"]
        }
    settings = study_settings(manifest["settings"], manifest["kind"])
    return StagedStudy(
        fingerprint,
        Study(study, manifest["kind"], settings, rows, _findings(manifest["study_findings"])),
        Results(tables, _findings(manifest["results_findings"]), manifest["failure"]),
        Provenance(**manifest.get("provenance", {})),
    )


def _findings(stored: list[dict]) -> tuple[Finding, ...]:
    return tuple(Finding(**finding) for finding in stored)
