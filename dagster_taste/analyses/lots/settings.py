"""The settings of lots."""

from collections.abc import Collection

from pydantic import Field

from dagster_taste.analyses.settings import ControlSettings
from dagster_taste.settings import ScoredSettings, SettingsTable


class LotLimits(SettingsTable):
    """How sure we must be to accept or reject a lot."""

    lot_probability: float = Field(default=0.9, gt=0.5, lt=1)


class LotSettings(ControlSettings, ScoredSettings):
    limits: LotLimits = LotLimits()

    def lots(self, products: Collection[str]) -> set[str]:
        controls = self.controls(products)
        return {*products} - {*controls, *self.spiked(products)} if controls else set()

    def may_decide(self, column: str, products: Collection[str]) -> bool:
        return bool(self.lots(products))
