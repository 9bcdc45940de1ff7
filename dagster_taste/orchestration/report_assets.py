"""The study's report, after its results."""

import dagster as dg

from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration.naming import Names
from dagster_taste.orchestration.reports import REPORT_VERSION, write_report
from dagster_taste.orchestration.steps import study_step


def report_asset(lab: Lab, names: Names) -> dg.AssetsDefinition:
    @dg.asset(
        key=names.asset("report"),
        deps=[names.asset("results_database")],
        description="The panel leader's report, each panelist's private page, and the index. "
        "For a blocked or failed study, the step that stops it writes the report.",
        group_name=names.of("reports"),
        kinds={"html"},
        code_version=REPORT_VERSION,
        partitions_def=names.partitions,
    )
    def report(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        with study_step(context) as name:
            path = write_report(lab, name)
        return dg.MaterializeResult(
            metadata={"path": dg.MetadataValue.path(path), "bytes": path.stat().st_size}
        )

    return report
