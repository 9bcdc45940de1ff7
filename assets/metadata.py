"""Frames and findings as the Dagster UI shows them."""

import base64
import re
from collections.abc import Iterable, Sequence
from typing import Any

import dagster as dg
import polars as pl

from dagster_taste import kinds
from dagster_taste.report.page import Headline, Tables
from dagster_taste.report.thumbnails import differences_thumbnail, panel_thumbnail
from dagster_taste.study import Finding
from dagster_taste.tables.declaration import Table

_PREVIEW_ROWS = 10
_MOST_FINDINGS = 50


def table_schema(table: Table) -> dict[str, Any]:
    columns = [
        dg.TableColumn(column.name, column.type, column.description)
        for column in table.stored_columns
    ]
    return {"dagster/column_schema": dg.TableSchema(columns), "dagster/table_name": table.name}


def table_contents(name: str, tables: Tables, headlines: Iterable[Headline] = ()) -> dict[str, Any]:
    """A study's count of rows and a preview, with the table's headline and chart, if any."""
    rows, shown = tables[name], {}
    if rows.is_empty():
        return {"dagster/partition_row_count": 0}
    for headline in (each for each in headlines if each.table == name):
        lines = [f"- {escape(line)}" for line in (*headline.details, *headline.notes)]
        summary = "\n".join([f"**{escape(headline.text)}**", "", *lines])
        shown["summary"] = dg.MetadataValue.md(summary)
    if name == "product_differences" or (
        name == "panelist_performance" and rows["scale_use"].count()
    ):
        svg = (
            differences_thumbnail(rows, kinds.named(tables["studies"]["kind"][0]).measures)
            if "measure" in rows
            else panel_thumbnail(rows)
        )
        image = base64.b64encode(svg.encode()).decode()
        shown["chart"] = dg.MetadataValue.md(f"![{name}](data:image/svg+xml;base64,{image})")
    head = rows.head(_PREVIEW_ROWS).with_columns(pl.col(pl.Float64).round_sig_figs(4))
    return shown | {
        "dagster/row_count": rows.height,
        "preview": markdown_table(head.columns, head.rows()),
    }


def markdown_table(
    header: Sequence[str], rows: Iterable[Sequence[object]]
) -> dg.MarkdownMetadataValue:
    lines = [map(escape, header), ["---"] * len(header), *(map(escape, row) for row in rows)]
    return dg.MetadataValue.md("\n".join(f"| {' | '.join(cells)} |" for cells in lines))


def escape(value: object) -> str:
    """`value` as Markdown that reads as plain text on one line."""
    text = "" if value is None else " ".join(str(value).split())
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


def design_check(
    asset: dg.AssetKey, name: str, findings: Sequence[Finding], checked: bool
) -> dg.AssetCheckResult:
    """Errors fail the check and block; warnings fail it without blocking; notes pass."""
    errors = [finding for finding in findings if finding.severity == "error"]
    problems = errors + [finding for finding in findings if finding.severity == "warning"]
    shown = problems + [finding for finding in findings if finding.severity == "note"]
    return dg.AssetCheckResult(
        asset_key=asset,
        check_name=name,
        passed=checked and not problems,
        severity=dg.AssetCheckSeverity.ERROR if errors else dg.AssetCheckSeverity.WARN,
        description=str(problems[0])
        if problems
        else None
        if checked
        else "Not checked: some rows could not be read.",
        metadata={
            f"{finding.severity} {number}": dg.MetadataValue.text(str(finding))
            for number, finding in enumerate(shown[:_MOST_FINDINGS], 1)
        }
        | {"findings": len(shown)},
    )
