"""Signs in a consumer test's answers that a question is not what its header makes it seem."""

import numpy as np
import polars as pl

from dagster_taste.analyses.liking.settings import ConsumerSettings
from dagster_taste.reading import names
from dagster_taste.reading.entries import Entries
from dagster_taste.reading.log import Log, Unreadable, quoted, quoted_list

_SERVING = ["panelist", "product", "session", "replicate"]
# In standard errors: chance passes it about once in a thousand questions.
_Z_LIMIT = 3


def _paired_answers(scores: pl.DataFrame, one: str, other: str) -> np.ndarray:
    """Two rows: the answers to both questions, for the servings that have them."""
    own, theirs = (scores.filter(attribute=name) for name in (one, other))
    both = own.join(theirs, on=_SERVING, nulls_equal=True)
    return both.select("score", "score_right").to_numpy().T


def opposed_likings(
    scores: pl.DataFrame, likings: list[str], settings: ConsumerSettings
) -> set[str]:
    """Those that fall as most others rise. Of two, the later one is suspected."""
    if "reversed" in settings.origin.own:
        return set()
    # A dull product in a fine pack opposes them too, but not among those who tasted the same one.
    scores = scores.with_columns(pl.col("score") - pl.mean("score").over("attribute", "product"))
    opposed = set()
    for name in likings[1:]:
        both = _paired_answers(scores, likings[0], name)
        if both.size and np.ptp(both, axis=1).all():
            r = np.corrcoef(both)[0, 1]
            if r < -max(0.3, _Z_LIMIT / np.sqrt(both.shape[1])):
                opposed.add(name)
    return opposed if 2 * len(opposed) <= len(likings) else set(likings) - opposed


def refuse_unnamed_jars(
    scores: pl.DataFrame,
    ratings: list[str],
    liking: str | None,
    settings: ConsumerSettings,
    log: Log,
) -> None:
    """On five points, liking that is highest in the middle and falls to both sides is the sign."""
    peaked = []
    for name in ratings if liking else ():
        x, y = _paired_answers(scores, name, liking or "")
        sides = y[x < 3], y[x == 3], y[x > 3]
        if (
            settings.questions.types_of([name])
            or not set(x) <= {1, 2, 3, 4, 5}
            or min(map(len, sides)) < 5
        ):
            continue
        low, middle, high = sides
        falls = [
            (middle.mean() - side.mean())
            / (y.std() + 1e-9)
            / np.sqrt(1 / len(side) + 1 / len(middle))
            for side in (low, high)
        ]
        if min(falls) > 1 and sum(falls) > 1.5 * _Z_LIMIT:
            peaked.append(name)
    if peaked:
        asked = settings.questions
        jar = ("If 3 means just right", {"questions": {"jar": [*asked.jar, *peaked]}})
        rating = ("If they are intensities", {"questions": {"rating": [*asked.rating, *peaked]}})
        log.add("ambiguous_scale.unnamed_jar", jar, rating, questions=quoted_list(peaked))


def refuse_coded_ticks(
    scores: pl.DataFrame, ratings: list[str], settings: ConsumerSettings, log: Log
) -> None:
    """Survey programs write yes as 1 and no as 2, which as a rating is upside down."""
    given = settings.questions.types_of(ratings)
    if coded := [
        a for a in ratings if a not in given and set(scores.filter(attribute=a)["score"]) == {1, 2}
    ]:
        ticks = ("If 1 is yes and 2 is no", {"questions": {"cata": coded}})
        rating = ("If they are ratings", {"questions": {"rating": coded}})
        log.add("ambiguous_answer.one_and_two", ticks, rating, questions=quoted_list(coded))


def refuse_ranks_as_positions(
    scores: pl.DataFrame, liking: list[str], entries: Entries, settings: ConsumerSettings
) -> None:
    """A column called Rank may be the serving order, or the order of liking."""
    headers = entries.headers.get("position", [])
    if not (liking and headers) or settings.columns.position or "ran" not in names.key(headers[0]):
        return
    own = scores.filter(attribute=liking[0]).drop_nulls("position")
    within = (pl.col(name) - pl.col(name).mean().over("panelist") for name in ("score", "position"))
    if abs(own.select(pl.corr(*within).fill_nan(0)).item() or 0) > 0.5:
        ignore = {"ignore": [*settings.ignore, *headers]}
        ranking = ("If it is a ranking, which is a study of its own", ignore)
        order = ("If it is the serving order", {"columns": {"position": headers[0]}})
        raise Unreadable("ambiguous_column.rank", ranking, order, header=quoted(headers[0]))
