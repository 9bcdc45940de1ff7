"""Just-about-right answers in words, and which side of just right each is on."""

import re

import polars as pl

from dagster_taste.analyses.liking.settings import ConsumerSettings
from dagster_taste.reading.log import Log, quoted, quoted_list
from dagster_taste.reading.wordings import HOW_FAR, JUST_ABOUT_RIGHT, LESS, MORE
from dagster_taste.text.spelling import folded

_TOO = re.compile(rf"({'|'.join(HOW_FAR)})too (.+)")
_NOT_ENOUGH = re.compile(r"not (quite |nearly |)(.*?) ?enough")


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
        guess = {
            text: middle_of_words(settings) + (1 if f[2] == said[-1] else -1) * HOW_FAR[f[1]]
            for text, f in too.items()
        }
        option = ("Check these, and swap them if need be", {"labels": guess})
        answers = quoted_list(sorted(too))
        log.add("ambiguous_answer.jar_sides", option, question=quoted(name), answers=answers)
    steps = {text: sides[found[2]] * HOW_FAR[found[1]] for text, found in too.items()}
    steps |= {text: -2 if found[1] == "nearly " else -1 for text, found in lacking.items()}
    steps |= {text: 0 for text, word in spelt.items() if JUST_ABOUT_RIGHT.get(word) == 3}
    return {text: f"{middle_of_words(settings) + step:g}" for text, step in steps.items()}
