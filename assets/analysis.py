"""The steps before publishing: validation, the fit, and the convergence gate behind it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import dagster as dg

from dagster_taste import kinds
from dagster_taste.assets import metadata
from dagster_taste.assets.resource import TasteLab
from dagster_taste.assets.steps import asset_spec, check_spec, step_options, study_step
from dagster_taste.lab import steps
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.forgotten_people import ForgottenPeople
from dagster_taste.lab.inbox import input_files
from dagster_taste.lab.staging import StagedStudy
from dagster_taste.lab.warehouse.store import study_states
from dagster_taste.reading.forgotten import redacted
from dagster_taste.rules import expectations
from dagster_taste.study import listed
from dagster_taste.validation.suites import CHECKS, by_check


def design_assets(lab: TasteLab) -> dg.AssetsDefinition:
    files, design = asset_spec(lab, "session_files"), asset_spec(lab, "design")
    checks = [check_spec(lab, "design", n, description=d, blocking=True) for n, d in CHECKS.items()]

    @dg.multi_asset(specs=[files, design], check_specs=checks, **step_options(lab, "validate"))
    def validate(context: dg.AssetExecutionContext) -> Iterator[Any]:
        with study_step(lab, context) as (folder, name):
            paths, staged = steps.validate(folder, name)
        study = staged.study
        forgotten = partial(ForgottenPeople(folder).among, name)
        sizes = [
            (redacted(file.name, study.settings.panel, forgotten), file.stat().st_size)
            for path in paths
            for file in input_files(path)
        ]
        shown: Any = {"dagster/row_count": len(sizes)}
        shown["preview"] = metadata.markdown_table(["file", "bytes"], sizes)
        version = dg.DataVersion(staged.fingerprint)
        yield dg.MaterializeResult(asset_key=files.key, data_version=version, metadata=shown)
        found = [(f.severity, f.message, f.source_file, f.source_row) for f in study.findings]
        shown = {"kind": study.kind, "blocked": study.blocked, "dagster/row_count": len(study.rows)}
        shown["findings"] = metadata.markdown_table(["severity", "message", "file", "row"], found)
        yield dg.MaterializeResult(asset_key=design.key, metadata=shown)
        suites = kinds.named(study.kind).suites if study.kind else ()
        # Rows that could not be read were not checked, which is not the same as passing.
        of_design = {each["meta"]["rule"] for each in expectations(suites)}
        checked = all(error.rule in of_design for error in study.errors)
        for name, raised in by_check(study.findings, suites).items():
            yield metadata.design_check(design.key, name, raised, checked)

    return validate


def fit_asset(lab: TasteLab) -> dg.AssetsDefinition:
    spec, policy = asset_spec(lab, "fit"), lab.options.retry_policy

    @dg.multi_asset(specs=[spec], pool=lab.options.pool, **step_options(lab, "_fit", "taste_fits"))
    def fit(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        with study_step(lab, context) as (folder, study):
            staged, reused = steps.fit(folder, study)
        results = staged.results
        crashed = results.failure and "fit_diagnostics" not in results.tables
        if crashed and policy and context.retry_number < policy.max_retries:
            raise dg.Failure(results.failure)
        # The last failure is passed on, not raised: the gate can reach the warehouse to record it.
        model = f"{staged.study.kind} {kinds.model_version(staged.study.kind)}"
        shown: Any = {"outcome": results.failure or "fitted", "model": model, "reused": reused}
        return dg.MaterializeResult(metadata=shown | _diagnostics(staged))

    return fit


def convergence_check(lab: TasteLab) -> dg.AssetsDefinition:
    about = "The sampler finished and converged. Otherwise nothing is published."
    spec = check_spec(lab, "fit", "converged", description=about, blocking=True)

    @dg.multi_asset_check(specs=[spec], can_subset=True, **step_options(lab, "convergence_gate"))
    def gate(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        with study_step(lab, context) as (folder, study):
            if not study:
                step: Any = context.op_execution_context
                step.log_event(_every_fit_converged(folder, spec))
                return
            staged = steps.gate(folder, study)
        failure, shown = staged.results.failure, _diagnostics(staged)
        yield dg.AssetCheckResult(passed=not failure, description=failure, metadata=shown)

    return gate


def _every_fit_converged(lab: Lab, spec: dg.AssetCheckSpec) -> dg.AssetCheckEvaluation:
    """For "Execute" in the UI, which names no study."""
    failed = [study for study, state in study_states(lab).items() if state.status == "failed"]
    about = f"The analysis failed for {listed(failed)}." if failed else "No study has failed."
    return dg.AssetCheckEvaluation(spec.asset_key, spec.name, not failed, description=about)


def _diagnostics(staged: StagedStudy) -> dict[str, Any]:
    """Nothing for a kind that is solved exactly, or for a sampler that crashed."""
    fits = staged.results.tables.get("fit_diagnostics")
    if fits is None or fits.is_empty():
        return {}
    return {
        "max_rhat": fits["max_rhat"].max(),
        "min_ess": fits["min_ess"].min(),
        "divergences": fits["divergences"].sum(),
        "diagnostics": metadata.markdown_table(fits.columns, fits.rows()),
    }
