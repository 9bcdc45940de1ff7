"""taste run"""

import os
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from dagster_taste.cli.options import chosen_lab, lab_option
from dagster_taste.cli.terminal import plain, progress
from dagster_taste.lab.folder import Lab

_COLOURS = {"published": "green", "blocked": "red", "failed": "red"}


@click.command(short_help="Validate, fit and publish every new or changed study.")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(True, path_type=Path))
@click.option("--name", help="The study's name, instead of the folder's or the file's.")
@click.option("--jobs", type=click.IntRange(1), help="Studies at once. [default: one per core]")
@lab_option
def run(paths: tuple[Path, ...], name: str | None, jobs: int | None) -> None:
    """Copy each PATH into the inbox, then validate, fit and publish every new or changed study.

    A PATH is a session file, or a folder of them with an optional study.toml.
    """
    if not run_studies(chosen_lab(), paths, name, jobs):
        raise SystemExit(1)


def run_studies(
    lab: Lab, paths: Sequence[Path], name: str | None = None, jobs: int | None = None
) -> bool:
    """Runs and reports, and says whether every study that was given or run is done."""
    from dagster_taste.lab.delivery import deliver
    from dagster_taste.lab.inbox import inbox_studies
    from dagster_taste.orchestration.backlog import run_backlog
    from dagster_taste.orchestration.reports import refresh_reports
    from dagster_taste.report.summary import counted
    from dagster_taste.warehouse.files import recover
    from dagster_taste.warehouse.store import study_states

    recover(lab)
    with progress(), _term_interrupts():
        given = deliver(lab, paths, name)
        ran = run_backlog(lab, given, _announce, jobs or _cores())
        reports, unreported = refresh_reports(lab)

    states = study_states(lab)
    inbox = [study for study in inbox_studies(lab) if study in states]
    if not inbox:
        click.echo(plain(f"There are no studies in {lab.inbox}. Give a PATH, or try `taste demo`."))
        return True
    unpublished = [study for study in inbox if states[study].status != "published"]
    shown = [study for study in dict.fromkeys([*given, *ran, *unpublished]) if study in states]
    # What needs fixing goes last, where it is seen.
    for study in sorted(shown, key=lambda study: study in unpublished):
        _report(lab, study, states[study].status, unchanged=study not in ran)
        if study in reports:
            click.echo(plain(f"  Report: {reports[study]}"))

    click.echo()
    if not ran:
        click.echo("Nothing changed, so nothing was fitted.")
    published = counted(len(inbox) - len(unpublished), "study", "studies")
    rest = f"; {len(unpublished)} blocked or failed" if unpublished else ""
    click.echo(plain(f"{published} published in {lab.results}{rest}."))
    click.echo(plain(f"All reports: {lab.reports / 'index.html'}"))
    for reason in unreported.values():
        click.echo(plain(reason), err=True)
    asked = [*given, *ran] if paths else inbox
    return not set(asked) & {*unpublished, *unreported}


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _term_interrupts() -> Iterator[None]:
    """TERM then ends the run as Ctrl-C does, on the record."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _announce(study: str, number: int, total: int) -> None:
    click.echo(f"[{number}/{total}] {plain(study)}", err=True)


def _report(lab: Lab, study: str, status: str, unchanged: bool) -> None:
    from dagster_taste.report.summary import summarise
    from dagster_taste.warehouse.store import study_tables

    heading = f"{click.style(plain(study), bold=True)}: {click.style(status, fg=_COLOURS[status])}"
    click.echo(f"\n{heading}{' (unchanged)' if unchanged else ''}")
    for line in summarise(study_tables(lab, study)):
        click.echo(f"  {plain(line)}")
