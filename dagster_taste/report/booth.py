"""What a booth needs beside a serving plan: blind ballots, and labels for the cups."""

from collections import defaultdict
from typing import Any

import polars as pl

from dagster_taste.report.html import TEMPLATES


def booth_pages(plan: pl.DataFrame, instruction: str) -> dict[str, str]:
    """Two pages to print, by name. A plan's empty columns are its questions."""
    questions = [column.name for column in plan if not column.count()]
    # Each column of codes, with the one that says what is in those cups.
    contents = {"Blinding code": "Product", "A code": "Product A", "B code": "Product B"}
    contents |= {
        name: name.removesuffix(" code")
        for name in plan.columns
        if name.startswith("Cup ") and name.endswith(" code")
    }
    cups = {code: product for code, product in contents.items() if code in plan}
    ballots: dict[str, list[list[Any]]] = defaultdict(list)
    labels: dict[str, list[tuple[Any, str]]] = defaultdict(list)
    for row in plan.to_dicts():
        sitting = f"session {row['Session']}" if "Session" in row else None
        whose = ", ".join(filter(None, [row["Panelist"], sitting]))
        ballots[whose].append([row[code] for code in cups])
        for code, product in cups.items():
            poured = ", ".join(filter(None, [str(row[product]), sitting]))
            labels[poured].append((row[code], f"{whose}, no. {len(ballots[whose])}"))
    template = TEMPLATES.get_template("booth.html")
    given = {"instruction": instruction, "asked": questions, "ballots": {}, "labels": {}}
    return {
        "ballots": template.render(given | {"ballots": ballots}, title="Ballots"),
        "labels": template.render(given | {"labels": dict(sorted(labels.items()))}, title="Labels"),
    }
