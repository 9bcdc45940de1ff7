"""Frames and findings as the Dagster UI shows them."""

import base64
import re
from collections.abc import Iterable, Sequence
from typing import Any

import dagster as dg
import polars as pl

from dagster_taste.report.answers import panel_answer, product_answer
from dagster_taste.report.summary import located
from dagster_taste.report.thumbnails import differences_thumbnail, panel_thumbnail
from dagster_taste.study import Finding
from dagster_taste.tables.declaration import Table

_PREVIEW_ROWS = 10
_MOST_FINDINGS = 50
_HEADLINES = {
    "panelist_performance": (panel_answer, panel_thumbnail),
    "product_differences": (product_answer, differences_thumbnail),
}


def table_schema(table: Table) -> dict[str, Any]:
    columns = [
        dg.TableColumn(column.name, column.type, column.description)
        for column in table.stored_columns
    ]
    return {"dagster/column_schema": dg.TableSchema(columns), "dagster/table_name": table.name}


def table_contents(frame: pl.DataFrame) -> dict[str, Any]:
    head = frame.head(_PREVIEW_ROWS).with_columns(pl.col(pl.Float64).round_sig_figs(4))
    return {"dagster/row_count": frame.height, "preview": markdown_table(head.columns, head.rows())}


def headline(table: str, frame: pl.DataFrame) -> dict[str, Any]:
    """A summary and the key chart, for the tables that have them."""
    if table not in _HEADLINES or frame.is_empty():
        return {}
    summarise, draw = _HEADLINES[table]
    answer, image = summarise(frame), base64.b64encode(draw(frame).encode()).decode()
    lines = [f"**{escape(answer.headline)}**", "", *(f"- {escape(d)}" for d in answer.details)]
    return {
        "summary": dg.MetadataValue.md("\n".join(lines)),
        "chart": dg.MetadataValue.md(f"![{answer.question}](data:image/svg+xml;base64,{image})"),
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


def design_check(asset: dg.AssetKey, name: str, findings: Sequence[Finding]) -> dg.AssetCheckResult:
    """Errors fail the check and block; warnings fail it without blocking; notes pass."""
    errors = [finding for finding in findings if finding.severity == "error"]
    problems = errors + [finding for finding in findings if finding.severity == "warning"]
    shown = problems + [finding for finding in findings if finding.severity == "note"]
    return dg.AssetCheckResult(
        asset_key=asset,
        check_name=name,
        passed=not problems,
        severity=dg.AssetCheckSeverity.ERROR if errors else dg.AssetCheckSeverity.WARN,
        description=located(problems[0]) if problems else None,
        metadata={
            f"{finding.severity} {number}": dg.MetadataValue.text(located(finding))
            for number, finding in enumerate(shown[:_MOST_FINDINGS], 1)
        }
        | {"findings": len(shown)},
    )


def flag_check(
    spec: dg.AssetCheckSpec, performance: pl.DataFrame | None, history: pl.DataFrame | None = None
) -> dg.AssetCheckResult:
    if performance is None:
        flagged, description = [], "Panelists are rated only in profiling studies."
    else:
        flagged = performance.filter(verdict="flag").select("panelist", "reasons").rows()
        description = f"Panelists flagged: {len(flagged)} of {performance.height}."
    alerts = [] if history is None else history.select("panelist", "alert").drop_nulls().rows()
    if alerts:
        description += f" Worse than their own past: {len(alerts)}."
    found = {"flagged": ("reasons", flagged), "alerts": ("alert", alerts)}
    return dg.AssetCheckResult(
        asset_key=spec.asset_key,
        check_name=spec.name,
        passed=not flagged and not alerts,
        severity=dg.AssetCheckSeverity.WARN,
        description=description,
        metadata={
            key: markdown_table(["panelist", why], rows)
            for key, (why, rows) in found.items()
            if rows
        },
    )
