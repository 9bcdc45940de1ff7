"""Which of a wide file's remaining columns are attributes. Their values decide."""

import statistics
from collections import defaultdict
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import polars as pl

from dagster_taste.reading import cells, names
from dagster_taste.reading.entries import OtherColumn
from dagster_taste.reading.log import Log
from dagster_taste.settings import ScoredSettings
from dagster_taste.study import listed
from dagster_taste.text.spelling import folded, matches

# "7 - strong", "5-6" or "5..2" is a score written wrongly; a date or a time is not a score.
_SCORE_LIKE = r"^[<>~≤≥]?\s*\d+(?:[.,]+\d+)?(?:\s*(?:[-–/]|to)\s*\d+(?:[.,]\d+)?|[\s=(+?-]\D*)?$"
_TICKS = names.words("x ✓ ✔ yes y true checked")
_ORDINAL_WORDS = names.words(
    "none no false n slight weak low light medium moderate high strong yes true y"
)
_SITTING = ["panelist", "session", "replicate", "block"]
_TEXT, _VALUE = pl.col("text"), pl.col("value")


class Doubt(Enum):
    """Why a column may or may not be an attribute."""

    NAME = "varies like scores, but is named like a code, a detail or a mean"
    UNNAMED = "holds numbers, but has no header"
    DESIGN = "has the same values for everybody, as a serving order or a ranking has"
    PRODUCT = "is 0 for some products and one number for the others, whoever tasted them"
    FIXED = "is the same for each product, whoever tasted it"
    EMPTY = "is empty, though a verdict may rest on it"
    WORDS = "holds answers in words"


@dataclass(frozen=True)
class LeftOut:
    why: str
    announced: bool = False


@dataclass(frozen=True)
class _Values:
    """One column's cells as `text` and `value`, beside the rows' labels."""

    rows: pl.DataFrame
    blanks_count: bool

    @cached_property
    def given(self) -> pl.DataFrame:
        return self.rows.filter(~cells.is_missing(_TEXT))

    @cached_property
    def numbers(self) -> pl.Series:
        return self.given["value"].drop_nulls()

    @property
    def evidence(self) -> pl.DataFrame:
        # Where empty means "not perceived", the empty cells show that the scores vary.
        return self.rows if self.blanks_count else self.given

    def varies_within(self, *roles: str) -> bool:
        return self.evidence.n_unique([*roles, "text"]) > self.evidence.n_unique(roles)

    def is_fixed_per(self, role: str) -> bool:
        # With few panelists or products, true scores can stay the same by chance.
        rows = self.evidence
        groups = rows[role].n_unique()
        enough = len(rows) >= max(2 * groups, groups + 6) and rows["panelist"].n_unique() >= 3
        return enough and rows["product"].n_unique() > 1 and not self.varies_within(role)

    @cached_property
    def varies_like_scores(self) -> bool:
        several = self.evidence.n_unique([*_SITTING, "product"]) > self.evidence.n_unique(_SITTING)
        person = _SITTING if several else ["panelist"]
        return self.varies_within(*person) and self.varies_within("product")

    @cached_property
    def is_balanced(self) -> bool:
        """Whether nearly everybody has every value equally often, as in a design."""
        levels = self.given["text"].n_unique()
        if not 1 < levels <= len(self.given) / 5 or len(self.given) < len(self.rows) / 2:
            return False
        counts = self.given.group_by("panelist", "text").len()
        even = (pl.len() == levels) & (pl.col("len").n_unique() == 1)
        people = counts.group_by("panelist").agg(even=even)["even"]
        # Two values fall evenly by chance, or because two products plainly differ.
        telling = levels > 2 or len(self.given) >= 4 * len(people)
        return telling and len(people) >= 5 and people.sum() >= 0.8 * len(people)

    @property
    def counts_rows(self) -> bool:
        steps = _VALUE.diff().over("block").drop_nulls()
        # Sorting the rows shuffles a counter, but it still holds each number once.
        each_once = (_VALUE.n_unique() == pl.len()) & (_VALUE.max() - _VALUE.min() + 1 == pl.len())
        counter = (steps == 1).all() | ((_VALUE % 1 == 0).all() & each_once)
        return bool(self.given.select(counter & (steps.len() >= 11)).item())


def choose_attributes(
    rows: pl.DataFrame,
    others: dict[str, OtherColumn],
    product: list[str],
    settings: ScoredSettings,
    log: Log,
) -> dict[str, OtherColumn]:
    """`product` has the headers of the columns that name the product."""
    roles = dict.fromkeys([*_SITTING, "product"])
    labels = rows.select(pl.col(role).rank("dense") for role in roles)
    numbers = rows.select(cells.number(pl.col(key)) for key in others)
    spellings = [name for column in others.values() for name in (column.header, column.name)]
    products = rows["product"].drop_nulls().unique().to_list()
    defects = settings.spiked(products).values()
    forced = matches([*settings.attributes, *(d for d in defects if "*" not in d)], spellings)
    scales = matches(settings.scales, spellings)
    tops = [numbers[key].quantile(0.95) for key, column in others.items() if _sounds_scored(column)]
    usual_top = statistics.median_low([top for top in tops if top] or [100.0])
    verdicts: dict[str, Doubt | LeftOut | None] = {}
    columns = {}
    for key, column in others.items():
        if column.header in forced or column.name in forced:
            verdicts[key] = None
            continue
        scale = settings.scales[scales[column.name]] if column.name in scales else settings.scale
        own = labels.with_columns(text=rows[key], value=numbers[key])
        own = own.filter(rows["block"].is_in(column.blocks))
        columns[key] = _Values(own, settings.blank is not None)
        top = scale[1] if scale else max(usual_top, 10)
        verdicts[key] = _verdict(
            column, columns[key], top, settings.may_decide(column.name, products)
        )
    plain = [k for k, c in others.items() if _sounds_scored(c) and not _sounds_summed(c)]
    for key in [key for key in columns if not isinstance(verdicts[key], LeftOut)]:
        if key not in plain:
            parts = [k for k in plain if verdicts[k] is None]
            if _is_mean_or_sum(numbers[key], numbers.select(parts), folded(others[key].name)):
                verdicts[key] = LeftOut("it is the mean or the sum of the attributes", True)
    _log_verdicts(verdicts, others, columns, product, settings, log)
    return {key: others[key] for key, verdict in verdicts.items() if verdict is None}


def _sounds_scored(column: OtherColumn) -> bool:
    return column.may_hold_answers and not names.is_unnamed(column.name)


def _sounds_summed(column: OtherColumn) -> bool:
    return not {*names.SUMMARIES, "sum"}.isdisjoint(folded(column.name).split())


def _verdict(
    column: OtherColumn, values: _Values, top: float, decides: bool
) -> Doubt | LeftOut | None:
    """None for an attribute. `top` is about the highest that a score would be."""
    if column.ignored:
        return LeftOut("listed under ignore")
    if column.is_detail:
        return LeftOut("it does not fit the layout's headers", _is_plain(column.name))
    plain, given, numbers = _is_plain(column.name), values.given, values.numbers
    if given.is_empty():
        if plain and values.blanks_count:
            return None
        asked = plain and decides and not names.asks_for_words(column.name)
        return Doubt.EMPTY if asked else LeftOut("it is empty", plain)
    distinct = given["text"].unique()
    written_so = given["text"].str.contains(_SCORE_LIKE).sum()
    score_like = 10 * len(numbers) >= len(given) or 2 * written_so >= len(given)
    # A spreadsheet turns 5.2 into a date, and a lost reference into #REF!.
    if plain and 2 * given["text"].str.contains(r"^#[A-Z/0]+[!?]$").sum() > len(given):
        return None
    if (
        plain
        and given["text"].str.contains(r"^\d{4}-\d\d-\d\d$").all()
        and values.varies_like_scores
    ):
        return None
    if (
        names.asks_for_words(column.name)
        and 2 * len(numbers) < len(values.rows)
        and not (plain and score_like)
    ):
        return LeftOut("it holds comments")
    if values.evidence["text"].n_unique() > 1:
        for role in ("panelist", "product", "session"):
            if values.is_fixed_per(role):
                scored = role == "product" and plain and score_like
                if scored and _is_spike(values, top):
                    return Doubt.PRODUCT
                if scored and decides and numbers.abs().le(top).all():
                    return Doubt.FIXED
                return LeftOut(f"it is fixed for each {role}", plain)
    if not score_like:
        answers = len(distinct) <= min(15, len(given) / 3) and not values.is_balanced
        ticks = (
            len(distinct) == 1 and distinct[0].lower() in _TICKS and len(given) < len(values.rows)
        )
        worded = plain and (ticks or (answers and values.varies_like_scores))
        return Doubt.WORDS if worded else LeftOut("it holds text", plain)
    if len(numbers) and values.counts_rows:
        return LeftOut("it numbers the rows")
    whole = len(numbers) and (numbers % 1 == 0).all()
    if whole and len(numbers) > 3 and numbers.ge(max(100, 1.5 * top)).all():
        return LeftOut("it holds whole numbers from 100 up, as codes do", plain)
    if plain:
        if folded(column.name) in names.MEANS:
            return Doubt.NAME
        return Doubt.DESIGN if whole and values.is_balanced else None
    if names.is_unnamed(column.name):
        row_names = column.name == names.unnamed(1) and len(distinct) == len(values.rows)
        return LeftOut("it names the rows") if row_names else Doubt.UNNAMED
    on_scale = not len(numbers) or 2 * numbers.abs().le(1.2 * top).sum() > len(numbers)
    if not (on_scale and values.varies_like_scores) or values.is_balanced:
        return LeftOut("its name and its values are those of a code, a time or a detail")
    return None if names.may_be_attribute(column.name) else Doubt.NAME


def _is_plain(name: str) -> bool:
    return not (names.is_bookkeeping(name) or names.is_unnamed(name))


def _is_spike(values: _Values, top: float) -> bool:
    """A clear off-note can get the very same score from everybody, and nothing elsewhere."""
    levels = set(values.numbers.unique()) | ({0.0} if values.blanks_count else set())
    return len(levels) == 2 and 0 in levels and max(levels) <= top


def _is_mean_or_sum(column: pl.Series, parts: pl.DataFrame, name: str) -> bool:
    if parts.width < 2 or not column.count():
        return False
    # An overall score in whole numbers can follow the others closely, and still be a judgement.
    rounding = 0.501 if name in names.MEANS and (column % 1 == 0).all() else 0.051
    return any(
        10 * ((column - summary).abs() <= rounding).sum() >= 9 * column.count()
        for summary in (parts.mean_horizontal(), parts.sum_horizontal())
    )


def _log_verdicts(
    verdicts: dict[str, Doubt | LeftOut | None],
    others: dict[str, OtherColumn],
    columns: dict[str, _Values],
    product: list[str],
    settings: ScoredSettings,
    log: Log,
) -> None:
    alike: dict[Doubt | LeftOut, list[str]] = defaultdict(list)
    for key, verdict in verdicts.items():
        column = others[key]
        if verdict is None:
            why = "it holds numbers" if _is_plain(column.name) else "it varies like scores"
            if key not in columns:
                why = "listed under attributes"
            if column.name != column.header:
                why += f"; named {column.name}"
            log.took(column.header, "attribute", why)
        else:
            why = verdict.why if isinstance(verdict, LeftOut) else f"it {verdict.value}"
            log.took(column.header, "left out", why)
            alike[verdict].append(key)
    for verdict, keys in alike.items():
        headers = [others[key].header for key in keys]
        if isinstance(verdict, LeftOut):
            if verdict.announced:
                log.add("column_left_out.attribute", why=verdict.why, headers=listed(headers))
            continue
        options: list = [("If it holds scores", {"attributes": [*settings.attributes, *headers]})]
        if verdict is Doubt.UNNAMED:
            renames = {header: f"Attribute {n}" for n, header in enumerate(headers, 1)}
            options = [
                ("To read it under a name of your choice", {"rename": {"attribute": renames}})
            ]
        elif verdict is Doubt.EMPTY:
            options = []
        elif verdict is Doubt.DESIGN and len(keys) == 1:
            options.insert(0, ("If it is the serving order", {"columns": {"position": headers[0]}}))
        elif verdict is Doubt.WORDS:
            said = pl.concat([columns[key].given["text"] for key in keys]).unique()
            sentence = "To read them as scores, with a number for each word"
            options = [(sentence, _labels(said))]
            if len(keys) == 1 and 1 < len(said) <= 4:
                joined = {"columns": {"product": [*product, *headers]}}
                options.insert(1, ("If it makes the servings different products", joined))
        options.append(("To leave it out", {"ignore": [*settings.ignore, *headers]}))
        log.add(
            "ambiguous_column.attribute", *options, doubt=verdict.value, headers=listed(headers, 12)
        )


def _labels(said: pl.Series) -> dict[str, object]:
    """Lines that number the words, in their usual order. Where that is unknown, they have dots."""
    words = sorted({folded(word) for word in said})
    if len(words) == 1:
        return {"blank": 0, "labels": {words[0]: 1}}
    if not set(words) <= set(_ORDINAL_WORDS):
        return {"labels": dict.fromkeys(words[:60], "...")}
    words.sort(key=_ORDINAL_WORDS.index)
    return {"labels": {word: number for number, word in enumerate(words, int(len(words) > 2))}}
