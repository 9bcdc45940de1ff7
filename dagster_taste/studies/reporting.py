"""A study's outcome for people: its pages, and its summary for a terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from dagster_taste import kinds
from dagster_taste.report.attributes import in_ballot_order, plainest_difference, starting_at
from dagster_taste.report.drift import drift_headlines
from dagster_taste.report.headlines import clipped
from dagster_taste.report.labels import shared_suffix, with_named_products, without
from dagster_taste.report.listings import listing, toned
from dagster_taste.report.page import (
    Cell,
    Headline,
    Listing,
    Page,
    Published,
    Report,
    Section,
    Tables,
    Tone,
)
from dagster_taste.report.record import changed_decisions, record_section
from dagster_taste.study import Finding, counted, labels_by_role, listed, size_of

_SEVERITIES: dict[str, Tone] = {"error": "bad", "warning": "caution", "note": "plain"}


def summary(tables: Tables) -> list[str]:
    """Lines about one study, from its rows of the published tables. Details are indented."""
    record, lines = tables["studies"].row(0, named=True), []
    for headline in (headline for headline in headlines(tables) if headline.topic):
        groups = [
            f"{title}: {listed((line.who for line in people), 20)}."
            for title, people in headline.groups.items()
            if people
        ]
        details = [*clipped(headline.details, 8, headline.table), *groups, *headline.notes]
        lines += [f"{headline.topic}: {headline.text}", *_indented(details)]
    if record["stale"]:
        when = f"{record['published_at']:%Y-%m-%d %H:%M} UTC"
        lines.append(f"The results published on {when} are kept, marked stale.")
    if record["status"] == "published":
        if warnings := _messages(tables, "warning"):
            lines += ["Warnings:", *_indented(clipped(warnings, 5, "findings"))]
        if notes := _messages(tables, "note"):
            lines.append(f"{counted(len(notes), 'note')} in findings.")
    return lines


def _indented(details: Sequence[str]) -> list[str]:
    """A remedy's lines of study.toml stay lines, so that they can be pasted."""
    return [f"  {line}" for detail in details for line in detail.split("\n")]


def headlines(tables: Tables) -> list[Headline]:
    """What a report opens with. Stale results say nothing of the latest files, so stay out."""
    record, question = tables["studies"].row(0, named=True), "Can this data be used?"
    if record["status"] == "blocked":
        errors = _messages(tables, "error")
        headline = f"Not yet. Fix {counted(len(errors), 'problem')}, then run the study again."
        return [Headline(question, headline, "bad", errors, topic="Results", table="findings")]
    if record["status"] == "failed":
        headline = "Not yet: the analysis failed. The next run will try again."
        failed = Headline(
            question, headline, "bad", record["message"].splitlines(), topic="Results"
        )
        if record["stale"] or not record["kind"]:
            return [*changed_decisions(tables), failed]
        return [*changed_decisions(tables), failed, *_results(tables)]
    usable = Headline(question, "Yes. The data and the analysis passed every check.", "good")
    if warnings := _messages(tables, "warning"):
        headline = f"Yes, with care: read {counted(len(warnings), 'warning')} first."
        usable = Headline(question, headline, "caution", clipped(warnings, 4, "Design findings"))
    drift = list(drift_headlines(tables["product_history"]))
    if drift and usable.tone == "good":
        usable = Headline(question, "Yes, with care: a product has drifted.", "caution")
    return [
        *changed_decisions(tables),
        usable,
        *drift,
        *_results(tables),
    ]


def _results(tables: Tables) -> list[Headline]:
    found = kinds.named(tables["studies"]["kind"][0]).headlines(with_named_products(tables))
    return without(shared_suffix(tables), found)


def study_pages(published: Published, upward: Sequence[Cell] = ()) -> Iterator[tuple[str, Page]]:
    """Each page with its path in the study's folder. The report itself comes first."""
    tables, own, rows = published.tables, Report(), pl.DataFrame({"excluded": []})
    if name := tables["studies"]["kind"][0]:
        kind, ordered = kinds.named(name), replace(published, tables=in_ballot_order(tables))
        rows = tables[kind.rows.name]
        for analysis in (each for each in kind.analyses if each.has_results(tables)):
            # Altair is slow to import, and a study without results has no charts.
            from altair.utils.schemapi import debug_mode

            with debug_mode(False):
                own |= analysis.report(ordered)
    start, suffix = own.attribute or plainest_difference(tables), shared_suffix(tables)
    sections = [
        *(without(suffix, starting_at(start, section)) for section in own.sections),
        Section("Design findings", _findings(tables, rows), ["Results"]),
        record_section(tables),
        Section("Diagnostics and method", [_diagnostics(tables["fit_diagnostics"]), own.method]),
    ]
    stale = _stale(tables)
    yield (
        "index.html",
        Page(
            published.study,
            _facts(tables, rows),
            [*headlines(tables), *own.headlines],
            sections,
            stale,
            upward,
            own.people,
        ),
    )
    yield from (
        (path, without(suffix, replace(page, stale=stale, private=True)))
        for path, page in own.pages
    )


def _messages(tables: Tables, severity: str) -> list[str]:
    return [str(Finding(**row)) for row in tables["findings"].filter(severity=severity).to_dicts()]


def _stale(tables: Tables) -> str | None:
    record = tables["studies"].row(0, named=True)
    if not record["stale"]:
        return None
    return (
        f"The results on this page were published on {record['published_at']:%Y-%m-%d %H:%M} UTC, "
        "from earlier files. The latest files could not be analysed."
    )


def _facts(tables: Tables, rows: pl.DataFrame) -> list[str]:
    record, included = (
        tables["studies"].row(0, named=True),
        rows.filter(pl.col("excluded").is_null()),
    )
    labels = labels_by_role(included)
    sizes = [(len(labels.get(role, ())), role) for role in ("panelist", "product", "attribute")]
    facts = [
        record["kind"] and f"{record['kind'].capitalize()} study",
        record["panel"] and f"Panel {record['panel']}",
        record["date"] and f"Tasted {record['date']}",
        *(counted(count, noun) for count, noun in [*sizes, size_of(included)] if count),
        record["published_at"] and f"Published {record['published_at']:%Y-%m-%d %H:%M} UTC",
        record["revision"] and f"Revision {record['revision']}",
        record["status"] != "published" and f"Latest files {record['status']}",
    ]
    return [fact for fact in facts if fact]


def _findings(tables: Tables, rows: pl.DataFrame) -> list[Listing | str]:
    rank = pl.col("severity").cast(pl.Enum(list(_SEVERITIES)))
    found = listing(
        "",
        "",
        tables["findings"].sort(rank, maintain_order=True),
        {
            "Severity": toned("severity", _SEVERITIES),
            "Finding": "message",
            "File": "source_file",
            "Row": "source_row",
        },
    )
    left_out = rows.drop_nulls("excluded").partition_by("excluded", as_dict=True)
    return [
        found if found.rows else "The checks of the design found nothing.",
        Listing(
            "Left out by study.toml",
            "These are in no result and no chart.",
            ["Reason", "Scores or answers"],
            [[why, str(size_of(left_out[why,])[0])] for (why,) in sorted(left_out)],
        ),
    ]


def _diagnostics(fits: pl.DataFrame) -> Listing:
    return listing(
        "The sampler",
        "For a statistician. Results are published only if the computation settled: with R-hat "
        "near 1, an effective sample size (ESS) of at least 400, and at most 0.5% of draws "
        "divergent.",
        fits,
        {
            "Model": "model",
            "Converged": (
                "converged",
                lambda yes: Cell("yes", "good") if yes else Cell("no", "bad"),
            ),
            "R-hat": ("max_rhat", ".3f"),
            "ESS": ("min_ess", ".0f"),
            "Divergent": "divergences",
            "Draws": "draws",
            "Attempts": "attempts",
            "Seed": "seed",
            "CmdStan": "cmdstan_version",
        },
    )
