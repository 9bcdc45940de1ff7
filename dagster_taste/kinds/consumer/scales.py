"""Each question's scale. It comes from the settings or the wording, or the study asks."""

import re

import polars as pl

from dagster_taste.analyses.liking.settings import ConsumerSettings
from dagster_taste.reading import cells
from dagster_taste.reading.log import Log, quoted_list
from dagster_taste.reading.wordings import BUILT_IN, recoded

Scale = tuple[float, float]
NINE_POINTS, FIVE_POINTS = (1.0, 9.0), (1.0, 5.0)
_JAR_SCALES = [(1.0, top) for top in (3.0, 5.0, 7.0, 9.0)] + [
    (0.0, top) for top in (2.0, 4.0, 6.0, 8.0, 10.0)
]
_RANGE = re.compile(r"(?<![\w.])(-\d+|[01])\s*(?:-|–|to|\.\.+|…)\s*\+?(\d+)(?![\w.])")
_ANCHOR = re.compile(r"(?<![\w.])(-?\d+)\s*=\s*([^\d,;)]*)")
_MIDDLE = re.compile(r"(?i)neither|neutral|right|\bjar\b|ideal")
_POINTS = re.compile(r"(?i)(?<![\d.])([3579])[\s_-]?(?:pt|point)")
_OUTLIER_SHARE = 0.02


def numbers_in(texts: pl.Series, settings: ConsumerSettings) -> pl.Series:
    rows = recoded(texts.rename("text").to_frame(), ["text"], settings, BUILT_IN)
    return rows.select(cells.number(pl.col("text"))).to_series().drop_nulls()


def stated_scale(headers: list[str], values: pl.Series) -> Scale | None:
    """The one that a header gives, as in "Liking (1-7)", if the answers lie on it."""
    for header in headers:
        stated = [(float(low), float(high)) for low, high in _RANGE.findall(header)]
        anchors = {float(number): meaning for number, meaning in _ANCHOR.findall(header)}
        for middle in (number for number, meaning in anchors.items() if _MIDDLE.search(meaning)):
            low = min(*anchors, *_without_outliers(values), 1 if middle < 10 else 0)
            stated.append((low, 2 * middle - low))
        if len(anchors) > 1:
            stated.append((min(anchors), max(anchors)))
        stated += [(1.0, float(points)) for points in _POINTS.findall(header)]
        for low, high in stated:
            if high - low > 1 and _without_outliers(values).is_between(low, high).all():
                return low, high
    return None


def usual_liking_scale(values: pl.Series) -> Scale | None:
    """Whole numbers from 1 up that reach 8 are the nine-point hedonic scale. Fewer may be too."""
    bulk = set(values)
    return NINE_POINTS if bulk <= set(range(1, 10)) and bulk & {8, 9} else None


def jar_scales(values: dict[str, pl.Series], log: Log) -> dict[str, Scale]:
    """Just-about-right questions in numbers share a scale. A stray cell falls off it.

    That is five points by custom. Any other must run either side of 0, or be used to both ends.
    """
    bulk = {name: _without_outliers(own) for name, own in values.items() if len(own)}
    if not bulk:
        return {}
    signed = any(own.lt(0).any() for own in bulk.values())
    around_0 = [name for name, own in bulk.items() if signed and own.le(0).any()]
    plain = [name for name in bulk if name not in around_0]
    scales: dict[str, Scale] = {}
    if around_0:
        every = pl.concat(values[name] for name in around_0).abs()
        reach = max(every)
        if reach > 5 or (every % 1).ne(0).any():
            _refuse_unclear_scale(around_0, [(-reach, reach)], log)
        scales |= dict.fromkeys(around_0, (-reach, reach))
    if plain:
        every = pl.concat(bulk[name] for name in plain)
        holding = sorted(
            (each for each in _JAR_SCALES if every.is_between(*each).all()),
            key=lambda ends: (ends[1] - ends[0], -ends[0]),
        )
        seen = min(every), max(every)
        taken = FIVE_POINTS if FIVE_POINTS in holding and seen[1] > 3 else seen
        if (every % 1).ne(0).any() or taken not in _JAR_SCALES or taken[1] - taken[0] < 4:
            _refuse_unclear_scale(plain, holding[:3] or [(0, 100)], log)
            return scales
        scales |= dict.fromkeys(plain, taken)
        for name in plain:
            # A longer scale must suit the whole ballot, and a shorter one only this question.
            rivals = [
                rival
                for rival in _JAR_SCALES
                if _fits_better(
                    bulk[name] if rival[0] == taken[0] and rival < taken else every, rival, taken
                )
            ]
            if rivals:
                _refuse_unclear_scale([name], [rivals[0], taken], log)
    return scales


def _refuse_unclear_scale(names: list[str], scales: list[Scale], log: Log) -> None:
    options = (
        (
            f"If it runs from {low:g} to {high:g}, with {(low + high) / 2:g} just right",
            {"scales": {name: [round(low), round(high)] for name in names}},
        )
        for low, high in scales
    )
    log.add("ambiguous_scale.jar", *options, questions=quoted_list(names))


def _without_outliers(values: pl.Series) -> pl.Series:
    if values.n_unique() > 12:
        return values
    common = (
        values.rename("value")
        .value_counts()
        .filter(pl.col("count") > max(_OUTLIER_SHARE * len(values), 1))["value"]
    )
    return values.filter(values.is_between(common.min(), common.max())) if len(common) else values


def _fits_better(values: pl.Series, rival: Scale, taken: Scale) -> bool:
    """Whether it holds the answers, and its middle is chosen clearly more often."""
    theirs, ours = (int(values.eq(sum(ends) / 2).sum()) for ends in (rival, taken))
    return bool(values.is_between(*rival).all()) and theirs - ours > 2 * (theirs + ours) ** 0.5
