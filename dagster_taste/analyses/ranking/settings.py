"""The settings of a ranking."""

from dagster_taste.reading.directions import DirectedSettings


class RankingSettings(DirectedSettings):
    UNUSED = ("scale", "scales", "score_margin")
    NOT_FROM_LAB = ("blank", "reversed")
