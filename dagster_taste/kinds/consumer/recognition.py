"""Whether files are a consumer test's."""

import polars as pl

from dagster_taste.analyses.liking.questions import question
from dagster_taste.reading import names
from dagster_taste.reading.contents import Claim, Contents

_FEWEST_SERVINGS = 12
# Trained panels are smaller: with a few questions, with many, and with replicates.
_SOME_PEOPLE, _MANY_PEOPLE, _CROWD = 20, 30, 50


def claim(contents: Contents) -> Claim:
    """Certain where the questions or the people are plainly consumers'; a tie where they may be."""
    sample, settings = contents.sample, contents.settings_of("consumer")
    named = settings.questions.types_of(sample["attribute"].unique().to_list())
    if sample.is_empty() or "choice" in contents.roles.given:
        return Claim.NONE
    if set(named.values()) - {"rating"} and not any(
        "*" in n for _, own in settings.questions for n in own
    ):
        return Claim.CERTAIN
    # What is the same on all of a person's rows describes the person.
    varies = pl.col("text").n_unique().over("attribute", "panelist") > 1
    monadic = sample.n_unique(["panelist", "product"]) == sample["panelist"].n_unique()
    asked = sample.with_columns(varies=varies).filter(
        pl.col("varies").any().over("attribute") | monadic
    )
    types = [question(name, own["text"]).type for (name,), own in asked.group_by("attribute")]
    # A handful of 1s and 0s may as well be scores.
    few = (
        sample.n_unique(["panelist", "product"]) < _FEWEST_SERVINGS or sample["text"].n_unique() < 2
    )
    own = 0 if few else sum(each not in ("rating", "text") for each in types)
    hedonic, ratings = {"liking", "jar"} & set(types), types.count("rating")
    servings, block = contents.servings, contents.fullest
    replicated = servings.n_unique() < 0.8 * len(servings)
    header = block.headers[contents.roles.offered(block.headers)["panelist"][0]]
    consumers, people = names.key(header).startswith("consum"), servings["panelist"].n_unique()
    if hedonic and not ratings:
        return Claim.CERTAIN
    if replicated:
        return Claim.CLEAR if consumers or people >= _CROWD else Claim.NONE
    if consumers or ((hedonic or own > ratings) and people >= _MANY_PEOPLE) or "jar" in types:
        return Claim.CERTAIN
    profile = contents.settings_of("profile")
    quality = profile.target or profile.controls(servings["product"].drop_nulls().unique())
    untrained = people >= (_SOME_PEOPLE if ratings <= 5 else _MANY_PEOPLE) and not quality
    return Claim.CLEAR if hedonic or untrained or 2 * own > ratings else Claim.NONE
