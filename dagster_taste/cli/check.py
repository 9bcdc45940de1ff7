"""`taste check`: read and validate a study, with no lab and no Stan."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from dagster_taste.ingest import ColumnUse
    from dagster_taste.study import Study

_COLOURS = {"error": "red", "warning": "yellow", "note": None}
_NOT_DATA = ("source_file", "source_row", "excluded")
_ANSWERS = ("choice", "answer", "correct")
_COUNTED = ("panelist", "product", "session", "replicate", "attribute", "batch", "pair")


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--rows", is_flag=True, help="Print only the tidy rows, as sorted CSV.")
def check(path: Path, rows: bool) -> None:
    """Read and validate a study folder or file, without fitting it."""
    from dagster_taste.ingest import read_study
    from dagster_taste.validation import validate

    reading = read_study(path)
    study = validate(reading.study)
    if rows:
        if study.kind:
            tidy = study.rows.drop(*_NOT_DATA, *_other_kinds_columns(study), strict=False)
            click.echo(tidy.sort(tidy.columns).write_csv(), nl=False)
        _print_findings(study, err=True)
    else:
        click.secho(f"{study.name}: {study.kind or 'not readable'}", bold=True)
        _print_columns(reading.columns)
        _print_design(study)
        if study.findings:
            click.secho("\nFindings", bold=True)
        _print_findings(study, err=False)
        click.echo("\nBlocked: put the errors right first." if study.blocked else "\nReady to run.")
    if study.blocked:
        raise click.exceptions.Exit(1)


def _other_kinds_columns(study: "Study") -> tuple[str, ...]:
    if study.kind == "preference":
        return ("answer", "correct")
    if study.kind == "same-different":
        return ("batch", "pair", "choice", "correct")
    return ("pair", "choice", "answer")


def _print_columns(columns: "tuple[ColumnUse, ...]") -> None:
    if not columns:
        return
    click.secho("\nColumns", bold=True)
    header_width = max(len(use.header) for use in columns)
    role_width = max(len(use.taken_as) for use in columns)
    for use in columns:
        click.echo(f"  {use.header:{header_width}}  {use.taken_as:{role_width}}  {use.why}")


def _print_design(study: "Study") -> None:
    from dagster_taste.study import listed

    rows = study.included
    if rows.is_empty():
        return
    click.secho("\nDesign", bold=True)
    labels = {role: set(rows[role].drop_nulls().unique()) for role in _COUNTED if role in rows}
    if "product_a" in rows:
        labels["product"] = {*rows["product_a"].drop_nulls(), *rows["product_b"].drop_nulls()}
    for role, found in labels.items():
        if found:
            ordered = sorted(found, key=lambda label: label.zfill(9) if label.isdigit() else label)
            click.echo(f"  {role:10} {len(found):>6}  {listed(ordered, 8)}")
    unit, total = ("answers", rows["count"].sum()) if "count" in rows else ("scores", len(rows))
    click.echo(f"  {unit:10} {total:>6}{_tally(study)}")


def _tally(study: "Study") -> str:
    """How the answers were understood, to be checked against the ballots."""
    from dagster_taste.study import listed

    if study.kind == "profile":
        return ""
    (column,) = set(_ANSWERS) - set(_other_kinds_columns(study))
    words = {True: "right", False: "wrong", None: "no preference"}
    totals = study.included.select(column, "count").group_by(column).sum()
    ranked = totals.sort("count", column, descending=[True, False]).rows()
    return "  " + listed((f"{words.get(said, said)}: {count}" for said, count in ranked), 8)


def _print_findings(study: "Study", err: bool) -> None:
    for severity, colour in _COLOURS.items():
        for finding in study.findings:
            if finding.severity == severity:
                label = click.style(f"{severity} ({finding.rule})", fg=colour)
                click.echo(textwrap.indent(f"{label}: {finding.message}", "  "), err=err)
