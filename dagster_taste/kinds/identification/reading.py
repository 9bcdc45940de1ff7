"""An identification test's entries as judgements: a sample, and what it was taken for."""

from itertools import permutations

import polars as pl

from dagster_taste.ingest import cells, labels, names
from dagster_taste.ingest.absences import warn_of_empty_sittings
from dagster_taste.ingest.contents import Claim, Contents
from dagster_taste.ingest.entries import Entries, RowFormat
from dagster_taste.ingest.limits import HEADER_SEARCH_ROWS
from dagster_taste.ingest.log import Log, Unreadable, advice, quoted
from dagster_taste.ingest.sessions import respell_sessions
from dagster_taste.ingest.wordings import recoded
from dagster_taste.quality.settings import QualitySettings
from dagster_taste.spelling import folded, matches
from dagster_taste.study import listed
from dagster_taste.tables.records import JUDGEMENTS
from .key import right_names

_NOTHING = (
    *names.words("none nothing ? unknown blank"),
    *names.NO_ANSWER,
    "don't know",
    "no defect",
)
_PLAIN = names.words("water plain clean control neutral tasteless odourless odorless")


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
    return RowFormat(required=("panelist", "product", "answer"), optional=("session",), tidy=_tidy)


def _tidy(entries: Entries, settings: QualitySettings, log: Log) -> pl.DataFrame:
    for column in entries.others.values():
        log.took(column.header, "left out", "it has no role in an identification test")
    rows = recoded(entries.rows, ["answer"], settings.model_copy(update={"labels": {}}))
    rows = labels.require(rows, dict.fromkeys(("panelist", "product"), pl.lit(True)), settings, log)
    rename, answer = settings.rename, pl.col("answer")
    rows = labels.tidied(rows, ["panelist"], [], rename.panelist, log)
    rows = labels.tidied(rows, ["product", "answer"], [], rename.product, log)
    rows = labels.tidied(rows, ["answer"], [], rename.attribute, log)
    rows = respell_sessions(labels.tidied(rows, ["session"], [], rename.session, log), log)
    rows = rows.with_columns(session=pl.col("session").fill_null(pl.col("part")))
    warn_of_empty_sittings(rows, answer.is_not_null(), log)

    right = right_names(rows["product"].unique().to_list(), settings)
    given = rows["answer"].drop_nulls().unique().to_list()
    nothing = [
        a for a in given if folded(a) in (*_NOTHING, *names.MISSING) and a not in right.values()
    ]
    plain = [a for a in given if folded(a) in _PLAIN and a not in right.values()]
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
    message = (
        f"Nobody gave {listed(map(quoted, samples))} as an answer. The answers are "
        f"{listed(map(quoted, rows['answer'].drop_nulls().unique().sort()), 12)}. Say under "
        "[spikes] what each sample holds, even if that is its own name, or name it as `control`."
    )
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
    return Unreadable("unknown_answer", message + advice(guess))
