"""The settings of an in/out test."""

from collections.abc import Collection

from pydantic import Field

from dagster_taste.analyses.difference_from_control.control import usual_controls
from dagster_taste.analyses.lots.settings import LotLimits
from dagster_taste.analyses.settings import ControlSettings


class InOutLimits(LotLimits):
    out_share: float = Field(default=0.5, gt=0, lt=1)
    """The share of tasters calling a lot out at which it is no longer acceptable."""


class InOutSettings(ControlSettings):
    UNUSED = ("attributes", "labels", "seed")

    limits: InOutLimits = InOutLimits()

    def controls(self, products: Collection[str]) -> list[str]:
        return super().controls(products) if self.control is not None else usual_controls(products)
