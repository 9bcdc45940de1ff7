"""`taste check`: read and validate a study, as `taste run` would, with no Stan."""

import textwrap
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dagster_taste.cli.options import chosen_lab, lab_option

if TYPE_CHECKING:
    from dagster_taste.study import ColumnUse, Study

_COLOURS = {"error": "red", "warning": "yellow", "note": None}


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--rows", is_flag=True, help="Print only the tidy rows, as sorted CSV.")
@lab_option
def check(path: Path, rows: bool) -> None:
    """Read and validate a study folder or file, without fitting it."""
    from dagster_taste import kinds
    from dagster_taste.lab.forgotten_people import ForgottenPeople
    from dagster_taste.lab.inbox import study_name
    from dagster_taste.studies.fitting import validate
    from dagster_taste.studies.reading import read_study
    from dagster_taste.studies.settings import load_lab_settings

    lab = chosen_lab()
    defaults = load_lab_settings(lab.settings_file).study_defaults
    study = validate(
        read_study(
            path,
            defaults,
            forgotten=partial(ForgottenPeople(lab).among, study_name(path.absolute())),
        )
    )
    if rows:
        if study.kind:
            tidy = study.rows.select(kinds.named(study.kind).row_columns)
            click.echo(tidy.sort(tidy.columns).write_csv(), nl=False)
        _print_findings(study, err=True)
    else:
        click.secho(f"{study.name}: {study.kind or 'not readable'}", bold=True)
        if defaults:
            click.echo(f"With the defaults in {lab.settings_file}.")
        _print_columns(study.columns)
        _print_design(study)
        if study.findings:
            click.secho("\nFindings", bold=True)
        _print_findings(study, err=False)
        click.echo("\nBlocked: put the errors right first." if study.blocked else "\nReady to run.")
    if study.blocked:
        raise click.exceptions.Exit(1)


def _print_columns(columns: "tuple[ColumnUse, ...]") -> None:
    if not columns:
        return
    click.secho("\nColumns", bold=True)
    header_width = max(len(use.header) for use in columns)
    role_width = max(len(use.taken_as) for use in columns)
    for use in columns:
        click.echo(f"  {use.header:{header_width}}  {use.taken_as:{role_width}}  {use.why}")


def _print_design(study: "Study") -> None:
    from dagster_taste import kinds
    from dagster_taste.study import labels_by_role, listed, size_of

    if study.kind is None or (rows := study.included).is_empty():
        return
    click.secho("\nDesign", bold=True)
    for role, found in labels_by_role(rows).items():
        ordered = sorted(found, key=lambda label: label.zfill(9) if label.isdigit() else label)
        click.echo(f"  {role:10} {len(found):>6}  {listed(ordered, 8)}")
    (total, unit), tally = size_of(rows), ""
    # How the answers were understood, to be checked against the ballots.
    if column := kinds.named(study.kind).answer_column:
        words = {True: "right", False: "wrong", None: "no preference"}
        totals = rows.select(column, "count").group_by(column).sum()
        ranked = totals.sort("count", column, descending=[True, False]).rows()
        tally = listed((f"{words.get(said, said)}: {count}" for said, count in ranked), 8)
    click.echo(f"  {unit + 's':10} {total:>6}  {tally}".rstrip())


def _print_findings(study: "Study", err: bool) -> None:
    for severity, colour in _COLOURS.items():
        for finding in study.findings:
            if finding.severity == severity:
                label = click.style(f"{severity} ({finding.rule})", fg=colour)
                click.echo(textwrap.indent(f"{label}: {finding.message}", "  "), err=err)
