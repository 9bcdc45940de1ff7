"""What a trial's report opens with: a sentence on each pair of products."""

from collections.abc import Callable
from typing import Any

from dagster_taste.report.headlines import clipped, product_headline
from dagster_taste.report.page import Headline, Tables

Row = dict[str, Any]


def pair_headlines(
    evidence: Callable[[Row], str],
    different: Callable[[Row], str] = lambda row: "different",
    lead: Callable[[Row], str] = lambda row: "",
) -> Callable[[Tables], list[Headline]]:
    """Makes `headlines`, given how it words an estimate, a verdict of different, and a lead."""

    def sentence(row: Row) -> str:
        a, b, verdict = row["product_a"], row["product_b"], row["verdict"]
        unknown = "not settled, so more answers are needed"
        said = (
            different(row)
            if verdict == "different"
            else {
                "inconclusive": unknown,
                "similar": "similar, with no difference that matters",
            }.get(verdict)
        )
        if row.get("borderline"):
            said = f"{said}, though it is borderline"
        why = "" if row["estimate"] is None else f" {evidence(row)}."
        pair = f"{a} vs {b}" if a and b else "The two products"
        return f"{lead(row)}{pair}: {said or verdict}.{why}"

    def headlines(tables: Tables) -> list[Headline]:
        differences = tables["product_differences"]
        rows = sorted(differences.to_dicts(), key=lambda row: row["verdict"] != "different")
        if len(rows) == 1:
            return [product_headline(differences, sentence(rows[0]), ())]
        apart = differences.filter(verdict="different").height
        headline = f"{apart} of {len(rows)} pairs {'is' if apart == 1 else 'are'} shown to differ."
        return [product_headline(differences, headline, clipped([*map(sentence, rows)], 8))]

    return headlines


def with_interval(row: Row, form: str) -> str:
    known = row["lo"] is not None and row["hi"] is not None
    return f" (95% sure that it is {row['lo']:{form}} to {row['hi']:{form}})" if known else ""
