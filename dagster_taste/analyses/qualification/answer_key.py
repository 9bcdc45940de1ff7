"""A profile's known answers, and its scores marked against them."""

import polars as pl

from dagster_taste.reading.log import Log, quoted_list
from dagster_taste.reading.study_files import SETTINGS_FILE
from dagster_taste.study import labels_by_role, listed
from dagster_taste.tables.scored import TARGETS
from dagster_taste.text.spelling import matches
from .settings import KnownAnswerSettings

_SERVING = ["panelist", "session", "replicate", "position", "product", "time"]
_SCORE = pl.col("score")


def answer_key(scores: pl.DataFrame, settings: KnownAnswerSettings) -> pl.DataFrame:
    """The rows of `targets`: the control, the spikes and the ranges that this study has."""
    products, attributes = (
        scores[role].unique().sort().to_list() for role in ("product", "attribute")
    )
    controls = settings.controls(products)
    key = {
        (product, attribute): {"role": "spike"}
        for product, added in settings.spiked(products).items()
        for attribute in matches([added], attributes)
        if product not in controls
    }
    for each in settings.target:
        own = key.setdefault((each.product, each.attribute), {"role": "target"})
        own |= dict(zip(("low", "high"), each.range, strict=True))  # type: ignore[arg-type]
    rows = [{"product": p, "attribute": a} | about for (p, a), about in key.items()]
    return TARGETS.frame([*({"product": p, "role": "control"} for p in controls), *rows])


def marked_answers(
    scores: pl.DataFrame, key: pl.DataFrame, settings: KnownAnswerSettings
) -> pl.DataFrame:
    """The scores that have a known answer, in the form that `qualification_tables` takes.

    A target that starts at the bottom of the scale asks for absence, so it is no spike to find.
    """
    lowest = scores["score"].min()
    bottoms = {a: (settings.scale_of(a) or (lowest,))[0] for a in scores["attribute"].unique()}
    scores = (
        _with_unanswered(scores.with_row_index("order"), key)
        .with_columns(
            serving=pl.struct(_SERVING).rank("dense"),
            bottom=pl.col("attribute").replace_strict(bottoms, return_dtype=pl.Float64),
        )
        .with_columns(found=pl.col("bottom") < _SCORE)
    )
    known = scores.join(key, on=["product", "attribute"], how="left", maintain_order="left")
    role, within = pl.col("role"), _SCORE.is_between("low", "high")
    spike = (role == "spike") | ((role == "target") & (pl.col("low") > pl.col("bottom")))
    known = known.with_columns(spiked=spike.fill_null(False))
    defects = key.filter(role="spike")["attribute"].to_list()
    control = pl.col("product").is_in(key.filter(role="control")["product"].to_list())
    nothing_to_find = ~pl.col("spiked").any().over("serving") | control
    clean = (
        ~pl.col("spiked")
        & nothing_to_find
        & (role.is_not_null() | (control & pl.col("attribute").is_in(defects)))
    )

    # Where a wildcard fits several attributes, finding the spike on any of them is a hit.
    spikes = (
        known.filter("spiked")
        .with_columns(marked=within.fill_null(pl.col("found")))
        .group_by("serving", part=pl.when(role == "target").then("attribute"), maintain_order=True)
        .agg(
            pl.col("panelist", "session", "attribute", "order").first(),
            pl.when(_SCORE.count() > 0).then(pl.col("marked", "found").any()),
            spiked=pl.lit(True),
            too_low=((role == "target") & (pl.col("low") > _SCORE)).any(),
            too_high=((role == "target") & (pl.col("high") < _SCORE)).any(),
            is_spike=(role == "spike").first(),
        )
    )
    # Only what is usually absent can be named by mistake: everything is a little sweet.
    rare = (pl.col("found").mean().over("attribute") < 0.5) | pl.col("attribute").is_in(defects)
    named = (
        known.filter(rare, "found", ~pl.col("spiked"))
        .group_by("serving")
        .agg(named=pl.col("attribute").sort_by(-_SCORE, "attribute").first())
    )
    spikes = spikes.join(named, on="serving", how="left", maintain_order="left").with_columns(
        mistaken=pl.col("is_spike") & ~pl.col("found").fill_null(True)
    )
    controls = known.filter(clean).with_columns(
        marked=(~within).fill_null(pl.col("found")), mistaken=False
    )
    columns = [
        "panelist",
        "session",
        "serving",
        "attribute",
        "spiked",
        "marked",
        "mistaken",
        "order",
    ]
    return pl.concat(
        [
            spikes.select(*columns, "is_spike", "named", "too_low", "too_high"),
            controls.select(columns),
        ],
        how="diagonal",
    )


def _with_unanswered(scores: pl.DataFrame, key: pl.DataFrame) -> pl.DataFrame:
    """The scores, with an empty one for each known answer that a serving lacks."""
    lacking = (
        scores.unique(_SERVING, keep="first", maintain_order=True)
        .drop("attribute", "score")
        .join(key.select("product", "attribute").drop_nulls(), on="product")
        .join(scores, on=[*_SERVING, "attribute"], how="anti", nulls_equal=True)
    )
    return pl.concat([scores, lacking], how="diagonal")


def refuse_unscored_spikes(scores: pl.DataFrame, settings: KnownAnswerSettings, log: Log) -> None:
    """A spike with no column, or with empty cells for its misses, would pass everybody."""
    attributes = scores["attribute"].unique().to_list()
    added = set(settings.spiked(scores["product"].unique()).values())
    if absent := sorted(name for name in added if not matches([name], attributes)):
        unmarked = ("If nobody marked it, and an empty cell means not perceived", {"blank": 0})
        options = [unmarked] if settings.blank is None else []
        log.add(
            "bad_settings.spike_attribute",
            *options,
            file=SETTINGS_FILE,
            names=quoted_list(absent),
            attributes=quoted_list(sorted(attributes), 20),
        )


def refuse_ever_present(scores: pl.DataFrame, settings: KnownAnswerSettings, log: Log) -> None:
    """Where the control tastes of what is added, as of sugar, to find it is no false alarm."""
    settings = settings.spelt_out(labels_by_role(scores))
    key = answer_key(scores, settings)
    controls = key.filter(role="control")["product"].to_list()
    ranges = {(each.product, each.attribute): each.range for each in settings.target}
    targets = []
    for spike, name in key.filter(role="spike").select("product", "attribute").rows():
        own = scores.filter(attribute=name)
        low, high = settings.scale_of(name) or scores.select(
            low=_SCORE.min(), high=_SCORE.max()
        ).row(0)
        clean = own.filter(pl.col("product").is_in(controls))
        allowed = [ranges.get((control, name)) for control in controls]
        told = all(each and (each[1] == low or (spike, name) in ranges) for each in allowed)
        people = clean.group_by("panelist").agg(found=(low < _SCORE).mean() > 0.5)["found"]
        if not told and people.sum() > max(len(people) / 2, 1):
            means = pl.concat(
                [clean.select(_SCORE.mean()), own.filter(product=spike).select(_SCORE.mean())]
            )
            cut = round(means.select(_SCORE.mean()).item(), 1)
            targets += [
                {"product": product, "attribute": name, "range": ends}
                for product, ends in (
                    (settings.control, [low, cut]),
                    (spike, [round(cut + 0.1, 1), high]),
                )
            ]
    if targets:
        names = dict.fromkeys(each["attribute"] for each in targets)
        option = ("Going by the panel's means, which you must check", {"target": targets})
        log.add("missing_targets", option, attributes=listed(names))
