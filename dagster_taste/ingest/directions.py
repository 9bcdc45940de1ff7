"""Questions that run the other way: 1 is the best liked, or the highest rank is the first."""

import re
from collections.abc import Callable, Iterable

import polars as pl
from pydantic import Field

from dagster_taste.ingest.entries import Entries
from dagster_taste.ingest.log import Log, advice, quoted
from dagster_taste.settings import Names, ScoredSettings
from dagster_taste.spelling import matches
from dagster_taste.study import listed

_EXTREMES = {
    "best better most highest top first favourite favorite strongest greatest winner": 1,
    "worst worse least lowest bottom last weakest smallest loser": -1,
}
_DEGREES = {
    "like liked likes love excellent good great preferred pleasant acceptable more high": 1,
    "dislike disliked hate terrible awful bad poor unpleasant unacceptable not less low": -1,
}
_EXTREME = {word: sign for words, sign in _EXTREMES.items() for word in words.split()}
_SIGNS = _EXTREME | {word: sign for words, sign in _DEGREES.items() for word in words.split()}
_END = r"(?<![\w.])(?:-?\d+|one|low(?:er|est)?|high(?:er|est)?|small(?:er|est)?|big(?:ger|gest)?)\b"
_MEANING = r"[^\W\d_]+(?: [^\W\d_]+){0,3}"
_END_FIRST = re.compile(
    rf"({_END})(?: (?:scores?|numbers?|values?|ranks?))?\s*"
    rf"(?:[=:–(-]|\b(?:is|are|being|means|for|as)\b|(?=(?:{'|'.join(_SIGNS)})\b))\s*({_MEANING})"
)
_END_LAST = re.compile(rf"({_MEANING})\s*(?:[=:(]|\bis\b)\s*({_END})(?!\s*(?:[-–=:]|to\b))")


class DirectedSettings(ScoredSettings):
    reversed: Names = Field(default_factory=list)


def best_ends(header: str) -> set[str]:
    """Which end a header says is best: "low", "high", both if that is unclear, or neither."""
    text = header.casefold().replace("_", " ")
    anchors = _END_FIRST.findall(text)
    anchors = [each for each in anchors if _sign(each[1])]
    anchors = anchors or [(end, meaning) for meaning, end in _END_LAST.findall(text)]
    ends = {
        "low" if _is_low(end) == (sign > 0) else "high"
        for end, meaning in anchors
        # "Neither like nor dislike" is the middle.
        if (sign := _sign(meaning)) and "neither" not in meaning
    }
    extremes = [_EXTREME[word] for word in re.findall(r"[^\W\d_]+", text) if word in _EXTREME]
    if ends or not extremes:
        return ends
    if len(set(extremes)) > 1 and {"first", "last"}.isdisjoint(re.findall(r"\w+", text)):
        return {"low" if extremes[0] > 0 else "high"}
    return {"low", "high"} if re.search(r"\b\d", text) or min(extremes) < 0 else set()


def _sign(meaning: str) -> int:
    """The first word that takes a side decides, as "least" does in "least liked"."""
    return next((_SIGNS[word] for word in meaning.split() if word in _SIGNS), 0)


def _is_low(end: str) -> bool:
    return end.startswith(("-", "low", "small")) or end in ("0", "1", "one")


def reversed_questions(
    among: Iterable[str],
    runs_backwards: Callable[[str], bool],
    entries: Entries,
    settings: DirectedSettings,
    log: Log,
) -> list[str]:
    """Those that `reversed` names. Unless the study itself gives it, headers can raise a doubt."""
    among = list(among)
    named = list(matches(settings.reversed, among))
    if "reversed" in settings.origin.own:
        if unknown := [name for name in settings.reversed if not matches([name], named)]:
            message = f"`reversed` names {listed(map(quoted, unknown))}, which is no question here."
            log.add("unused_setting", "warning", message)
        return named
    withheld = DirectedSettings(reversed=settings.origin.withheld.get("reversed", [])).reversed
    if suspects := [
        name
        for name in among
        if name not in named
        and (matches(withheld, [name]) or any(map(runs_backwards, entries.headers_of(name))))
    ]:
        message = (
            f"By its header or by lab.toml, {listed(map(quoted, suspects))} may run the other way "
            "from the usual."
        )
        message += advice(
            ("To turn it round", {"reversed": [*named, *suspects]}),
            ("If it does not", {"reversed": named}),
        )
        log.add("ambiguous_direction", "error", message)
    return named


def turned_round(scores: pl.DataFrame, names: list[str], ends: pl.Expr) -> pl.DataFrame:
    """`ends` is the sum of the scale's two."""
    other_way = pl.col("attribute").is_in(names)
    return scores.with_columns(
        score=pl.when(other_way).then(ends - pl.col("score")).otherwise("score")
    )
