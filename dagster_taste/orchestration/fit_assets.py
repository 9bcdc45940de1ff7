"""The fit, and the convergence gate behind it."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from dagster_taste.analysis import MODEL_VERSION
from dagster_taste.lab.bundle import Bundle
from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration import metadata, stages
from dagster_taste.orchestration.naming import Names
from dagster_taste.orchestration.steps import ON_FIT_QUEUE, ON_WAREHOUSE_QUEUE, study_step


def fit_asset(lab: Lab, names: Names) -> dg.AssetsDefinition:
    @dg.asset(
        key=names.asset("fit"),
        deps=[names.asset("design")],
        description="The Bayesian model for the study's kind. Unchanged files are not refitted.",
        group_name=names.of("model"),
        kinds={"stan"},
        code_version=MODEL_VERSION,
        partitions_def=names.partitions,
        op_tags=ON_FIT_QUEUE,
    )
    def fit(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        with study_step(context) as name:
            bundle, reused = stages.fit(lab, name)
        # A failure is passed on, not raised: the gate can reach the warehouse to record it.
        outcome = bundle.results.failure or "fitted"
        return dg.MaterializeResult(
            metadata={"outcome": outcome, "reused": reused, **_diagnostics(bundle)}
        )

    return fit


def convergence_check(lab: Lab, names: Names) -> dg.AssetsDefinition:
    spec = dg.AssetCheckSpec(
        "converged",
        asset=names.asset("fit"),
        description="The sampler finished and converged. Otherwise nothing is published.",
        blocking=True,
        partitions_def=names.partitions,
    )

    @dg.multi_asset_check(
        name=names.of("convergence_gate"), specs=[spec], op_tags=ON_WAREHOUSE_QUEUE
    )
    def gate(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        with study_step(context) as name:
            bundle = stages.gate(lab, name)
        yield dg.AssetCheckResult(
            passed=bundle.results.failure is None,
            severity=dg.AssetCheckSeverity.ERROR,
            description=bundle.results.failure,
            metadata=_diagnostics(bundle),
        )

    return gate


def _diagnostics(bundle: Bundle) -> dict[str, Any]:
    """Nothing for a kind that is solved exactly, or for a sampler that crashed."""
    fits = bundle.results.tables.get("fit_diagnostics")
    if fits is None or fits.is_empty():
        return {}
    return {
        "max_rhat": fits["max_rhat"].max(),
        "min_ess": fits["min_ess"].min(),
        "divergences": fits["divergences"].sum(),
        "diagnostics": metadata.markdown_table(fits.columns, fits.rows()),
    }
