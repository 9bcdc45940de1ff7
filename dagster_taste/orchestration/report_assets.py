"""The study's report and the lab's digest, after the results."""

from contextlib import suppress

import dagster as dg

from dagster_taste.errors import SettingsError
from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration import metadata
from dagster_taste.orchestration.digests import write_digest
from dagster_taste.orchestration.naming import Names
from dagster_taste.orchestration.reports import REPORT_VERSION, refresh_reports, write_report
from dagster_taste.orchestration.steps import ON_WAREHOUSE_QUEUE, study_step
from dagster_taste.report.digest_page import headline
from dagster_taste.warehouse.panels import refresh_histories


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
        op_tags=ON_WAREHOUSE_QUEUE,
    )
    def report(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        with study_step(context) as name:
            path = write_report(lab, name)
        return dg.MaterializeResult(
            metadata={"path": dg.MetadataValue.path(path), "bytes": path.stat().st_size}
        )

    return report


def digest_asset(lab: Lab, names: Names) -> dg.AssetsDefinition:
    @dg.asset(
        key=names.asset("digest"),
        deps=[names.asset("results_database")],
        description="Flags and alerts that are new since the last digest, blocked studies and "
        "failures. It also brings histories and reports up to date with lab.toml's aliases.",
        group_name=names.of("reports"),
        kinds={"html"},
        op_tags=ON_WAREHOUSE_QUEUE,
    )
    def digest(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        # The digest itself tells of a bad lab.toml.
        with suppress(SettingsError):
            refresh_histories(lab)
        path, topics = write_digest(lab)
        for reason in set(refresh_reports(lab)[1].values()):
            context.log.warning(reason)
        tables = {t.title: metadata.markdown_table(t.header, t.rows) for t in topics if t.rows}
        return dg.MaterializeResult(
            metadata={"summary": headline(topics), "path": dg.MetadataValue.path(path), **tables}
        )

    return digest
