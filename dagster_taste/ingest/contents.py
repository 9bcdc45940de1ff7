"""What a study's files hold before its kind is known, and how well that fits a kind."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import polars as pl

from dagster_taste.ingest import cells
from dagster_taste.ingest.blocks import Block
from dagster_taste.ingest.roles import Roles

Claim = IntEnum("Claim", "NONE FAINT POSSIBLE LIKELY CLEAR CERTAIN")
"""How surely files are of a kind. The kind with the strongest claim reads them."""


@dataclass(frozen=True)
class Contents:
    blocks: list[Block]
    roles: Roles

    @cached_property
    def fullest(self) -> Block:
        """The table that fills the most roles."""
        return max(self.blocks, key=lambda block: len(self.roles.offered(block.headers)))

    @cached_property
    def offered(self) -> set[str]:
        """The roles that its columns could fill."""
        return set(self.roles.offered(self.fullest.headers))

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
