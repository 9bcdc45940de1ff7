"""taste run"""

import os
import signal
import textwrap
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dagster_taste.cli.options import chosen_lab, lab_option
from dagster_taste.cli.terminal import plain
from dagster_taste.lab.folder import Lab
from dagster_taste.progress import relayed

if TYPE_CHECKING:
    from dagster_taste.lab.warehouse.store import State

_COLOURS = {"published": "green", "blocked": "red", "failed": "red"}
# Beyond so many studies a summary gives a line to each, and then only a count.
_IN_FULL, _IN_BRIEF = 8, 20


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
    lab: Lab,
    paths: Sequence[Path],
    name: str | None = None,
    jobs: int | None = None,
    brief: bool = False,
) -> bool:
    """Runs and reports, and says whether every study that was given or run is done.

    With `brief`, only the latest study of each panel is summarised in full.
    """
    from dagster_taste.lab.backlog import backlog
    from dagster_taste.lab.delivery import deliver
    from dagster_taste.lab.notifications import send_waiting
    from dagster_taste.lab.reports import panel_paths, refresh_reports
    from dagster_taste.lab.sources import inbox_studies
    from dagster_taste.lab.vanished import find_vanished, note_vanished
    from dagster_taste.lab.warehouse.files import reading, recover
    from dagster_taste.lab.warehouse.panels import history_entries
    from dagster_taste.lab.warehouse.store import study_states
    from dagster_taste.orchestration.forgetting import finish_forgetting
    from dagster_taste.orchestration.runner import apply_aliases, run_backlog
    from dagster_taste.study import counted

    recover(lab)
    told: set[str] = set()
    with logged_to_terminal(), _term_interrupts():
        finish_forgetting(lab)
        given = _studies_of(lab, deliver(lab, paths, name))
        before = study_states(lab)
        rebuilt = apply_aliases(lab)
        ran = run_backlog(lab, given, announce, jobs or _cores()) if given else []
        if others := [study for study in backlog(lab) if study not in given]:
            # What was asked for is told at once, so that stopping the others loses nothing.
            for study in given if len(given) <= _IN_FULL else ():
                _summarise(lab, study, study not in ran, study not in refresh_reports(lab, study))
                told.add(study)
            if given:
                click.echo(
                    f"\nThe inbox has {len(others)} more to run. Ctrl-C leaves them for later.",
                    err=True,
                )
            ran += run_backlog(lab, others, announce, jobs or _cores())
        note_vanished(lab, vanished := find_vanished(lab))
        unreported = refresh_reports(lab)
        send_waiting(lab)
    with reading(lab):
        states, entries = study_states(lab), history_entries(lab)
    inbox = [study for study in inbox_studies(lab) if study in states]
    if not inbox:
        click.echo(
            plain(f"There are no studies to run in {lab.inbox}. Give a PATH, or try `taste demo`.")
        )
        return True
    unpublished = [study for study in inbox if states[study].status != "published"]
    shown = [study for study in dict.fromkeys([*given, *ran, *unpublished]) if study in states]
    # What needs fixing goes last, where it is seen.
    shown.sort(key=lambda study: study in unpublished)
    news = shown if len(shown) <= _IN_FULL else [s for s in shown if s in {*given, *ran}]
    in_full = news if len(news) <= _IN_FULL else []
    if brief:
        chosen = {*unpublished, *{entry.panel: study for study, entry in entries.items()}.values()}
        in_full = [study for study in shown if study in chosen]
    _tell_changes(lab, before, but={*in_full, *told})
    for study in in_full:
        if study not in told:
            _summarise(lab, study, study not in ran, study not in unreported)
    if in_brief := [study for study in shown if study not in {*in_full, *told}]:
        click.echo()
        if in_brief[_IN_BRIEF:]:
            click.echo(f"The index of reports lists {len(in_brief) - _IN_BRIEF} more than these:")
        for study in in_brief[-_IN_BRIEF:]:
            state = states[study]
            why = f". {textwrap.shorten(state.message, 200)}" if state.message else ""
            click.echo(_heading(study, state.status, unchanged=study not in ran) + plain(why))

    click.echo()
    for study in list(vanished.published if vanished else ())[:_IN_BRIEF]:
        click.echo(plain(f"{study}: {states[study].message}"))
    if not ran:
        click.echo(f"{'No study' if rebuilt else 'Nothing'} changed, so nothing was fitted.")
    for panel in rebuilt:
        click.echo(plain(f"The history of the panel {panel} was rebuilt from stored results."))
    published = counted(len(inbox) - len(unpublished), "study", "studies")
    rest = f"; {len(unpublished)} blocked or failed" if unpublished else ""
    click.echo(plain(f"{published} published in {lab.results}{rest}."))
    panels = {*rebuilt, *(entries[study].panel for study in shown if study in entries)}
    for panel, page in panel_paths(lab, entries).items():
        if panel in panels and page.exists():
            click.echo(plain(f"History of the panel {panel}: {page}"))
    click.echo(plain(f"All reports: {lab.reports / 'index.html'}"))
    for reason in list(dict.fromkeys(unreported.values()))[:_IN_BRIEF]:
        click.echo(plain(reason), err=True)
    asked = [*given, *ran] if paths else inbox
    return not set(asked) & {*unpublished, *unreported}


def _studies_of(lab: Lab, entries: list[str]) -> list[str]:
    """A split entry stands for those of its parts that are new, changed or in trouble."""
    from dagster_taste.lab.backlog import backlog
    from dagster_taste.lab.sources import inbox_studies
    from dagster_taste.lab.warehouse.store import study_states

    sources = inbox_studies(lab)
    parts = [study for study, source in sources.items() if source.part and source.entry in entries]
    if parts:
        states, due = study_states(lab), set(backlog(lab, parts))
        parts = [part for part in parts if part in due or states[part].status != "published"]
    return [*parts, *(entry for entry in entries if entry in sources)]


def _tell_changes(lab: Lab, before: "Mapping[str, State]", but: set[str]) -> None:
    """The decisions that this run has changed, in studies whose summary is not printed."""
    from dagster_taste.lab.warehouse.query import decision_changes
    from dagster_taste.report.headlines import clipped
    from dagster_taste.report.record import CAUSES, change_sentence

    lines = [
        f"{row['study']}, as {CAUSES[row['cause']]}. {change_sentence(row)}"
        for row in decision_changes(lab).to_dicts()
        if row["study"] in before and row["study"] not in but
        if row["revision"] > (before[row["study"]].revision or 0)
    ]
    if lines:
        click.secho("\nChanged decisions", bold=True)
        click.echo("\n".join(f"  {plain(line)}" for line in clipped(lines, 30, "decision_changes")))


def _summarise(lab: Lab, study: str, unchanged: bool, reported: bool) -> None:
    from dagster_taste.lab.reports import report_paths
    from dagster_taste.lab.warehouse.store import study_tables
    from dagster_taste.studies.reporting import summary

    tables = study_tables(lab, study)
    for status in tables["studies"]["status"]:
        click.echo(f"\n{_heading(study, status, unchanged)}")
        for line in summary(tables):
            click.echo(f"  {plain(line)}")
        if reported:
            click.echo(plain(f"  Report: {report_paths(lab)[study]}"))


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


def logged_to_terminal() -> AbstractContextManager[None]:
    return relayed(lambda _, text: click.echo(f"  {plain(text)}", err=True))


def announce(study: str, number: int, total: int) -> None:
    click.echo(f"[{number}/{total}] {plain(study)}", err=True)


def _heading(study: str, status: str, unchanged: bool) -> str:
    heading = f"{click.style(plain(study), bold=True)}: {click.style(status, fg=_COLOURS[status])}"
    return heading + (" (unchanged)" if unchanged else "")
