"""Questions that run the other way: 1 is the best liked, or the highest rank is the first."""

import re
from collections.abc import Callable, Iterable

import polars as pl
from pydantic import Field

from dagster_taste.reading.entries import Entries
from dagster_taste.reading.log import Log, quoted_list
from dagster_taste.settings import Names, ScoredSettings
from dagster_taste.text.spelling import matches

_SIGNS = {
    word: sign
    for sign, words in (
        (1, "best better most highest top first favourite favorite strongest greatest winner"),
        (1, "like liked likes love excellent good great preferred pleasant acceptable more high"),
        (-1, "worst worse least lowest bottom last weakest smallest loser"),
        (-1, "dislike disliked hate terrible awful bad poor unpleasant unacceptable not less low"),
    )
    for word in words.split()
}
_EXTREME = re.compile(r"\b(best|better|most|highest|strongest|worst|worse|least|lowest|weakest)\b")
_FROM_TO = re.compile(r"\b((?:\w+ )?\w+) to (?:the )?(\w+)")
_END = (
    r"(?<![\w.])(?:-?\d+(?:st|nd|rd|th)?|one"
    r"|low(?:er|est)?|high(?:er|est)?|small(?:er|est)?|big(?:ger|gest)?)\b"
)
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
    if ends:
        return ends
    for start, stop in _FROM_TO.findall(text):
        if _sign(start) * _sign(stop) < 0:
            return {"low" if _sign(start) > 0 else "high"}
    extremes = _EXTREME.findall(text)
    numbered = extremes and re.search(r"\b\d|\b(first|last)\b", text)
    return {"low", "high"} if numbered or _sign(" ".join(extremes)) < 0 else set()


def names_an_end(header: str) -> bool:
    """Whether it says what a number stands for, in words that may take no side that we know."""
    return re.search(r"(?<![\w.])\d+\s*=\s*[^\W\d]", header) is not None


def _sign(meaning: str) -> int:
    """The first word that takes a side decides, as "least" does in "least liked"."""
    return next((_SIGNS[word] for word in meaning.split() if word in _SIGNS), 0)


def _is_low(end: str) -> bool:
    return end.startswith(("-", "low", "small")) or end in ("0", "1", "1st", "one")


def reversed_questions(
    among: Iterable[str],
    runs_backwards: Callable[[str, list[str]], bool | None],
    entries: Entries,
    settings: DirectedSettings,
    log: Log,
) -> list[str]:
    """Those that `reversed` names, unless it is the lab's and the study shows them to be usual.

    `runs_backwards` is given a name and its headers. It says None where they show neither.
    """
    among, own = list(among), "reversed" in settings.origin.own
    named = list(matches(settings.reversed, among))
    if own and (unknown := [name for name in settings.reversed if not matches([name], named)]):
        log.add("unused_setting.reversed", names=quoted_list(unknown))
    if own and not settings.reversed:
        return []
    shown = {
        name: runs_backwards(name, [name] if own else entries.headers_of(name)) for name in among
    }
    named = [name for name in named if own or shown[name] is not False]
    withheld = DirectedSettings(reversed=settings.origin.withheld.get("reversed", [])).reversed
    if suspects := [n for n in among if n not in named and (shown[n] or matches(withheld, [n]))]:
        plain_names = {name: f"Question {n}" for n, name in enumerate(suspects, 1)}
        usual: dict[str, object] = {"reversed": named}
        if named:
            usual["rename"] = {"attribute": plain_names}
        options = ("To turn it round", {"reversed": [*named, *suspects]}), ("If it does not", usual)
        log.add("ambiguous_direction", *options, questions=quoted_list(suspects))
    return named


def reverse_coded(scores: pl.DataFrame, names: list[str], ends: pl.Expr) -> pl.DataFrame:
    """`ends` is the sum of the scale's two."""
    other_way = pl.col("attribute").is_in(names)
    return scores.with_columns(
        score=pl.when(other_way).then(ends - pl.col("score")).otherwise("score")
    )
