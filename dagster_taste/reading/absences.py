"""What stands for a missed serving: a code such as 99, or a ballot that was left empty."""

import re
import statistics
from collections.abc import Iterable, Mapping

import polars as pl

from dagster_taste.reading import cells
from dagster_taste.reading.entries import Entries
from dagster_taste.reading.log import Log
from dagster_taste.reading.names import is_bookkeeping
from dagster_taste.settings import ScoredSettings, StudySettings
from dagster_taste.text.spelling import matches

_CODE = re.compile(r"9+|9+[78]|8{2,}|-\d+|-?9+\.9+")
_SCORE = pl.col("score")
# Where a ballot usually has this many marks, one without any was not used.
_USUAL_MARKS = 3


def without_codes(scores: pl.DataFrame, settings: ScoredSettings, log: Log) -> pl.DataFrame:
    """The scores without those that look like codes for no answer, which are errors."""
    uses = scores.select("attribute", "score").unique()
    suspects = [value for value in uses["score"].unique() if _CODE.fullmatch(f"{value:g}")]
    if not suspects:
        return scores
    own = matches(settings.scales, uses["attribute"].unique())
    tops = uses.filter(~_SCORE.is_in(suspects)).group_by("attribute").agg(_SCORE.abs().max())
    top_of: dict[str, float] = dict(tops.rows())
    usual = statistics.median(top_of.values() or [0])
    negatives = uses.filter(_SCORE < 0)["score"].n_unique()

    def is_code(attribute: str, value: float) -> bool:
        if scale := settings.scales[own[attribute]] if attribute in own else settings.scale:
            return not scale[0] <= value <= scale[1]
        top = max(top_of.get(attribute, 0), usual, 1)
        # 9 is a score, unless the whole study stops at 5.
        if abs(value) <= 10:
            top = max(top_of.values(), default=0)
            return top >= 3 and (negatives == 1 and value in (-1, -9) if value < 0 else top <= 5)
        return abs(value) > 1.75 * top

    codes = [use for use in uses.filter(_SCORE.is_in(suspects)).rows() if is_code(*use)]
    coded = pl.DataFrame(codes, uses.schema, orient="row")
    values = [int(v) if v % 1 == 0 else v for v in coded["score"].unique().sort()]
    # Many different ones are a scale that reaches further than study.toml says.
    if not 0 < len(values) <= 2:
        return scores
    known = [int(code) if re.fullmatch(r"-?\d+", code) else code for code in settings.missing]
    lines = {"missing": [*known, *values]}
    log.add_rows(
        "missing_code.off_scale",
        scores.join(coded, on=["attribute", "score"], how="semi"),
        ("If it means no answer", lines),
        detail=lambda row: f", column {row['attribute']} holds {row['score']:g}",
        # A 9 may be a score.
        offer=lines if all(not 0 < v <= 10 for v in values) else None,
    )
    return scores.join(coded, on=["attribute", "score"], how="anti", maintain_order="left")


def without_unused_ballots(scores: pl.DataFrame, log: Log) -> pl.DataFrame:
    """Where `blank` gives empty cells a score, a wholly empty ballot is still an absence.

    `marked` says which scores were written. On a checklist of rare defects, most are not.
    """
    marks, width = pl.col("marks"), scores["attribute"].n_unique()
    for ballot in (
        ["panelist", "session"],
        ["panelist", "session", "product", "source_file", "source_row"],
    ):
        if "product" in ballot and scores.n_unique(ballot) == len(scores):
            ballot = ["panelist", "session", "product", "replicate", "position"]
        scores = scores.with_columns(marks=pl.col("marked").sum().over(ballot))
        ballots = scores.unique([*ballot, "product"])
        used = marks.filter(marks > 0)
        whole = (used.quantile(0.02, "lower") == used.max()) & (used.max() > 1)
        if not ballots.select(
            (used.median() >= _USUAL_MARKS) | (whole & (used.max() >= width))
        ).item():
            continue
        # Water gets no mark from anybody.
        empty = ballots.group_by("product").agg(share=(marks == 0).mean())
        share = pl.col("share")
        bland = empty.filter(share > 0.4, share > 2 * share.quantile(0.5, "lower"))["product"]
        unused = (marks == 0) & ~pl.col("product").is_in(bland.to_list())
        log.add_rows("unused_ballots", scores.filter(unused).unique(["source_file", "source_row"]))
        scores = scores.filter(~unused)
    return scores.drop("marks")


def warn_of_unscored(rows: pl.DataFrame, scores: pl.DataFrame, log: Log) -> None:
    """A product, or an age, whose ballots are all empty would be in no result."""
    sample = ["product", "time"]
    served = rows.drop_nulls(["panelist", "product"]).unique(
        sample, keep="first", maintain_order=True
    )
    if not log.failed:
        unscored = served.join(scores, on=sample, how="anti", nulls_equal=True)
        log.add_rows("product_not_scored", unscored, detail=lambda r: f" (product {r['product']})")


def warn_of_empty_sittings(rows: pl.DataFrame, marked: pl.Expr, log: Log) -> None:
    """Where there was something to find, no mark is a miss. To drop it would pass the person."""
    empty = rows.filter(~marked.any().over("panelist", "session"))
    sittings = empty.unique(["panelist", "session"], keep="first", maintain_order=True)
    log.add_rows("empty_sitting", sittings, detail=lambda row: f" (panelist {row['panelist']})")


def refuse_empty_spikes(
    scores: pl.DataFrame, spiked: Mapping[str, str], settings: ScoredSettings, log: Log
) -> None:
    """An empty cell for the defect that was added may be a miss. To drop it would pass the person.

    `scores` are still text, and have a row for each such cell.
    """
    names = scores["attribute"].drop_nulls().unique()
    controls = settings.controls(scores["product"].drop_nulls().unique())
    defects = {product: list(matches([own], names)) for product, own in spiked.items()}
    asked = [(product, name, product) for product, own in defects.items() for name in own]
    # A control is a chance to find each of them.
    asked += [(control, name, spike) for _, name, spike in asked for control in controls]
    key = pl.DataFrame(
        asked, dict.fromkeys(("product", "attribute", "spike"), pl.String), orient="row"
    )
    serving = ["panelist", "product", "session", "replicate", "position", "as_served"]
    empty = (
        scores.join(key, on=["product", "attribute"])
        .filter(pl.col("panelist").is_not_null(), _SCORE.is_null().all().over(*serving, "spike"))
        .unique(["source_file", "source_row"], keep="first", maintain_order=True)
    )
    log.add_rows(
        "ambiguous_answer.empty_spike",
        empty,
        ("If an empty cell means not perceived", {"blank": (settings.scale or (0,))[0]}),
        ("If it means no answer", {"missing": [*settings.missing, ""]}),
        detail=lambda row: f", column {row['attribute']} (panelist {row['panelist']})",
    )


def refuse_doubtful_codes(entries: Entries, settings: StudySettings, log: Log) -> None:
    """A lab's code for no answer, such as 9, may be an answer in a study with another scale."""
    if "missing" not in settings.origin.general:
        return

    def numbers(texts: Iterable[str]) -> dict[str, float]:
        frame = pl.DataFrame({"text": list(texts)}, {"text": pl.String})
        return dict(frame.with_columns(value=cells.number(pl.col("text"))).drop_nulls().rows())

    codes = numbers(settings.missing)
    answers = [role for role in ("score", "choice", "correct") if role in entries.rows]
    answers += [k for k, c in entries.others.items() if not (c.ignored or is_bookkeeping(c.name))]
    for column in answers:
        values = set(numbers(entries.rows[column].unique()).values())
        others = values - set(codes.values())
        # A 0 below ratings from 1 is a usual code. Only an answer of yes or no has it otherwise.
        lowest = min(others, default=0) - (max(others, default=0) <= 1)
        for text, code in codes.items():
            if others and code in values and lowest <= code <= max(others) + 1 <= 11:
                log.add(
                    "missing_code.from_lab",
                    (
                        "If it is one",
                        {"missing": [each for each in settings.missing if each != text]},
                    ),
                    ("If it means no answer", {"missing": settings.missing}),
                    code=text,
                )
