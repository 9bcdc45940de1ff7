"""taste sql"""

import csv
import re
import sys
from collections.abc import Sequence
from decimal import Decimal

import click

from dagster_taste.cli.options import chosen_lab, lab_option
from dagster_taste.cli.terminal import plain

_FORMULA = re.compile(r"\s*[=+@＝＋＠－-]|[\t\r]")


@click.command()
@click.argument("query")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, with numbers in full.")
@click.option(
    "--exact", is_flag=True, help="CSV for a program: text that looks like a formula is not marked."
)
@lab_option
def sql(query: str, as_csv: bool, exact: bool) -> None:
    """Query the published results.

    For example: taste sql "show tables"
    """
    from dagster_taste.lab.warehouse.query import query as ask

    result = ask(chosen_lab(), query)
    if result.columns and (as_csv or exact):
        _print_csv([result.columns, *result.rows], exact)
    elif result.columns:
        _print_table(result.columns, result.rows)


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _print_csv(rows: Sequence[Sequence[object]], exact: bool) -> None:
    shown = plain if sys.stdout.isatty() else str

    def cell(value: object) -> str:
        risky = isinstance(value, str) and not exact and _FORMULA.match(value)
        text = "" if value is None else shown(_text(value))
        return f"'{text}" if risky else text

    csv.writer(sys.stdout, lineterminator="\n").writerows(map(cell, row) for row in rows)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) >= 0.01 or value == 0 else f"{value:.2g}"
    return "NULL" if value is None else plain(_text(value))


def _print_table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Every row and every column in full, one line to a row."""
    from rich.cells import cell_len

    printed = []
    for index, name in enumerate(columns):
        values = [row[index] for row in rows]
        numeric = any(type(value) in (int, float, Decimal) for value in values)
        cells = [plain(name), *map(_cell, values)]
        width = max(map(cell_len, cells))
        cells.insert(1, "-" * (width if index < len(columns) - 1 else min(width, 40)))
        gaps = [" " * (width - cell_len(cell)) for cell in cells]
        printed.append([g + c if numeric else c + g for c, g in zip(cells, gaps, strict=True)])
    click.echo("\n".join("  ".join(line).rstrip() for line in zip(*printed, strict=True)))
    click.echo(f"({len(rows)} row{'' if len(rows) == 1 else 's'})")
