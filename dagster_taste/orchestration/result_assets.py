"""The result tables and the database that holds them: one step, as they are one transaction."""

from collections.abc import Iterator

import dagster as dg

from dagster_taste.lab.folder import Lab
from dagster_taste.orchestration import metadata, stages
from dagster_taste.orchestration.design_assets import ROW_TABLES
from dagster_taste.orchestration.naming import Names
from dagster_taste.orchestration.steps import ON_WAREHOUSE_QUEUE, study_step
from dagster_taste.tables import TABLES
from dagster_taste.tables.history import HISTORY_TABLES
from dagster_taste.warehouse.store import study_tables


def result_assets(lab: Lab, names: Names) -> dg.AssetsDefinition:
    fit, database = names.asset("fit"), names.asset("results_database")
    tables = [name for name, table in TABLES.items() if not table.detail and name not in ROW_TABLES]
    details = [(table.name, table.description) for table in TABLES.values() if table.detail]
    specs = [
        *(
            dg.AssetSpec(
                names.asset(table),
                deps=[fit],
                description=TABLES[table].description,
                metadata=metadata.table_schema(TABLES[table]),
                kinds={"duckdb"},
                # A study fills only the tables of its kind.
                skippable=True,
            )
            for table in tables
        ),
        dg.AssetSpec(
            database,
            deps=[names.asset(table) for table in tables],
            description="results.duckdb, with the study's rows, findings, results and status.",
            metadata={"detail_tables": metadata.markdown_table(["table", "holds"], details)},
            kinds={"duckdb"},
        ),
    ]
    unflagged = dg.AssetCheckSpec(
        "no_panelist_flagged",
        asset=names.asset("panelist_performance"),
        description="Warns when a panelist is flagged, or has an alert in the panel's history. "
        "The results are published either way.",
        partitions_def=names.partitions,
    )

    @dg.multi_asset(
        name=names.of("publish"),
        specs=specs,
        check_specs=[unflagged],
        group_name=names.of("results"),
        partitions_def=names.partitions,
        op_tags=ON_WAREHOUSE_QUEUE,
    )
    def publish(
        context: dg.AssetExecutionContext,
    ) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
        with study_step(context) as name:
            bundle = stages.publish(lab, name)
        frames = dict(bundle.results.tables)
        if bundle.study.settings.panel is not None:
            stored = study_tables(lab, name)
            frames |= {t.name: stored[t.name] for t in HISTORY_TABLES if stored[t.name].height}
        counts = {bundle.rows_table: bundle.study.rows.height, "studies": 1}
        counts |= {"findings": len(bundle.findings)} | {t: f.height for t, f in frames.items()}
        for table in (table for table in tables if table in counts):
            shown = {"dagster/row_count": counts[table]}
            if (frame := frames.get(table)) is not None:
                shown = metadata.headline(table, frame) | metadata.table_contents(frame)
            yield dg.MaterializeResult(asset_key=names.asset(table), metadata=shown)
        yield dg.MaterializeResult(
            asset_key=database,
            metadata={
                "path": dg.MetadataValue.path(lab.results),
                "dagster/row_count": sum(counts.values()),
                "preview": metadata.markdown_table(["table", "rows"], counts.items()),
            },
        )
        yield metadata.flag_check(
            unflagged, frames.get("panelist_performance"), frames.get("panelist_history")
        )

    return publish
