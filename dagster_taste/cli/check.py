"""`taste check`: read and validate a study, as `taste run` would, with no Stan."""

import textwrap
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dagster_taste.cli.options import chosen_lab, lab_option
from dagster_taste.cli.terminal import plain

if TYPE_CHECKING:
    from dagster_taste.study import ColumnUse, Study

_MOST_BLOCKED = 5
_COLOURS = {"error": "red", "warning": "yellow", "note": None}


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--rows", is_flag=True, help="Print only the tidy rows, as sorted CSV.")
@lab_option
def check(path: Path, rows: bool) -> None:
    """Read and validate a study folder or file, without fitting it."""
    from dagster_taste.lab.forgotten_people import ForgottenPeople
    from dagster_taste.lab.inbox import study_name
    from dagster_taste.studies.fitting import validate
    from dagster_taste.studies.parts import read_studies
    from dagster_taste.studies.settings import load_lab_settings
    from dagster_taste.study import counted

    lab, name = chosen_lab(), study_name(path.absolute())
    defaults, people = load_lab_settings(lab.settings_file).study_defaults, ForgottenPeople(lab)
    read = read_studies(path, defaults, {}, lambda study: partial(people.among, study), name)
    studies = list(map(validate, read))
    blocked = [study for study in studies if study.blocked]
    if rows:
        _print_rows(studies, name)
    else:
        # Of many parts, one that can be read shows how all are.
        sound = [study for study in studies if not study.blocked]
        for study in (*sound[-1:], *blocked[:_MOST_BLOCKED]):
            _print_study(study, lab.settings_file if defaults else None)
        if len(studies) > 1:
            click.secho(
                f"{name} is split into {counted(len(studies), 'study', 'studies')}", bold=True
            )
            for study in studies:
                state = "blocked" if study.blocked else study.kind
                rules = [each.rule for each in study.findings if each.severity != "note"]
                click.echo(
                    plain(f"  {study.name}: {', '.join(dict.fromkeys([str(state), *rules]))}")
                )
            click.echo()
        click.echo("Blocked: put the errors right first." if blocked else "Ready to run.")
    if blocked:
        raise click.exceptions.Exit(1)


def _print_rows(studies: "list[Study]", name: str) -> None:
    """The parts of a split source are told apart by a first column."""
    import polars as pl

    from dagster_taste import kinds

    frames = []
    for study in studies:
        if study.kind:
            tidy = study.rows.select(kinds.named(study.kind).row_columns)
            named = tidy.select(pl.lit(study.name).alias("study"), pl.all())
            frames.append((tidy if study.name == name else named).sort(tidy.columns))
        _print_findings(study, err=True)
    if frames:
        click.echo(pl.concat(frames, how="diagonal_relaxed").write_csv(), nl=False)


def _print_study(study: "Study", defaults: Path | None) -> None:
    click.secho(plain(f"{study.name}: {study.kind or 'not readable'}"), bold=True)
    if defaults:
        click.echo(f"With the defaults in {defaults}.")
    _print_columns(study.columns)
    _print_design(study)
    if study.findings:
        click.secho("\nFindings", bold=True)
    _print_findings(study, err=False)
    click.echo()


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
