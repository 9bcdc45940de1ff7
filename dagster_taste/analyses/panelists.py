"""The verdicts in `panelist_performance`, which profiles and tests of known answers both give."""

from collections.abc import Iterator, Mapping

import polars as pl

from dagster_taste.analyses.contract import Check, Outcome, Verdicts
from dagster_taste.report.cells import in_order, ranged
from dagster_taste.report.page import About, Headline, Tables, Tone
from dagster_taste.study import counted
from dagster_taste.tables.history import PANELIST_HISTORY, STANDING_HISTORY
from dagster_taste.tables.scored import PANELIST_PERFORMANCE


def _flags(tables: Tables) -> Outcome:
    performance = tables[PANELIST_PERFORMANCE.name]
    flagged = performance.filter(verdict="flag").select("panelist", "reasons")
    alerts = tables[PANELIST_HISTORY.name].select("panelist", "alert").drop_nulls()
    found = {key: rows for key, rows in (("flagged", flagged), ("alerts", alerts)) if rows.height}
    description = f"Panelists flagged: {flagged.height} of {performance.height}."
    if alerts.height:
        description += f" Worse than their own past: {alerts.height}."
    return Outcome(not found, description, found)


TONES: dict[str, Tone] = {"flag": "bad", "watch": "caution", "unknown": "plain", "ok": "good"}
PANELISTS = Verdicts(
    "panelist",
    PANELIST_PERFORMANCE,
    subject="panelist",
    verdict="verdict",
    tones=TONES,
    counted_as="Panelists flagged",
    digest=("New flags", "Panelist"),
    check=Check(
        "no_panelist_flagged", "Warns of a flag, or of an alert in the panel's history.", _flags
    ),
)


def panel_headlines(
    tables: Tables, known_answers: bool, start: Mapping[str, str] = {}
) -> Iterator[Headline]:
    """Who needs attention and, if anybody has, who has changed.

    `start` has, by person, the attribute at which their link to the evidence opens.
    """
    performance = in_order(tables["panelist_performance"], "panelist")
    flags = performance.filter(verdict="flag").select("panelist", "reasons").drop_nulls()
    flagged = [About.of(who, why, start.get(who)) for who, why in flags.rows()]
    panel, verdicts = counted(performance.height, "panelist"), set(performance["verdict"])
    needs = f"{len(flagged)} of {panel} {'needs' if len(flagged) == 1 else 'need'} attention."
    tone: Tone = "bad" if flagged else "good" if verdicts == {"ok"} else "caution"
    groups = {
        label: [
            About.of(*row)
            for row in performance.filter(verdict=verdict).select("panelist", "reasons").rows()
        ]
        for verdict, label in (("watch", "Worth watching"), ("unknown", "Too little data to judge"))
    }
    notes = []
    if not known_answers:
        notes.append(
            "There are no known answers, so passing means only being in line with colleagues."
        )
    headline = needs if flagged else f"None of {panel} is flagged."
    if unknown := len(groups["Too little data to judge"]):
        headline += f" {unknown} could not be judged."
    yield Headline(
        "Who needs attention?",
        headline,
        tone,
        flagged,
        notes,
        "Panel",
        "panelist_performance",
        groups,
    )
    if alerts := _named(in_order(tables["panelist_history"], "panelist"), "alert"):
        headline = f"{counted(len(alerts), 'panelist')} did worse than in their own past."
        yield Headline(
            "Has anyone changed?", headline, "bad", alerts, (), "History", "panelist_history"
        )


def _named(rows: pl.DataFrame, why: str) -> list[str]:
    return [About.of(j, text) for j, text in rows.select("panelist", why).drop_nulls().rows()]


def with_standing(people: pl.DataFrame, tables: Tables) -> pl.DataFrame:
    """With `standing`, which is what their recent studies together say, as of this one's day."""
    words = pl.concat_str("verdict", "qualification", separator=", ", ignore_nulls=True)
    standing = tables[STANDING_HISTORY.name].select("panelist", standing=words)
    return people.join(standing, on="panelist", how="left", maintain_order="left")


def own_standing(tables: Tables, who: str) -> list[Headline]:
    """For a private page. A first study says nothing that the page does not."""
    words = {
        "ok": "you meet the mark on average",
        "watch": "something may be worth a look",
        "flag": "some practice would help",
        "unknown": "it is too early to tell how you do",
    }
    found = []
    for row in tables[STANDING_HISTORY.name].filter(pl.col("studies") > 1, panelist=who).to_dicts():
        lines = []
        if row["discrimination"] is not None:
            lines.append(
                f"You tell products apart at {ranged(row, 'discrimination')}; 1 is typical."
            )
        if row["misses"]:
            lines.append(f"Study after study you miss {row['misses']}.")
        if row["qualification"]:
            lines.append(
                {
                    "qualified": f"You are qualified until {row['qualified_until']}.",
                    "lapsed": f"Your qualification ended on {row['qualified_until']}.",
                    "borderline": "Your qualification is not settled yet.",
                }.get(row["qualification"], "You are not qualified at present.")
            )
        text = f"Over your recent studies, {words[row['verdict']]}."
        found.append(Headline("Your standing", text, TONES[row["verdict"]], lines))
    return found
