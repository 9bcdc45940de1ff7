"""Where just right lies on each just-about-right question, and which side is too much."""

import re

import polars as pl

from dagster_taste.ingest import cells
from dagster_taste.ingest.log import Log, advice, quoted
from dagster_taste.ingest.wordings import BUILT_IN, HOW_FAR, JUST_ABOUT_RIGHT, LESS, MORE, recoded
from dagster_taste.spelling import folded
from dagster_taste.study import listed
from .questions import scale_from
from .settings import ConsumerSettings

Scale = tuple[float, float]

_USUAL = [(1.0, top) for top in (3.0, 5.0, 7.0, 9.0)] + [
    (0.0, top) for top in (2.0, 4.0, 6.0, 8.0, 10.0)
]
_TOO = re.compile(rf"({'|'.join(HOW_FAR)})too (.+)")
_NOT_ENOUGH = re.compile(r"not (quite |nearly |)(.*?) ?enough")
_STRAY_SHARE = 0.02


def numbers_in(texts: pl.Series, settings: ConsumerSettings) -> pl.Series:
    rows = recoded(texts.rename("text").to_frame(), ["text"], settings, BUILT_IN)
    return rows.select(cells.number(pl.col("text"))).to_series().drop_nulls()


def middle_of_words(settings: ConsumerSettings) -> float:
    return next(
        (n for word, n in settings.labels.items() if JUST_ABOUT_RIGHT.get(folded(word)) == 3), 3.0
    )


def word_numbers(
    name: str, texts: pl.Series, settings: ConsumerSettings, log: Log
) -> dict[str, str]:
    """The number for each cell such as "too crunchy". Under Softness, too soft is too much."""
    labelled = set(map(folded, settings.labels))
    spelt = {
        text: folded(text) for text in texts.drop_nulls().unique() if folded(text) not in labelled
    }
    too = {text: found for text, word in spelt.items() if (found := _TOO.fullmatch(word))}
    lacking = {
        text: found for text, word in spelt.items() if (found := _NOT_ENOUGH.fullmatch(word))
    }
    said = sorted({found[2] for found in too.values()})
    named = [
        w
        for w in said
        if w[: max(4, len(w) - 2)] in folded(name) or w in {f[2] for f in lacking.values()}
    ]
    known = {w: 1 for w in named if w != "little"} or {
        w: (w in MORE) - (w in LESS) for w in said if w in (*MORE, *LESS)
    }
    sides = {w: known.get(w, -sum(known.values()) or 1) for w in said}
    if len(said) > 1 and len(set(sides.values())) == 1 and not lacking:
        message = (
            f"In {quoted(name)}, it is not clear which of {listed(map(quoted, sorted(too)))} is "
            "too little and which too much."
        )
        guess = {
            text: middle_of_words(settings) + (1 if f[2] == said[-1] else -1) * HOW_FAR[f[1]]
            for text, f in too.items()
        }
        log.add(
            "ambiguous_answer",
            "error",
            message + advice(("Check these, and swap them if need be", {"labels": guess})),
        )
    steps = {text: sides[found[2]] * HOW_FAR[found[1]] for text, found in too.items()}
    steps |= {text: -2 if found[1] == "nearly " else -1 for text, found in lacking.items()}
    steps |= {text: 0 for text, word in spelt.items() if JUST_ABOUT_RIGHT.get(word) == 3}
    return {text: f"{middle_of_words(settings) + step:g}" for text, step in steps.items()}


def numbered_scales(values: dict[str, pl.Series], log: Log) -> dict[str, Scale]:
    """Questions in numbers share the scale that they fill. A stray cell falls off it."""
    scales: dict[str, Scale] = {}
    bulk = {name: _without_strays(own) for name, own in values.items() if len(own)}
    for signed in (False, True):
        if alike := {n: own for n, own in bulk.items() if own.lt(0).any() == signed}:
            usual = sorted(map(scale_from, alike.values()), key=lambda ends: ends[1] - ends[0])
            scales |= dict.fromkeys(alike, usual[(3 * len(usual)) // 4])
    # On a signed ballot, a question may happen to have no answer under 0.
    if any(low < 0 for low, _ in scales.values()):
        around_0 = [n for n in scales if scales[n][0] < 0 or 0.0 in bulk[n]]
        scales |= dict.fromkeys(around_0, scale_from(pl.concat(values[n] for n in around_0)))
    plain = [name for name in scales if scales[name] in _USUAL]
    for name in plain:
        # A longer scale must suit the whole ballot, and a shorter one only this question.
        rivals = [
            rival
            for rival in _USUAL
            if _suits(
                bulk[name]
                if rival[1] < scales[name][1] and rival[0] == scales[name][0]
                else pl.concat(bulk[n] for n in plain),
                rival,
                scales[name],
            )
        ]
        if rivals:
            message = f"It is not clear which answer to {quoted(name)} is just right."
            options = (
                (f"If it is {sum(ends) / 2:g}", {"scales": {name: list(map(int, ends))}})
                for ends in (rivals[0], scales[name])
            )
            log.add("ambiguous_scale", "error", message + advice(*options))
    return scales


def _without_strays(values: pl.Series) -> pl.Series:
    if values.n_unique() > 12:
        return values
    common = (
        values.rename("value")
        .value_counts()
        .filter(pl.col("count") > max(_STRAY_SHARE * len(values), 1))["value"]
    )
    return values.filter(values.is_between(common.min(), common.max())) if len(common) else values


def _suits(values: pl.Series, rival: Scale, taken: Scale) -> bool:
    """Whether it holds the answers, and its middle is chosen clearly more often."""
    theirs, ours = (int(values.eq(sum(ends) / 2).sum()) for ends in (rival, taken))
    return bool(values.is_between(*rival).all()) and theirs - ours > 2 * (theirs + ours) ** 0.5
