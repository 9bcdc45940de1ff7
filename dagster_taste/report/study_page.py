"""A study's report: the answer first, then the detail, and last the diagnostics and the method."""

from collections.abc import Iterator, Mapping

import polars as pl

from dagster_taste.report.answers import answers
from dagster_taste.report.file_names import file_names
from dagster_taste.report.page import Cell, Listing, Page, Section, Tables, Tone, number, render
from dagster_taste.report.summary import counted
from dagster_taste.settings import StudySettings

_SEVERITIES: dict[str, Tone] = {"error": "bad", "warning": "caution", "note": "plain"}
_METHODS = {
    "profile": "One Bayesian model fits all attributes, with each panelist's level, scale use, "
    "disagreement and noise. Nobody is dropped: poor panelists are weighed down. Estimates are "
    "posterior means. A panelist is flagged when the probability of passing a limit is at least "
    "{limits.flag_probability:.0%}, and watched from {limits.watch_probability:.0%}. Product "
    "effects are pooled, which guards against chance differences among many comparisons. The "
    "classical statistics, the maps and Tucker-1 use the scores directly, so they can disagree "
    "with the model in close cases.",
    "preference": "A Bayesian Bradley–Terry model, with effects of serving order, batch, panelist "
    "and prepared pair where the design has them. The share is that of a typical person and batch, "
    "among those who choose. With few batches its interval is wide, because it is about the "
    "recipe and not about those batches.",
    "same-different": "Every grouping of the products is equally likely beforehand, and the "
    "posterior is exact, with the error rates unknown. A pair is different when the probability "
    "that it differs is 95% or more, and similar at 5% or less. Overall, the tasters are pooled.",
}
_FORCED_CHOICE = (
    "d′ is the chance of a correct answer, put through the protocol's Thurstonian function. With "
    "one answer per person its interval is exact; with several, a hierarchical model allows for "
    "people differing. A pair is different when the 95% interval lies above guessing, which is "
    "stricter than the one-sided test."
)


def study_pages(
    study: str, tables: Tables, settings: StudySettings, trends: pl.DataFrame
) -> Iterator[tuple[str, str]]:
    """Each page's path within the study's folder, and its HTML."""
    names = file_names(tables["panelist_performance"]["panelist"])
    links = {who: f"panelists/{name}.html" for who, name in names.items()}
    yield "index.html", render(study_page(study, tables, settings, links))
    if links:
        from dagster_taste.report.private_page import private_pages

        for who, page in private_pages(study, tables, settings, _stale(tables), trends):
            yield links[who], render(page)


def study_page(
    study: str, tables: Tables, settings: StudySettings, links: Mapping[str, str]
) -> Page:
    record = tables["studies"].row(0, named=True)
    kind, has_results = record["kind"], record["published_at"] is not None
    method = _METHODS.get(kind, _FORCED_CHOICE).format(limits=settings.limits)
    sections = [
        *(_results(kind, tables, settings, links) if has_results else []),
        Section("Design findings", _findings(tables)),
        Section(
            "Diagnostics and method",
            [_diagnostics(tables["fit_diagnostics"]), method if has_results else None],
        ),
    ]
    return Page(study, _facts(tables), answers(tables), sections, _stale(tables))


def _results(
    kind: str, tables: Tables, settings: StudySettings, links: Mapping[str, str]
) -> list[Section]:
    # Altair is slow to import, and a study without results has no charts.
    from altair.utils.schemapi import debug_mode

    from dagster_taste.report import discrimination, preference, profile

    with debug_mode(False):
        if kind == "profile":
            return profile.sections(tables, settings, links)
        if kind == "preference":
            return preference.sections(tables)
        if kind == "same-different":
            return discrimination.same_different_sections(tables)
        return discrimination.forced_choice_sections(tables)


def _stale(tables: Tables) -> str | None:
    record = tables["studies"].row(0, named=True)
    if not record["stale"]:
        return None
    return (
        f"The results on this page were published on {record['published_at']:%Y-%m-%d %H:%M} UTC, "
        "from earlier files. The latest files could not be analysed."
    )


def _facts(tables: Tables) -> list[str]:
    record = tables["studies"].row(0, named=True)
    scores, judgements = (
        tables[name].filter(pl.col("excluded").is_null()) for name in ("scores", "judgements")
    )
    sizes = {
        "panelist": {*scores["panelist"], *judgements["panelist"]},
        "product": {*scores["product"], *judgements["product_a"], *judgements["product_b"]},
        "attribute": set(scores["attribute"]),
    }
    counts = {noun: len(labels - {None}) for noun, labels in sizes.items()}
    counts |= {"score": scores.height, "answer": int(judgements["count"].sum())}
    facts = [
        record["kind"] and f"{record['kind'].capitalize()} study",
        record["panel"] and f"Panel {record['panel']}",
        record["date"] and f"Tasted {record['date']}",
        *(counted(count, noun) for noun, count in counts.items() if count),
        record["published_at"] and f"Published {record['published_at']:%Y-%m-%d %H:%M} UTC",
        record["status"] != "published" and f"Latest files {record['status']}",
    ]
    return [fact for fact in facts if fact]


def _findings(tables: Tables) -> list[Listing | str]:
    rank = pl.col("severity").cast(pl.Enum(list(_SEVERITIES)))
    found = [
        [
            Cell(row["severity"], _SEVERITIES[row["severity"]]),
            row["message"],
            row["source_file"] or "",
            str(row["source_row"] or ""),
        ]
        for row in tables["findings"].sort(rank, maintain_order=True).to_dicts()
    ]
    counted_rows = [
        tables["scores"].select("excluded", count=pl.lit(1, pl.Int64)),
        tables["judgements"].select("excluded", "count"),
    ]
    left_out = pl.concat(counted_rows).drop_nulls("excluded").group_by("excluded").sum()
    return [
        Listing("", "", ["Severity", "Finding", "File", "Row"], found)
        if found
        else "The checks of the design found nothing.",
        Listing(
            "Left out by study.toml",
            "These are in no result and no chart.",
            ["Reason", "Scores or answers"],
            [[reason, str(count)] for reason, count in sorted(left_out.rows())],
        ),
    ]


def _diagnostics(fits: pl.DataFrame) -> Listing:
    return Listing(
        "The sampler",
        "Results are published only with R-hat near 1, an effective sample size (ESS) of at least "
        "400, and at most 0.5% of draws divergent.",
        ["Model", "Converged", "R-hat", "ESS", "Divergent", "Draws", "Attempts", "Seed", "CmdStan"],
        [
            [
                row["model"] or "–",
                Cell("yes", "good") if row["converged"] else Cell("no", "bad"),
                number(row["max_rhat"], ".3f"),
                *(
                    number(row[name], ".0f")
                    for name in ("min_ess", "divergences", "draws", "attempts", "seed")
                ),
                row["cmdstan_version"] or "–",
            ]
            for row in fits.to_dicts()
        ],
    )
