"""A consumer test's entries as scores, with a tick as 1 or 0."""

import re
from dataclasses import replace

import polars as pl

from dagster_taste.analyses.liking.questions import Question, is_general, overall_likings, question
from dagster_taste.analyses.liking.settings import ConsumerSettings, Questions
from dagster_taste.reading import names
from dagster_taste.reading.contents import Contents
from dagster_taste.reading.directions import (
    best_ends,
    names_an_end,
    reverse_coded,
    reversed_questions,
)
from dagster_taste.reading.entries import Entries, RowFormat
from dagster_taste.reading.log import Log, quoted, quoted_list
from dagster_taste.reading.scores import SCORED, tidy_scores
from dagster_taste.reading.segments import hint_at_segments, with_segments
from dagster_taste.reading.study_files import SETTINGS_FILE
from dagster_taste.reading.wordings import numbered_liking, with_missing_codes
from dagster_taste.study import listed
from dagster_taste.text.spelling import folded, matches, new_names
from .doubts import (
    opposed_likings,
    refuse_coded_ticks,
    refuse_ranks_as_positions,
    refuse_unnamed_jars,
)
from .just_about_right import middle_of_words, word_numbers
from .recognition import claim as claim
from .scales import Scale, jar_scales, numbers_in, stated_scale, usual_liking_scale
from .ticks import with_terms, with_ticks

_OPINION = re.compile(r"(?i)buy|purchas|intent|agree|recommend")
_TYPE_NAMES = {
    "liking": "liking",
    "jar": "just-about-right",
    "cata": "tick",
    "terms": "ticks",
    "rating": "rating",
}


def row_format(contents: Contents) -> RowFormat:
    return replace(SCORED, optional=(*SCORED.optional, "segment"), tidy=_tidy)


def _tidy(entries: Entries, settings: ConsumerSettings, log: Log) -> pl.DataFrame:
    rows = with_missing_codes(entries.rows, ["score", *entries.others], settings)
    entries = with_terms(replace(entries, rows=rows), settings)
    columns = _answers(entries, settings)
    found = _questions(columns, settings)
    ticks = {name for name, each in found.items() if each.type == "cata"}
    jars = [n for n, each in found.items() if each.type == "jar" and not names.is_bookkeeping(n)]
    worded = [name for name in jars if columns[name].str.contains(r"\p{L}{3}").any()]
    entries = _numbered(
        entries, {n: word_numbers(n, columns[n], settings, log) for n in worded}, settings
    )
    numbered = {
        n: numbered_liking(own.drop_nulls().unique())
        for n, own in columns.items()
        if found[n].type == "liking"
    }
    entries = _numbered(
        entries,
        {n: {text: str(x) for text, (x, _) in own.items()} for n, own in numbered.items() if own},
        settings,
    )
    scales = _scales(found, worded, entries, settings, log)
    scaled = settings.model_copy(update={"scales": settings.scales | scales})
    entries = _skipped_as_missing(with_ticks(entries, ticks, settings, log), found, settings)
    scores = tidy_scores(entries, scaled, log)
    if scores.is_empty():
        return scores

    read = _questions_read(scores, found, settings)
    types = {t: [a for a, each in read.items() if each.type == t] for t in Questions.model_fields}
    scaled = scaled.spelt_out({"attribute": list(read)})
    for name in types["liking"]:
        values = scores.filter(attribute=name)["score"]
        if not scaled.scale_of(name) and (usual := usual_liking_scale(values)):
            scaled = scaled.model_copy(update={"scales": scaled.scales | {name: usual}})
    log.settled |= {"questions": Questions(**types), "scales": scaled.scales}
    log.settled["overall"] = _overall(types["liking"], settings, log)
    _log_question_types(read, entries, scaled, log)
    refuse_coded_ticks(scores, types["rating"], settings, log)
    # As in "1 - Like extremely".
    backwards = {
        n for n, own in numbered.items() if any(x <= 2 and meant > 5 for x, meant in own.values())
    }
    backwards |= opposed_likings(scores, types["liking"], settings)
    scores = _with_reverse_coding(scores, read, backwards, entries, scaled, log)
    refuse_unnamed_jars(scores, types["rating"], log.settled["overall"], settings, log)
    if not types["liking"]:
        log.add("no_liking")
    refuse_ranks_as_positions(scores, types["liking"], entries, settings)
    if ideals := settings.ideals(scores["product"].unique().to_list()):
        log.add("ideal_product", ("If people tasted it", {"ideal": ""}), products=listed(ideals))
    hint_at_segments(
        scores.filter(pl.col("attribute").is_in(types["liking"]), ~pl.col("product").is_in(ideals)),
        entries,
        log,
    )
    return with_segments(scores, entries, log)


def _questions_read(
    scores: pl.DataFrame, found: dict[str, Question], settings: ConsumerSettings
) -> dict[str, Question]:
    """The questions that have scores, under their final names."""
    typed = {folded(name): each for name, each in found.items() if each.type != "text"}
    other = Question("rating", "it holds other answers")
    read = {a: typed.get(folded(a), other) for a in scores["attribute"].unique(maintain_order=True)}
    if [each.type for each in read.values()] == ["rating"] and not settings.questions.rating:
        return dict.fromkeys(read, Question("liking", "it is the only question"))
    return read


def _scales(
    found: dict[str, Question],
    worded: list[str],
    entries: Entries,
    settings: ConsumerSettings,
    log: Log,
) -> dict[str, Scale]:
    """Those of the questions that `scale` is not for. `worded` are just-about-right in words."""
    columns, scales, numbered = _answers(entries, settings), dict[str, Scale](), {}
    named = matches(settings.scales, columns)
    only_jar = all(each.type not in ("liking", "rating") for each in found.values())
    for name, each in found.items():
        if each.type in ("text", "terms") or names.is_bookkeeping(name):
            continue
        values = numbers_in(columns[name], settings)
        relabelled = matches(settings.labels, columns[name].drop_nulls().unique())
        # A scale for everything is none for a tick, nor for a just-about-right question.
        if each.type == "cata":
            scales[name] = 0.0, 1.0
        elif name in named and not (named[name] == "*" and each.type == "jar"):
            scales[name] = settings.scales[named[name]]
        elif name in worded:
            middle = middle_of_words(settings)
            reach = max([2.0, *(values - middle).abs().unique()])
            scales[name] = middle - reach, middle + reach
        elif each.scale and not relabelled:
            scales[name] = each.scale
        elif stated := stated_scale(entries.headers_of(name), values):
            scales[name] = stated
        elif (
            each.type == "jar" and only_jar and (given := settings.scales.get("*", settings.scale))
        ):
            scales[name] = given
        elif each.type == "jar":
            numbered[name] = values
    return scales | jar_scales(numbered, log)


def _skipped_as_missing(
    entries: Entries, found: dict[str, Question], settings: ConsumerSettings
) -> Entries:
    """`blank` may mean "not perceived", which is no answer to how much one likes something."""
    if settings.blank is None:
        return entries
    opinions = [name for name, each in found.items() if each.type in ("liking", "jar")]
    keys = [key for key, column in entries.others.items() if column.name in opinions]
    is_opinion, score = entries.renamed_attribute(settings).is_in(opinions), pl.col("score")
    rows = entries.rows.with_columns(
        pl.col(keys).fill_null("NA"),
        score=pl.when(is_opinion).then(score.fill_null("NA")).otherwise(score),
    )
    return replace(entries, rows=rows)


def _overall(likings: list[str], settings: ConsumerSettings, log: Log) -> str | None:
    """The question that decides which product wins."""
    named = list(matches([settings.overall], likings)) if settings.overall else []
    candidates = named or overall_likings(likings)
    if settings.overall and not named and "overall" in settings.origin.own:
        name, known = quoted(settings.overall), quoted_list(likings) or "none"
        log.add("bad_settings.overall", file=SETTINGS_FILE, name=name, likings=known)
    elif len(candidates) > 1:
        options = ((f"If it is {quoted(name)}", {"overall": name}) for name in candidates[:5])
        log.add("ambiguous_column.overall", *options, questions=quoted_list(candidates))
    return next(iter(candidates), None)


def _with_reverse_coding(
    scores: pl.DataFrame,
    questions: dict[str, Question],
    suspects: set[str],
    entries: Entries,
    settings: ConsumerSettings,
    log: Log,
) -> pl.DataFrame:
    """With the questions that `reversed` names turned round, so that higher is better."""

    def best_is_low(name: str, headers: list[str]) -> bool | None:
        if name in suspects:
            return True
        if questions[name].scale and not settings.labels:
            return False
        if ends := set().union(*map(best_ends, headers)):
            return "low" in ends
        unclear = questions[name].type == "liking" and any(map(names_an_end, headers))
        return True if unclear or name.lower().startswith("dislik") else None

    among = [name for name, each in questions.items() if each.type in ("liking", "rating")]
    backwards = reversed_questions(among, best_is_low, entries, settings, log)
    ends = {name: sum(scale) for name in backwards if (scale := settings.scale_of(name))}
    if unknown := [name for name in backwards if name not in ends]:
        highest = max(scores.filter(pl.col("attribute").is_in(unknown))["score"])
        options = (
            (f"If it runs from 1 to {top}", {"scales": {name: [1, top] for name in unknown}})
            for top in (5, 7, 9, 100)
            if top >= highest
        )
        log.add("ambiguous_scale.reversed", *options, questions=quoted_list(unknown))
    total = pl.col("attribute").replace_strict(ends, default=None, return_dtype=pl.Float64)
    return reverse_coded(scores, list(ends), total)


def _numbered(
    entries: Entries, numbers: dict[str, dict[str, str]], settings: ConsumerSettings
) -> Entries:
    """With each question's words as its own numbers."""
    rows, score = entries.rows, pl.col("score")
    attribute = entries.renamed_attribute(settings)
    for name, own in numbers.items():
        keys = [key for key, column in entries.others.items() if column.name == name]
        long = pl.when(attribute == name).then(score.replace(own)).otherwise(score)
        rows = rows.with_columns(pl.col(keys).replace(own), score=long)
    return replace(entries, rows=rows)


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


def _questions(columns: dict[str, pl.Series], settings: ConsumerSettings) -> dict[str, Question]:
    found = {name: question(name, texts) for name, texts in columns.items()}
    liked = [
        numbers_in(columns[name], settings) for name, each in found.items() if each.type == "liking"
    ]
    for name, each in found.items():
        # Beside a liking that starts at 1, a scale around 0 has just right in its middle.
        if (
            each.type == "rating"
            and not _OPINION.search(name)
            and liked
            and not any(own.lt(0).any() for own in liked)
        ):
            values = set(numbers_in(columns[name], settings))
            if {-1, 0, 1} <= values <= set(range(-4, 5)):
                found[name] = Question("jar", "it runs either side of 0")
    for name, each in found.items():
        if each.type == "rating" and is_general(name) and re.search("(?i)overall|global", name):
            found[name] = Question("liking", "it is the overall question")
    given = settings.questions.types_of(list(columns))
    exact = {folded(name) for _, own in settings.questions for name in own}
    for name, own in given.items():
        # A wildcard is for the columns whose names and values do not tell.
        if folded(name) in exact or found[name].type in ("rating", "text"):
            found[name] = Question(own, "named under [questions]", found[name].scale)
    return found


def _log_question_types(
    read: dict[str, Question], entries: Entries, settings: ConsumerSettings, log: Log
) -> None:
    why_read = {}
    for column in entries.others.values():
        if own := read.get(column.name):
            why_read[column.header] = f"{_TYPE_NAMES[own.type]}: {own.why}"
            if own.type == "jar" and (ends := settings.scale_of(column.name)):
                why_read[column.header] += f"; {sum(ends) / 2:g} is just right"
    log.columns[:] = [
        replace(use, why=why_read.get(use.header, use.why)) if use.taken_as == "attribute" else use
        for use in log.columns
    ]
    if settings.kind is None:
        signs = [
            f"{name} is {_TYPE_NAMES[each.type]}"
            for name, each in read.items()
            if each.type != "rating"
        ]
        why = (
            listed(signs, 3)
            or f"the people's column is called {listed(entries.headers['panelist'])}"
        )
        log.add("taken_for_consumers", why=why)
