"""Measures of a design that several kinds of study share."""

import difflib
import re
from collections.abc import Iterable
from statistics import NormalDist

import polars as pl

from dagster_taste.study import listed

SOURCE = ("source_file", "source_row")
# How often a properly randomised design may be called unbalanced.
_FALSE_ALARMS = 0.001
_MOST_COMPARED = 200


def linked_groups(links: Iterable[Iterable[str]]) -> dict[str, object]:
    """How many groups the products fall into, when each link joins the products in it."""
    groups: list[set[str]] = []
    for link in {frozenset(link) for link in links}:
        joined = set(link).union(*(group for group in groups if group & link))
        groups = [*(group for group in groups if not group & link), joined]
    shown = [f"({listed(group, 8)})" for group in sorted(map(sorted, groups))]
    return {"groups": len(groups), "members": listed(shown)}


def bonferroni_z(tests: int) -> float:
    """The z-score that chance alone rarely exceeds in any of so many tests."""
    return NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / max(tests, 1))


def repeats(rows: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """One row per answer to a key that has an earlier answer, with where both are."""
    again = rows.filter(pl.len().over(key) > 1).with_columns(
        answer=pl.int_range(1, pl.len() + 1).over(key),
        first_file=pl.col("source_file").first().over(key),
        first_row=pl.col("source_row").first().over(key),
    )
    same_file = pl.col("first_file") == pl.col("source_file")
    return (
        again.filter(pl.col("answer") > 1)
        .unique(SOURCE, keep="first", maintain_order=True)
        .with_columns(
            places=pl.when(same_file)
            .then(pl.format("{}, rows {} and {}", "source_file", "first_row", "source_row"))
            .otherwise(pl.format("{}, row {} and {}, row {}", "first_file", "first_row", *SOURCE))
        )
    )


def lookalikes(rows: pl.DataFrame, roles: Iterable[str]) -> pl.DataFrame:
    """Labels that may be another one misspelt, with where each first appears."""
    found = []
    for role in roles:
        labels = (
            rows.drop_nulls(role)
            .group_by(label=role)
            .agg(pl.len(), pl.col(SOURCE).first())
            .sort("len", "label")
            .to_dicts()
        )
        commonest = labels[::-1][:_MOST_COMPARED]
        by_bare = {_bare(row["label"]): row for row in labels}
        for rank, row in enumerate(labels):
            # Excel turns 001 into 1, so that one panelist becomes two of the same size.
            usual = by_bare[_bare(row["label"])]
            if usual is row and rank < _MOST_COMPARED:
                common = (other for other in commonest if other["len"] >= 3 * row["len"])
                usual = next((o for o in common if _resemble(row["label"], o["label"])), row)
            if usual is not row:
                found.append(row | {"role": role, "resembles": usual["label"]})
    return pl.DataFrame(found)


def _bare(label: str) -> str:
    return re.sub(r"(?<![\d.,])0+(?=\d)|(?<=\d)\.0$|[\s_]", "", label.casefold())


def _resemble(one: str, other: str) -> bool:
    """Numbered labels such as choc1 and choc2 are meant to look alike."""
    if re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return False
    return difflib.SequenceMatcher(None, one.casefold(), other.casefold()).ratio() >= 0.8
