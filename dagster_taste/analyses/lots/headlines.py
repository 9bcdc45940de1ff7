"""Which lots pass, as a report, the index and Dagster say it."""

from collections.abc import Iterator

from dagster_taste.analyses.contract import Check, Outcome, Verdicts
from dagster_taste.report.cells import by_gravity
from dagster_taste.report.headlines import clipped
from dagster_taste.report.page import Headline, Tables
from dagster_taste.study import counted, listed
from .tables import LOT_DECISIONS, LOT_TONES
from .tasters import unqualified
from .today import todays_lots


def headlines(tables: Tables) -> Iterator[Headline]:
    lots = by_gravity(tables[LOT_DECISIONS.name], "product", "decision", LOT_TONES)
    counts = lots["decision"].rle().struct.unnest().rows()
    text = f"Of {counted(len(lots), 'lot')}: {', '.join(f'{word} {n}' for n, word in counts)}."
    lines = [f"{r['product']}: {r['decision']}. {r['reasons']}" for r in lots.to_dicts()]
    if len(lots) == 1:
        text, lines = f"{lots['product'][0]}: {lots['decision'][0]}.", [lots["reasons"][0]]
    tone = LOT_TONES[lots["decision"][0]]
    people = listed(unqualified(tables), 12)
    notes = [f"Not qualified on that day: {people}."] if people else []
    yield Headline(
        "Which lots pass?", text, tone, clipped(lines, 20), notes, "Lots", LOT_DECISIONS.name
    )


def _rejections(tables: Tables) -> Outcome:
    lots = tables[LOT_DECISIONS.name].select("product", "decision", "reasons")
    rejected, retests = (lots.filter(decision=each).height for each in ("reject", "retest"))
    description = f"Lots rejected: {rejected} of {lots.height}. To retest: {retests}."
    return Outcome(not rejected, description, {"lots": lots})


LOTS = Verdicts(
    "lot",
    LOT_DECISIONS,
    subject="product",
    verdict="decision",
    tones=LOT_TONES,
    counted_as="Lots rejected",
    digest=("Rejected lots", "Lot"),
    check=Check("no_lot_rejected", "Warns of a rejected lot.", _rejections),
    announced={"reject": "rejected", "retest": "held"},
    overview=todays_lots,
)
