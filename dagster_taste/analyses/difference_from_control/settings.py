"""The settings of a difference-from-control study."""

from collections.abc import Collection

from dagster_taste.analyses.lots.settings import LotSettings

USUAL_SCALE = (0.0, 10.0)


class DifferenceSettings(LotSettings):
    # A profile's 5% is too little for any usual panel to accept a lot.
    MARGIN_SHARE = 0.1
    NOT_FROM_LAB = ("scale", "scales", "score_margin", "blank")

    def margin_of(self, attribute: str) -> float:
        return super().margin_of(attribute) or self.MARGIN_SHARE * USUAL_SCALE[1]

    def may_decide(self, column: str, products: Collection[str]) -> bool:
        return True
