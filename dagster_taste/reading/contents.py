"""What a study's files hold before its kind is known, and how well that fits a kind."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any

import polars as pl

from dagster_taste.reading import cells, names
from dagster_taste.reading.blocks import Block
from dagster_taste.reading.roles import Roles
from dagster_taste.text.spelling import matches

_SAMPLE_CELLS = 40_000

Claim = IntEnum("Claim", "NONE FAINT POSSIBLE LIKELY CLEAR CERTAIN EXPLICIT")
"""How surely files are of a kind. The kind with the strongest claim reads them."""


@dataclass(frozen=True)
class Contents:
    blocks: list[Block]
    roles: Roles
    settings: Any
    settings_of: Callable[[str], Any]
    """The settings that the study would have as one kind or another."""

    @cached_property
    def fullest(self) -> Block:
        """The table that fills the most roles."""
        return max(self.blocks, key=lambda block: len(self.roles.offered(block.headers)))

    @cached_property
    def offered(self) -> set[str]:
        """The roles that its columns could fill."""
        return set(self.roles.offered(self.fullest.headers))

    def mentioned(self, kinds: Iterable[str]) -> str | None:
        """The first of the kinds that the file's name, a header or the first row speaks of."""
        block = self.fullest
        first = (cell for row in block.rows.head(1).rows() for cell in row)
        said = names.key(" ".join(map(str, [block.grid.source, *block.headers.values(), *first])))
        return next((name for name in kinds if names.key(name)[:7] in said), None)

    @cached_property
    def servings(self) -> pl.DataFrame:
        """The panelist, the product and any attribute of each row, over all tables."""
        roles = "panelist", "product", "attribute"
        frames = [pl.DataFrame(schema=dict.fromkeys(roles, pl.String))]
        for block in self.blocks:
            own = {r: c for r, c in self.roles.offered(block.headers).items() if r in roles}
            if {"panelist", "product"} <= set(own):
                frames.append(block.rows.select(**{r: pl.concat_str(c) for r, c in own.items()}))
        return pl.concat(frames, how="diagonal")

    def words(self, role: str) -> set[str]:
        """The distinct answers in a role's columns, as `cells.word` spells them."""
        return {
            word
            for block in self.blocks
            for column in self.roles.offered(block.headers).get(role, [])
            for word in block.rows.select(cells.word(pl.col(column)))
            .to_series()
            .drop_nulls()
            .unique()
        }

    @cached_property
    def sample(self) -> pl.DataFrame:
        """The fullest table's first cells, as panelist, product, attribute and text."""
        block, offered = self.fullest, self.roles.offered(self.fullest.headers)
        schema = dict.fromkeys(("panelist", "product", "attribute", "text"), pl.String)
        if not {"panelist", "product"} <= set(offered):
            return pl.DataFrame(schema=schema)
        rows = block.rows.head(_SAMPLE_CELLS // len(block.headers))
        who = {
            role: pl.concat_str(offered[role], separator=" ") for role in ("panelist", "product")
        }
        if {"attribute", "score"} <= set(offered):
            long = rows.select(**who, attribute=offered["attribute"][0], text=offered["score"][0])
        else:
            roles = ("panelist", "product", "attribute", "session", "replicate", "position", "time")
            labels = {column for role in roles for column in offered.get(role, [])} | block.details
            asked = {
                column: names.without_question(text)
                for column, text in block.headers.items()
                if column not in labels
                and not (names.is_bookkeeping(text) or names.is_unnamed(text))
            }
            if not asked:
                return pl.DataFrame(schema=schema)
            long = rows.select(*asked, **who).unpivot(
                index=list(who), variable_name="attribute", value_name="text"
            )
            long = long.with_columns(pl.col("attribute").replace(asked))
        ignored = matches(self.settings.ignore, long["attribute"].drop_nulls().unique())
        return long.drop_nulls("attribute").filter(~pl.col("attribute").is_in(list(ignored)))
