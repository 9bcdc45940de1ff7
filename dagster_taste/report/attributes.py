"""A report's attributes: in the ballot's order, and starting at the one that matters most."""

from dataclasses import replace

import polars as pl

from dagster_taste.report.page import ATTRIBUTE, Element, Figure, Section, Tables


def in_ballot_order(tables: Tables) -> dict[str, pl.DataFrame]:
    """With `attribute` as an Enum, so that any sort by it gives the order of the files."""
    scores = tables["scores"]
    if scores.is_empty():
        return dict(tables)
    # A row with empty cells shows an attribute earlier than it stands.
    place = pl.int_range(pl.len()).over("source_file", "source_row", "panelist", "product")
    places = (
        scores.select("attribute", place=place).group_by("attribute", maintain_order=True).max()
    )
    others = (
        rows["attribute"].drop_nulls().unique().sort()
        for rows in tables.values()
        if "attribute" in rows
    )
    names = pl.concat([places.sort("place", maintain_order=True)["attribute"], *others])
    ballot = pl.col("^attribute$").cast(pl.Enum(names.drop_nulls().unique(maintain_order=True)))
    return {name: rows.with_columns(ballot) for name, rows in tables.items()}


def plainest_difference(tables: Tables) -> str | None:
    """The attribute on which two products are most clearly apart."""
    plainness = ((pl.col("lo") + pl.col("hi")).abs() / (pl.col("hi") - pl.col("lo"))).fill_nan(None)
    pairs = tables["product_differences"].drop_nulls("attribute")
    return next(
        iter(pairs.sort(plainness, "attribute", descending=True, nulls_last=True)["attribute"]),
        None,
    )


def starting_at(attribute: str | None, section: Section) -> Section:
    def started(block: Element | None) -> Element | None:
        if not isinstance(block, Figure):
            return block
        controls = [replace(c, start=attribute) if c == ATTRIBUTE else c for c in block.controls]
        return replace(block, controls=controls)

    return replace(section, blocks=[started(block) for block in section.blocks])
