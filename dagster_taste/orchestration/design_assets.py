"""From session files to a validated design: one step, since each step costs CPU."""

from collections.abc import Iterator

import dagster as dg

from dagster_taste import validation
from dagster_taste.lab.folder import Lab
from dagster_taste.lab.inbox import input_files
from dagster_taste.orchestration import metadata, stages
from dagster_taste.orchestration.naming import Names
from dagster_taste.orchestration.steps import ON_WAREHOUSE_QUEUE, study_step
from dagster_taste.tables import TABLES

ROW_TABLES = ("scores", "judgements")


def design_assets(lab: Lab, names: Names) -> dg.AssetsDefinition:
    files, design = names.asset("session_files"), names.asset("design")
    specs = [
        dg.AssetSpec(
            files,
            description="The study's session files and study.toml in the lab's inbox.",
            kinds={"csv", "excel"},
        ),
        *(
            dg.AssetSpec(
                names.asset(table),
                deps=[files],
                description=f"{TABLES[table].description} Published together with the results.",
                metadata=metadata.table_schema(TABLES[table]),
                kinds={"polars"},
                skippable=True,
            )
            for table in ROW_TABLES
        ),
        dg.AssetSpec(
            design,
            deps=[names.asset(table) for table in ROW_TABLES],
            description="Who tasted what, checked. An error blocks the study; a warning does not.",
            kinds={"greatexpectations"},
        ),
    ]
    checks = [
        dg.AssetCheckSpec(
            name, asset=design, description=text, blocking=True, partitions_def=names.partitions
        )
        for name, text in validation.CHECKS.items()
    ]

    @dg.multi_asset(
        name=names.of("validate"),
        specs=specs,
        check_specs=checks,
        group_name=names.of("sessions"),
        partitions_def=names.partitions,
        op_tags=ON_WAREHOUSE_QUEUE,
    )
    def validate(
        context: dg.AssetExecutionContext,
    ) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
        with study_step(context) as name:
            paths, bundle = stages.validate(lab, name)
        study = bundle.study
        sizes = [(file.name, file.stat().st_size) for path in paths for file in input_files(path)]
        yield dg.MaterializeResult(
            asset_key=files,
            data_version=dg.DataVersion(bundle.fingerprint),
            metadata={
                "dagster/row_count": len(sizes),
                "preview": metadata.markdown_table(["file", "bytes"], sizes),
            },
        )
        if study.kind is not None:
            yield dg.MaterializeResult(
                asset_key=names.asset(bundle.rows_table),
                metadata=metadata.table_contents(study.rows),
            )
        findings = [(f.severity, f.message, f.source_file, f.source_row) for f in study.findings]
        yield dg.MaterializeResult(
            asset_key=design,
            metadata={
                "kind": study.kind or "unknown",
                "blocked": study.blocked,
                "dagster/row_count": study.rows.height,
                "findings": metadata.markdown_table(
                    ["severity", "message", "file", "row"], findings
                ),
            },
        )
        for check in validation.CHECKS:
            raised = [f for f in study.findings if validation.check_of(f) == check]
            # Rows that could not be read were not checked, which is not the same as passing.
            if raised or not (study.blocked and study.rows.is_empty()):
                yield metadata.design_check(design, check, raised)
            else:
                yield dg.AssetCheckResult(
                    asset_key=design,
                    check_name=check,
                    passed=False,
                    severity=dg.AssetCheckSeverity.WARN,
                    description="Not checked, because no rows could be read.",
                )

    return validate
