"""Which kind of study the columns show, and how each kind is read."""

import polars as pl

from dagster_taste.ingest import cells, forced_choice, names, preference, profile, same_different
from dagster_taste.ingest.blocks import Block
from dagster_taste.ingest.entries import Layout
from dagster_taste.ingest.log import Unreadable
from dagster_taste.ingest.roles import Roles
from dagster_taste.settings import Kind, StudySettings


def kind_and_layout(
    blocks: list[Block], roles: Roles, settings: StudySettings
) -> tuple[Kind, Layout]:
    fullest = max(blocks, key=lambda block: len(roles.offered(block.headers)))
    offered = set(roles.offered(fullest.headers))
    kind = settings.kind or _kind(offered, _answers(blocks, roles), roles, fullest.grid.source)
    if kind == "same-different":
        return kind, same_different.layout(offered, settings)
    layouts = {"profile": profile.LAYOUT, "preference": preference.LAYOUT}
    return kind, layouts.get(kind, forced_choice.LAYOUT)


def _answers(blocks: list[Block], roles: Roles) -> set[str]:
    return {
        word
        for block in blocks
        for column in roles.offered(block.headers).get("answer", [])
        if column in block.rows
        for word in block.rows.select(cells.word(pl.col(column))).to_series().drop_nulls().unique()
    }


def _kind(offered: set[str], answers: set[str], roles: Roles, source: str) -> Kind:
    paired = {"product_a", "product_b"} <= offered and "choice" not in roles.given
    # Beside products' names, "same" is no preference, and S and D may be products.
    spelt_out = answers & ({*names.DIFFERENT} - {"d"})
    only_these = answers and answers <= {*names.SAME, *names.DIFFERENT, *names.MISSING}
    asked = offered & {"same", "different"} and "choice" not in offered
    if paired and (spelt_out or only_these or asked):
        return "same-different"
    if "correct" in offered:
        message = (
            f"The correct column of {source} does not tell which protocol was used. Name it in "
            'study.toml: kind = "triangle", "duo-trio", "tetrad", "2-afc", "3-afc" or '
            '"same-different".'
        )
        raise Unreadable("missing_kind", message, source)
    if {"panelist", "product"} <= offered and "choice" not in roles.given:
        return "profile"
    # Yes and no could answer any question, and the same/different reader says so.
    unclear = answers & {*names.YES, *names.NO} and not answers & {"2", *names.NO_PREFERENCE}
    if (paired and (unclear or "answer" in roles.given)) or spelt_out:
        return "same-different"
    return "preference" if offered & {"choice", "product_a"} else "profile"
