"""What each factor does, as a headline and a section of the report."""

from collections.abc import Iterator

import polars as pl

from dagster_taste.report.cells import hoped_for, in_order
from dagster_taste.report.listings import interval, listing, toned
from dagster_taste.report.page import Headline, Listing, Report, Section, Tables
from dagster_taste.report.verdicts import MOST_ROWS
from dagster_taste.study import counted, listed
from .tables import FACTOR_ANOVA, FACTOR_EFFECTS

_METHOD = (
    "A factor's effects are contrasts of the products' least-squares means. Each factor, and each "
    "pair of them, is tested against its own interaction with people."
)


def headlines(tables: Tables) -> Iterator[Headline]:
    anova, effects = tables[FACTOR_ANOVA.name], tables[FACTOR_EFFECTS.name]
    real = anova.filter(pl.col("p_adjusted") < 0.05).sort("p", "attribute")
    counts, lines, notes = [], [], []
    for factor, other in anova.select("factor", "other").unique(maintain_order=True).rows():
        shown = real.filter(pl.col("other").eq_missing(other), factor=factor)["attribute"].to_list()
        if not other:
            counts.append(f"{len(shown)} with {factor}")
            own = effects.filter(pl.col("attribute").is_in(shown), factor=factor)
            if largest := "; ".join(_largest(own)):
                lines.append(f"{factor}: {largest}.")
        elif shown:
            notes.append(
                f"On {listed(shown, 6)}, what {factor} does depends on {other}, so compare the "
                "products themselves there."
            )
    attributes = counted(anova["attribute"].n_unique(), "attribute")
    text = f"Of {attributes}, those shown to change are {listed(counts, 10)}."
    yield Headline(
        "What does each factor do?", text, "plain", lines, notes, "Factors", FACTOR_EFFECTS.name
    )


def _largest(effects: pl.DataFrame) -> Iterator[str]:
    size = (pl.col("estimate") / pl.col("margin")).abs()
    rows = effects.filter(verdict="different").sort(size, "attribute", descending=True)
    for row in rows.unique("attribute", keep="first", maintain_order=True).head(3).to_dicts():
        high, low = (row["level_a"], row["level_b"])[:: 1 if row["estimate"] > 0 else -1]
        yield f"{row['attribute']} is {abs(row['estimate']):.1f} higher at {high} than at {low}"


def report(tables: Tables) -> Report:
    anova = in_order(tables[FACTOR_ANOVA.name], "attribute")
    terms = anova["term"].unique(maintain_order=True).to_list()
    p_values = {
        (name, term): p for name, term, p in anova.select("attribute", "term", "p_adjusted").rows()
    }
    tests = Listing(
        "Which factors matter",
        "p values that allow for the number of attributes, starred under 0.05. A star under two "
        "factors means that the effect of one depends on the other.",
        ["Attribute", *(term.replace(" x ", " × ") for term in terms)],
        [
            [name, *(hoped_for(p_values.get((name, term))) for term in terms)]
            for name in anova["attribute"].unique(maintain_order=True)
        ],
    )
    effects = in_order(tables[FACTOR_EFFECTS.name], "factor", "attribute", "level_a", "level_b")
    pairs = listing(
        "Every pair of levels",
        "The first less the second, averaged over the other factors, with its 95% interval.",
        effects.head(MOST_ROWS),
        {
            "Factor": "factor",
            "Attribute": "attribute",
            "Levels": lambda row: f"{row['level_a']} − {row['level_b']}",
            "Difference": interval(),
            "Verdict": toned("verdict", {"different": "good", "similar": "good"}),
        },
        folded=len(effects) > 30,
        searched=len(effects) > 30,
    )
    return Report([Section("The factors", [tests, pairs], ["Factors"])], _METHOD)
