"""A consumer test's entries as scores, with a tick as 1 or 0."""

from dataclasses import replace

import polars as pl

from dagster_taste.ingest import cells, names
from dagster_taste.ingest.contents import Claim, Contents
from dagster_taste.ingest.entries import Entries, RowFormat
from dagster_taste.ingest.log import Log, Unreadable, advice, quoted
from dagster_taste.ingest.scores import SCORED, tidy_scores
from dagster_taste.ingest.wordings import HEDONIC, JUST_ABOUT_RIGHT, recoded
from dagster_taste.spelling import folded, matches, new_names
from dagster_taste.study import listed
from .questions import Question, question, scale_from
from .recognition import consumer_claim
from .settings import ConsumerSettings, Questions
from .ticks import with_terms, with_ticks

_WORDS = {
    "liking": "liking",
    "jar": "just-about-right",
    "cata": "tick",
    "terms": "ticks",
    "rating": "rating",
}


def claim(contents: Contents) -> Claim:
    return consumer_claim(contents)


def row_format(contents: Contents) -> RowFormat:
    return replace(SCORED, tidy=_tidy)


def _tidy(entries: Entries, settings: ConsumerSettings, log: Log) -> pl.DataFrame:
    entries = replace(
        entries,
        rows=recoded(
            entries.rows, ["score", *entries.others], settings.model_copy(update={"labels": {}})
        ),
    )
    entries = with_terms(entries, settings)
    columns = _answers(entries, settings)
    found = _questions(columns, settings)
    ticks = {name for name, each in found.items() if each.type == "cata"}
    scales = dict.fromkeys(ticks, (0.0, 1.0)) | _jar_scales(columns, found, settings)
    own = {a: settings.scales[name] for a, name in matches(settings.scales, columns).items()}
    # A wildcard's scale is no scale for a tick.
    scales = own | {a: scale for a, scale in scales.items() if a in ticks or a not in own}
    scaled = settings.model_copy(update={"scales": settings.scales | scales})
    scores = tidy_scores(with_ticks(entries, ticks, settings), scaled, log)
    if scores.is_empty():
        return scores

    spelt = {folded(name): each for name, each in found.items()}
    read = {
        a: spelt.get(folded(a), Question("text", ""))
        for a in scores["attribute"].unique(maintain_order=True)
    }
    read = {
        a: Question("rating", "it holds other answers") if q.type == "text" else q
        for a, q in read.items()
    }
    if (
        len(read) == 1
        and not settings.questions.rating
        and (lone := next(iter(read)))
        and read[lone].type == "rating"
    ):
        read[lone] = Question("liking", "it is the only question")
    types = {t: [a for a, each in read.items() if each.type == t] for t in Questions.model_fields}
    log.settled |= {"questions": Questions(**types), "scales": scaled.scales}
    _explain(read, entries, settings, log)
    _refuse_ranks_as_positions(scores, types["liking"], entries, settings)
    if ideals := settings.ideals(scores["product"].unique().to_list()):
        message = (
            f"{listed(ideals)} is taken for an imagined product. It is shown beside the others, "
            "and compared with none."
        )
        log.add(
            "ideal_product", "warning", message + advice(("If people tasted it", {"ideal": ""}))
        )
    return scores


def _answers(entries: Entries, settings: ConsumerSettings) -> dict[str, pl.Series]:
    """Each question's cells, by the name that it will have."""
    wide = {
        column.name: entries.rows[key]
        for key, column in entries.others.items()
        if not column.ignored
    }
    long = (
        entries.rows.drop_nulls("attribute").group_by("attribute", maintain_order=True).agg("score")
    )
    renamed = new_names(settings.rename.attribute, long["attribute"])
    return wide | {renamed.get(name, name): texts for name, texts in zip(*long, strict=True)}


def _numbers(texts: pl.Series, settings: ConsumerSettings) -> pl.Series:
    rows = recoded(
        texts.unique().rename("text").to_frame(), ["text"], settings, HEDONIC | JUST_ABOUT_RIGHT
    )
    return rows.select(cells.number(pl.col("text"))).to_series().drop_nulls()


def _questions(columns: dict[str, pl.Series], settings: ConsumerSettings) -> dict[str, Question]:
    found = {name: question(name, texts) for name, texts in columns.items()}
    liked = [
        _numbers(columns[name], settings) for name, each in found.items() if each.type == "liking"
    ]
    for name, each in found.items():
        # Beside a liking that starts at 1, a scale around 0 has just right in its middle.
        if each.type == "rating" and liked and not any(own.lt(0).any() for own in liked):
            values = set(_numbers(columns[name], settings))
            if {-1, 0, 1} <= values <= set(range(-4, 5)):
                found[name] = Question("jar", "it runs either side of 0")
    given = settings.questions.types_of(list(columns))
    exact = {folded(name) for _, own in settings.questions for name in own}
    for name, own in given.items():
        # A wildcard is for the columns whose names and values do not tell.
        if folded(name) in exact or found[name].type in ("rating", "text"):
            found[name] = Question(own, "named under [questions]")
    return found


def _jar_scales(
    columns: dict[str, pl.Series], found: dict[str, Question], settings: ConsumerSettings
) -> dict[str, tuple[float, float]]:
    """Questions in words run from 1 to 5. Those in numbers share the scale that they fill."""
    values = {
        name: _numbers(columns[name], settings)
        for name, each in found.items()
        if each.type == "jar" and not names.is_bookkeeping(name)
    }
    worded = {name for name in values if columns[name].str.contains(r"\p{L}{3}").any()}
    scales: dict[str, tuple[float, float]] = {}
    for signed in (False, True):
        alike = {
            n: own
            for n, own in values.items()
            if n not in worded and len(own) and own.lt(0).any() == signed
        }
        if alike:
            usual = sorted(map(scale_from, alike.values()), key=lambda ends: ends[1] - ends[0])
            scales |= dict.fromkeys(alike, usual[(3 * len(usual)) // 4])
    # On a signed ballot, a question may happen to have no answer under 0.
    if signed_scale := next((ends for ends in scales.values() if ends[0] < 0), None):
        scales |= {
            n: signed_scale
            for n in scales
            if 0.0 in values[n] and values[n].le(signed_scale[1]).all()
        }
    for name in worded:
        right = [
            n for word, n in settings.labels.items() if JUST_ABOUT_RIGHT.get(folded(word)) == 3
        ]
        middle = right[0] if right else 3.0
        reach = max([2.0, *(values[name] - middle).abs()])
        scales[name] = middle - reach, middle + reach
    only_jar = all(each.type not in ("liking", "rating") for each in found.values())
    return {
        name: settings.scale if only_jar and settings.scale and name not in worded else ends
        for name, ends in scales.items()
    }


def _explain(
    read: dict[str, Question], entries: Entries, settings: ConsumerSettings, log: Log
) -> None:
    by_header = {
        column.header: read[column.name]
        for column in entries.others.values()
        if column.name in read
    }
    log.columns[:] = [
        replace(use, why=f"{_WORDS[own.type]}: {own.why}")
        if use.taken_as == "attribute" and (own := by_header.get(use.header))
        else use
        for use in log.columns
    ]
    if settings.kind is None:
        signs = [
            f"{name} is {_WORDS[each.type]}" for name, each in read.items() if each.type != "rating"
        ]
        why = (
            listed(signs, 3)
            or f"the people's column is called {listed(entries.headers['panelist'])}"
        )
        message = (
            f"This is taken for a consumer test, since {why}. So nobody is graded. If it is a "
            "trained panel's, set `kind` in study.toml."
        )
        log.add("taken_for_consumers", "note", message)


def _refuse_ranks_as_positions(
    scores: pl.DataFrame, liking: list[str], entries: Entries, settings: ConsumerSettings
) -> None:
    """A column called Rank may be the serving order, or the order of liking."""
    headers = entries.headers.get("position", [])
    if not (liking and headers) or settings.columns.position or "ran" not in names.key(headers[0]):
        return
    own = scores.filter(attribute=liking[0]).drop_nulls("position")
    within = (pl.col(name) - pl.col(name).mean().over("panelist") for name in ("score", "position"))
    if abs(own.select(pl.corr(*within).fill_nan(0)).item() or 0) > 0.5:
        message = (
            f"The column {quoted(headers[0])} follows liking closely, so it may be a ranking and "
            "not the serving order."
        )
        message += advice(
            (
                "If it is a ranking, which is a study of its own",
                {"ignore": [*settings.ignore, *headers]},
            ),
            ("If it is the serving order", {"columns": {"position": headers[0]}}),
        )
        raise Unreadable("ambiguous_column", message)
