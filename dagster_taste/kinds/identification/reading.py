"""An identification test's entries as judgements: a sample, and what it was taken for."""

from itertools import permutations

import polars as pl

from dagster_taste.analyses.identification.key import right_names
from dagster_taste.analyses.identification.settings import IdentificationSettings
from dagster_taste.reading import cells, labels, names
from dagster_taste.reading.absences import warn_of_empty_sittings
from dagster_taste.reading.contents import Claim, Contents
from dagster_taste.reading.entries import Entries, RowFormat
from dagster_taste.reading.limits import HEADER_SEARCH_ROWS
from dagster_taste.reading.log import Log, Unreadable, quoted, quoted_list
from dagster_taste.reading.sessions import respell_sessions
from dagster_taste.reading.wordings import with_missing_codes
from dagster_taste.study import listed
from dagster_taste.tables.records import JUDGEMENTS
from dagster_taste.text.spelling import folded, matches

_NOTHING = (
    *names.words("none nothing ? unknown blank"),
    *names.NO_ANSWER,
    "don't know",
    "no defect",
)
_BLANK_SAMPLES = names.words("water plain clean control neutral tasteless odourless odorless")


def claim(contents: Contents) -> Claim:
    """Two columns name the same things, and often agree. The sample served first does so too."""
    block = contents.fullest
    offered = contents.roles.offered(block.headers)
    if "product_a" in offered or "panelist" not in offered:
        return Claim.NONE
    top = block.rows.head(HEADER_SEARCH_ROWS).select(cells.word(pl.col(c)) for c in block.headers)
    worded = [c for c in top if 2 * c.str.contains(r"^\p{L}").sum() > len(c)][:12]
    found = Claim.NONE
    for served, answer in permutations(worded, 2):
        samples, same = set(served.drop_nulls()), (served == answer).sum()
        named = 2 * len(samples & set(answer)) > len(samples) and 5 * same > len(top) > same
        if named and [answer.name] == offered.get("answer", offered.get("choice")):
            found = max(
                found, Claim.CERTAIN if [served.name] == offered.get("product") else Claim.POSSIBLE
            )
    return found


def row_format(contents: Contents) -> RowFormat:
    return RowFormat(
        required=("panelist", "product", "answer"),
        optional=("session", "replicate", "position"),
        tidy=_tidy,
    )


def _tidy(entries: Entries, settings: IdentificationSettings, log: Log) -> pl.DataFrame:
    for column in entries.others.values():
        log.took(column.header, "left out", "it has no role in an identification test")
    rows = with_missing_codes(entries.rows, ["answer"], settings)
    rows = labels.require(rows, dict.fromkeys(("panelist", "product"), pl.lit(True)), settings, log)
    rename, answer = settings.rename, pl.col("answer")
    rows = labels.tidied(rows, ["panelist"], [], rename.panelist, log)
    rows = labels.tidied(rows, ["product", "answer"], [], rename.product, log)
    rows = labels.tidied(rows, ["answer"], [], rename.attribute, log)
    rows = respell_sessions(labels.tidied(rows, ["session"], [], rename.session, log), log)
    rows = rows.with_columns(session=pl.col("session").fill_null(pl.col("part")))
    warn_of_empty_sittings(rows, answer.is_not_null(), log)

    _refuse_repeats(rows, log)
    right = right_names(rows["product"].unique().to_list(), settings)
    given = rows["answer"].drop_nulls().unique().to_list()
    nothing = [
        a for a in given if folded(a) in (*_NOTHING, *names.MISSING) and a not in right.values()
    ]
    plain = [a for a in given if folded(a) in _BLANK_SAMPLES and a not in right.values()]
    clean = [*nothing, *plain, *settings.controls(given)]
    fits = {
        sample: clean
        if name is None
        else [a for a in given if folded(a) == folded(name)] or list(matches([name], given))
        for sample, name in right.items()
    }
    unnamed = sorted(sample for sample, name in right.items() if name and not fits[sample])
    if any(fits[sample] for sample, name in right.items() if name):
        unnamed = [sample for sample in unnamed if sample not in settings.spiked(right)]
    if unnamed:
        raise _unknown_samples(rows, unnamed, clean)
    _refuse_synonyms(
        rows, right, {*clean, *(a for own in fits.values() for a in own)}, settings, log
    )
    correct = [
        a in fits[s] or (a is None and right[s] is None)
        for s, a in rows.select("product", "answer").rows()
    ]
    rows = rows.with_columns(
        product_a="product",
        answer=pl.when(~answer.is_in(clean)).then(answer),
        correct=pl.Series(correct, dtype=pl.Boolean),
        count=1,
    )
    return JUDGEMENTS.frame(rows)


def _unknown_samples(rows: pl.DataFrame, samples: list[str], clean: list[str]) -> Unreadable:
    """Everybody would fail a sample whose key is missing, as they would a hard one."""
    answer = pl.col("answer")
    usual = (
        rows.filter(pl.col("product").is_in(samples))
        .group_by("product")
        .agg(pl.when(~answer.is_in(clean)).then(answer).mode().sort().first())
        .sort("product")
    )
    blanks = usual.filter(answer.is_null())["product"]
    lines: dict[str, object] = {"control": blanks[0]} if len(blanks) else {}
    if spikes := dict(usual.drop_nulls().rows()):
        lines["spikes"] = spikes
    guess = ("Going by the commonest answers, which you must check", lines)
    answers = quoted_list(rows["answer"].drop_nulls().unique().sort(), 12)
    return Unreadable("unknown_answer.sample", guess, samples=quoted_list(samples), answers=answers)


def _refuse_repeats(rows: pl.DataFrame, log: Log) -> None:
    """Rows that were pasted again would count again. Others' rows tell how many were served."""
    serving = ["session", "replicate", "product"]
    counts = rows.group_by("panelist", *serving).agg(times=pl.len())
    usual = pl.col("times").quantile(0.5, "lower").over(serving)
    planned = counts.with_columns(usual=usual).filter(
        3 * (pl.col("times") == pl.col("usual")).sum().over(serving) >= 2 * pl.len().over(serving),
        pl.col("times") > pl.col("usual"),
    )
    again = rows.join(planned, on=["panelist", *serving], how="semi", nulls_equal=True).filter(
        ~pl.struct("panelist", *serving, "position", "answer").is_first_distinct()
    )
    log.add_rows(
        "answered_twice",
        again,
        detail=lambda r: f" (panelist {r['panelist']}, sample {r['product']})",
    )


def _refuse_synonyms(
    rows: pl.DataFrame,
    right: dict[str, str | None],
    known: set[str],
    settings: IdentificationSettings,
    log: Log,
) -> None:
    """An answer that names no sample, and that people keep for one, may be another word for it."""
    settled = matches(settings.rename.attribute, rows["answer"].drop_nulls().unique())
    uses = (
        rows.with_columns(name=pl.col("product").replace_strict(right, return_dtype=pl.String))
        .with_columns(served=pl.len().over("name"), given=pl.len().over("answer"))
        .filter(~pl.col("answer").is_in([*known, *settled]), pl.col("name").is_not_null())
        .group_by("answer", "name", "served", "given")
        .len()
        .sort("answer")
    )
    synonyms = {
        answer: name
        for answer, name, served, given, times in uses.rows()
        if folded(answer)[:4] == folded(name)[:4]
        or (times > 1 and 3 * times >= served and 5 * times >= 4 * given)
    }
    if synonyms:
        pairs = listed(f"{quoted(answer)} for {name}" for answer, name in synonyms.items())
        accept = ("If those answers are right", {"rename": {"attribute": synonyms}})
        reject = ("If they are wrong", {"rename": {"attribute": {a: a for a in synonyms}}})
        log.add("ambiguous_answer.synonyms", accept, reject, pairs=pairs)
