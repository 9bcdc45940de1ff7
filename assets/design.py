"""From session files to a validated design: one step, since each step costs CPU."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from dagster_taste import kinds
from dagster_taste.assets import metadata
from dagster_taste.assets.resource import TasteLab
from dagster_taste.assets.steps import asset_spec, check_spec, step_options, study_step
from dagster_taste.lab.inbox import input_files
from dagster_taste.pipeline import steps
from dagster_taste.validation.suites import CHECKS, by_check


def design_assets(lab: TasteLab) -> dg.AssetsDefinition:
    files, design = asset_spec(lab, "session_files"), asset_spec(lab, "design")
    checks = [check_spec(lab, "design", n, description=d, blocking=True) for n, d in CHECKS.items()]

    @dg.multi_asset(specs=[files, design], check_specs=checks, **step_options(lab, "validate"))
    def validate(context: dg.AssetExecutionContext) -> Iterator[Any]:
        with study_step(lab, context) as (folder, name):
            paths, staged = steps.validate(folder, name)
        study = staged.study
        sizes = [(file.name, file.stat().st_size) for path in paths for file in input_files(path)]
        shown: Any = {"dagster/row_count": len(sizes)}
        shown["preview"] = metadata.markdown_table(["file", "bytes"], sizes)
        version = dg.DataVersion(staged.fingerprint)
        yield dg.MaterializeResult(asset_key=files.key, data_version=version, metadata=shown)
        found = [(f.severity, f.message, f.source_file, f.source_row) for f in study.findings]
        shown = {"kind": study.kind, "blocked": study.blocked, "dagster/row_count": len(study.rows)}
        shown["findings"] = metadata.markdown_table(["severity", "message", "file", "row"], found)
        yield dg.MaterializeResult(asset_key=design.key, metadata=shown)
        suites = kinds.named(study.kind).suites if study.kind else ()
        for name, raised in by_check(study.findings, suites).items():
            # Rows that could not be read were not checked, which is not the same as passing.
            checked = not (study.blocked and study.rows.is_empty())
            yield metadata.design_check(design.key, name, raised, checked)

    return validate
