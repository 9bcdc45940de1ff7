"""Whether the segments agree, as a headline and a section of the report."""

from collections.abc import Iterator

import polars as pl

from dagster_taste.analyses.liking.tables import QUESTIONS
from dagster_taste.report.cells import in_order, p_value, ranged
from dagster_taste.report.headlines import clipped
from dagster_taste.report.listings import listing
from dagster_taste.report.page import Headline, Listing, Report, Section, Tables
from dagster_taste.report.verdicts import MOST_ROWS
from dagster_taste.stats.blocks import discovery_rates
from dagster_taste.study import listed
from .tables import SEGMENT_MEANS, SEGMENT_TESTS

_METHOD = (
    "Segments are compared in level and in pattern by F tests, against the people within them. "
    "The opening sentence allows for the number of attributes."
)


def headlines(tables: Tables) -> Iterator[Headline]:
    tests, means = tables[SEGMENT_TESTS.name], tables[SEGMENT_MEANS.name]
    liking = tables[QUESTIONS.name].filter(type="overall liking")["attribute"].to_list()
    if liking:
        tests = tests.filter(pl.col("attribute").is_in(liking))
    pattern, level = (
        tests.filter(discovery_rates(pl.col(name)) < 0.05).sort(name)["attribute"].to_list()
        for name in ("interaction_p", "level_p")
    )
    text = "The groups are not shown to differ in which products they score higher."
    if pattern:
        text = f"The groups differ in which products they score higher, on {listed(pattern, 6)}."
    elif not tests["interaction_p"].count():
        text = "The groups have too few people or products in common to compare."
    lines = [line for name in (liking or pattern)[:2] for line in _extremes(means, name)]
    notes = []
    for name in level[:4]:
        own = means.filter(
            pl.len().over("attribute", "product") == means["segment"].n_unique(), attribute=name
        )
        levels = own.group_by("segment").agg(pl.mean("estimate")).sort("estimate").rows()
        if levels:
            (low, least), (high, most) = levels[0], levels[-1]
            notes.append(f"On {name}, {high} scores {most - least:.1f} higher than {low} overall.")
    yield Headline(
        "Who likes what?" if liking else "Do the groups agree?",
        text,
        "caution" if pattern or level else "plain",
        clipped(lines, 12),
        notes,
        "Segments",
        SEGMENT_MEANS.name,
    )


def _extremes(means: pl.DataFrame, attribute: str) -> Iterator[str]:
    rows = in_order(means.filter(attribute=attribute).sort("estimate"), "segment")
    for own in rows.partition_by("segment"):
        low, high = (f"{own['product'][end]} ({own['estimate'][end]:.1f})" for end in (0, -1))
        yield f"{own['segment'][0]}: on {attribute}, {high} is highest and {low} lowest."


def report(tables: Tables) -> Report:
    tests = listing(
        "Level and pattern",
        "p values, starred under 0.05. Level is scoring every product higher. Pattern is finding "
        "other differences between the products.",
        in_order(tables[SEGMENT_TESTS.name], "attribute"),
        {
            "Attribute": "attribute",
            "Level": ("level_p", p_value),
            "Pattern": ("interaction_p", p_value),
        },
    )
    means = in_order(tables[SEGMENT_MEANS.name], "attribute", "product", "segment")
    segments = in_order(means, "segment")["segment"].unique(maintain_order=True).to_list()
    cells = {
        (r["attribute"], r["product"], r["segment"]): ranged(r, form=".1f")
        for r in means.to_dicts()
    }
    rows = means.select("attribute", "product").unique(maintain_order=True).head(MOST_ROWS).rows()
    table = Listing(
        "Each group's means",
        "With 95% intervals.",
        ["Attribute", "Product", *segments],
        [[*row, *(cells.get((*row, each), "–") for each in segments)] for row in rows],
        folded=len(rows) > 30,
        searched=len(rows) > 30,
    )
    return Report([Section("The segments", [tests, table], ["Segments"])], _METHOD)
