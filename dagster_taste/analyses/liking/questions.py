"""Telling each question's type from its name and its answers."""

import re
from dataclasses import dataclass

import polars as pl

from dagster_taste.reading import cells, names
from dagster_taste.reading.wordings import HEDONIC, INTENT, JUST_ABOUT_RIGHT, numbered_liking

_LIKING = re.compile(
    r"liking|^like\b|(you|overall) (dis)?like|accept(ab|ance)|aceptab|hedonic"
    r"|^(overall )?preference$|^(ol|oal)$|how (nice|good)|enjoy|overall opinion"
    r"|\d ?(pt|point) overall|overall \d ?(pt|point)"
)
_SIDE = re.compile(
    r"(?i)appear|look|aroma|smell|odou?r|flavou?r|taste|textur|mouth|colou?r|sweet|pack|label|"
    r"bottle|wrapper|box|design|name|brand|price|concept"
)
# What a question on liking says without naming one side of the product.
_GENERAL = re.compile(
    r"(dis)?lik\w*|accept\w*|aceptab\w*|hedonic|prefer\w*|enjoy\w*|overall|global|general|total|"
    r"opinion|impression|ol|oal|how|much|well|nice|good|do|did|you|your|or|it|is|was|the|of|a|on|"
    r"in|all|please|rate|rating|score|scale|product|sample|q?\d+\w*|pt|point"
)
_JAR = re.compile(r"(?<!in )(?<!the )\bjar\b|just about right|just right")
TICKED, UNTICKED = (*names.YES, *names.words("x ✓ ✔ checked selected")), (*names.NO, "unchecked")

_MOST_TERMS = 80


@dataclass(frozen=True)
class Question:
    """`type` is liking, jar, cata, terms (several ticks in one cell), rating, or text."""

    type: str
    why: str
    scale: tuple[float, float] | None = None
    """The one that the answers' wording belongs to."""


def _spelt(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def asks_for_opinion(name: str) -> bool:
    """Whether it is named as a question on liking, or as just-about-right."""
    spelt = _spelt(name)
    return bool(_JAR.search(spelt) or _LIKING.search(spelt)) and not names.asks_for_words(name)


def question(name: str, texts: pl.Series) -> Question:
    spelt = _spelt(name)
    answers = texts.rename("text").to_frame().filter(~cells.is_missing(pl.col("text")))
    uses = (
        answers.group_by("text")
        .len()
        .with_columns(word=cells.word(pl.col("text")), value=cells.number(pl.col("text")))
    )
    total = uses["len"].sum()

    def mostly(which: pl.Expr) -> bool:
        return 2 * uses.filter(which)["len"].sum() > total

    word, value = pl.col("word"), pl.col("value")
    if mostly(word.is_in(list(HEDONIC))):
        return Question("liking", "its answers are the hedonic scale", (1, 9))
    if numbered := numbered_liking(uses["text"]):
        usual = all(number == meant for number, meant in numbered.values())
        return Question("liking", "its answers speak of liking", (1, 9) if usual else None)
    if mostly(word.is_in(list(INTENT))):
        return Question("rating", "its answers say whether people would buy it", (1, 5))
    if mostly(word.is_in(list(JUST_ABOUT_RIGHT))) or _says_just_right(uses):
        return Question("jar", "its answers say too little, just right or too much")
    if _JAR.search(spelt) and mostly(value.is_not_null()):
        return Question("jar", "its name says just-about-right")
    if total and set(uses["word"]) <= {*TICKED, *UNTICKED, name.lower()}:
        return Question("cata", "it holds only ticks")
    if not mostly(value.is_not_null()):
        if _lists_terms(answers["text"]):
            return Question("terms", "it lists terms")
        return Question(
            "liking"
            if _LIKING.search(spelt) and len(uses) < 12 and not names.asks_for_words(name)
            else "text",
            "its name asks for liking",
        )
    if _LIKING.search(spelt):
        return Question("liking", "its name asks for liking")
    return Question("rating", "it holds other numbers")


def _says_just_right(uses: pl.DataFrame) -> bool:
    """Whether just right is among a few answers, whatever the others are."""
    return len(uses) < 10 and any(JUST_ABOUT_RIGHT.get(word) == 3 for word in uses["word"])


def terms_in(texts: pl.Series) -> pl.Series:
    """Each cell's list of terms. Forms separate them with semicolons, or else with commas."""
    separator = next((s for s in ";|\n" if texts.str.contains(s, literal=True).any()), ",")
    term = pl.element().str.strip_chars()
    return texts.str.split(separator).list.eval(term.filter(term != ""))


def _lists_terms(texts: pl.Series) -> bool:
    lists = terms_in(texts)
    terms = pl.Series([term.casefold() for own in lists for term in own], dtype=pl.String)
    several = 10 * (lists.list.len() > 1).sum() > len(texts)
    return several and 2 < terms.n_unique() <= min(_MOST_TERMS, len(terms) / 4)


def is_general(name: str) -> bool:
    """Whether a question on liking names no side of the product, such as its aroma or its pack."""
    # Brackets that start with a number describe the scale.
    asked = _spelt(re.split(r"[(\[]\W*\d", name)[0])
    words = re.sub(r"\b(this|these) \w+", "", asked).split()
    return all(map(_GENERAL.fullmatch, words)) and not _SIDE.search(asked)


def overall_likings(likings: list[str]) -> list[str]:
    """Those that are likeliest to be about the whole product. More than one is a doubt."""
    general = list(filter(is_general, likings))
    overall = [n for n in general or likings if "overall" in n.lower() and not _SIDE.search(n)]
    return overall or general or likings
