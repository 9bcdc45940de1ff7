"""Answers in words or codes, as the numbers that they stand for."""

import re
from collections.abc import Iterable, Mapping

import polars as pl

from dagster_taste.reading import cells
from dagster_taste.reading.names import words
from dagster_taste.settings import StudySettings
from dagster_taste.text.spelling import folded, matches

_DEGREES = {"slightly": 1, "moderately": 2, "very much": 3, "extremely": 4}
HEDONIC = {
    wording: 5 + sign * degree
    for verb, sign in (("like", 1), ("dislike", -1))
    for adverb, degree in _DEGREES.items()
    for wording in (f"{verb} {adverb}", f"{adverb} {verb}", f"{verb} it {adverb}")
} | dict.fromkeys(("neither like nor dislike", "neither like or dislike"), 5)

INTENT = {
    wording: 3 + sign * degree
    for adverb, degree in (("probably", 1), ("definitely", 2))
    for would in ("would", "will")
    for negation, sign in (("", 1), (" not", -1))
    for verb in ("buy", "purchase", "buy it")
    for wording in (f"{adverb} {would}{negation} {verb}", f"{would} {adverb}{negation} {verb}")
} | {
    f"{may} or {may} not {verb}": 3
    for may in ("might", "may")
    for verb in ("buy", "purchase", "buy it")
}

LESS = words("weak little low light thin soft mild small pale faint bland")
MORE = words("strong much high dark thick firm hard intense large sweet salty sour bitter spicy")
HOW_FAR = {"": 1, "slightly ": 1, "somewhat ": 1, "a little ": 1, "a bit ": 1} | dict.fromkeys(
    ("much ", "far ", "way "), 2
)
JUST_ABOUT_RIGHT = (
    {
        f"{how}too {word}": 3 + sign * steps
        for side, sign in ((LESS, -1), (MORE, 1))
        for word in side
        for how, steps in HOW_FAR.items()
    }
    | {
        f"not {how}{word}enough": 3 - steps
        for word in ("", *(f"{word} " for word in MORE))
        for how, steps in (("", 1), ("quite ", 1), ("nearly ", 2))
    }
    | dict.fromkeys(("just right", "just about right", "just-about-right", "about right", "jar"), 3)
)
BUILT_IN = HEDONIC | INTENT | JUST_ABOUT_RIGHT


_NUMBERED = re.compile(r"(\d+)\W+(\D+?)\W*|(\D+?)\W+(\d+)\W*")


def numbered_liking(texts: Iterable[str]) -> dict[str, tuple[int, int]]:
    """For each cell such as "8 - Like very much", its number and that of its words."""
    found = {}
    for text in texts:
        if fit := _NUMBERED.fullmatch(text):
            words = folded(fit[2] or fit[3])
            if words in HEDONIC or words in ("like", "dislike"):
                found[text] = int(fit[1] or fit[4]), HEDONIC.get(words, 7 if words == "like" else 3)
    return found


def with_missing_codes(
    rows: pl.DataFrame, columns: Iterable[str], settings: StudySettings
) -> pl.DataFrame:
    """The rows with `missing` codes as NA, in columns to which `[labels]` does not apply."""
    return recoded(rows, columns, settings.model_copy(update={"labels": {}}))


def recoded(
    rows: pl.DataFrame,
    columns: Iterable[str],
    settings: StudySettings,
    built_in: Mapping[str, float] | None = None,
) -> pl.DataFrame:
    """The rows with `missing` codes as NA, and with `[labels]` and those built in as numbers."""
    text, codes = pl.col("text"), pl.DataFrame({"text": settings.missing}, {"text": pl.String})
    numbers = codes.select(cells.number(text)).to_series().drop_nulls().to_list()
    meanings = {word: f"{value:.15g}" for word, value in (built_in or {}).items()}
    own = {word: f"{value:.15g}" for word, value in settings.labels.items()}
    own |= dict.fromkeys(settings.missing, "NA")
    keys = pl.DataFrame({"text": list(own)}, {"text": pl.String})
    exact = keys.select(cells.word(text.str.strip_chars()))["text"].to_list()
    meanings |= zip(exact, own.values(), strict=True)
    columns = list(columns)
    if not (meanings and columns):
        return rows
    # Each distinct cell is looked up once.
    found = pl.concat([rows[column].unique().rename("text") for column in columns]).unique()
    # A rating in stars is no wildcard.
    wild = [name for name in settings.labels if "*" in name and name.strip("*")]
    fits = {t: own[name] for t, name in matches(wild, found.drop_nulls() if wild else ()).items()}
    word = cells.word(text.fill_null(""))
    meaning = pl.coalesce(
        pl.when(~word.is_in(exact) & ~cells.is_missing(text) & text.is_in(list(fits))).then(
            text.replace(fits)
        ),
        word.replace_strict(meanings, default=None),
    )
    changes = found.to_frame().with_columns(
        new=pl.when(cells.number(text).is_in(numbers)).then(pl.lit("NA")).otherwise(meaning)
    )
    changes = changes.drop_nulls("new")
    if changes.is_empty():
        return rows
    return rows.with_columns(pl.col(columns).replace(changes["text"], changes["new"]))
