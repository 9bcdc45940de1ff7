"""The settings that only consumer tests have."""

from collections.abc import Collection

import polars as pl

from dagster_taste.reading.directions import DirectedSettings
from dagster_taste.reading.names import key
from dagster_taste.settings import Names, SettingsTable
from dagster_taste.text.spelling import matches
from .questions import asks_for_opinion

_IDEALS = ("ideal", "idealproduct", "myideal", "theideal", "idealsample")


class Questions(SettingsTable):
    """The attributes of each type of question. `jar` is just-about-right, and `cata` is ticks."""

    liking: Names = []
    rating: Names = []
    jar: Names = []
    cata: Names = []

    def types_of(self, attributes: Collection[str]) -> dict[str, str]:
        """Of those attributes that are named here."""
        types = {name: question for question, own in self for name in own}
        return {attribute: types[name] for attribute, name in matches(types, attributes).items()}


class ConsumerSettings(DirectedSettings):
    NOT_FROM_LAB = ("scale", "scales", "score_margin", "blank")

    questions: Questions = Questions()
    overall: str | None = None
    """The question on the liking of the whole product."""
    ideal: str | None = None

    def may_decide(self, column: str, products: Collection[str]) -> bool:
        return asks_for_opinion(column) or column in self.questions.jar

    def comparable(self, scores: pl.DataFrame) -> pl.DataFrame:
        ideal = pl.col("product").is_in(self.ideals(scores["product"].unique().to_list()))
        return scores.filter(
            ~ideal, ~pl.col("attribute").is_in([*self.questions.jar, *self.questions.cata])
        )

    def ideals(self, products: Collection[str]) -> list[str]:
        """The products that people only imagined."""
        if self.ideal is not None:
            return list(matches([self.ideal], products))
        return [product for product in products if key(product) in _IDEALS]
