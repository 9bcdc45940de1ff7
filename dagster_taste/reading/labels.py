"""Labels of panelists, products and the like: present, spelt one way, and perhaps excluded."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import polars as pl

from dagster_taste.reading import cells
from dagster_taste.reading.log import Log, Unreadable, quoted
from dagster_taste.settings import Exclusion, StudySettings
from dagster_taste.study import counted, listed
from dagster_taste.text.addresses import person, without_domains
from dagster_taste.text.spelling import folded, matches, new_names

# As in aB3xQ or R_3kTz: nobody types a name so.
_GENERATED = re.compile(r"(?=\S*[a-z])(?=\S*[A-Z])(?:[a-z]|\S*\d[A-Za-z])\S+")
_ROW = ["source_file", "source_row"]


def require(
    rows: pl.DataFrame, needed: dict[str, pl.Expr], settings: StudySettings, log: Log
) -> pl.DataFrame:
    """The rows that have each role's label wherever its condition holds.

    The rest are errors, unless study.toml excludes the rows that lack that label.
    """
    for role, applies in needed.items():
        lacking = applies & pl.col(role).is_null()
        empty = rows.filter(lacking).unique(_ROW)
        if empty.is_empty():
            continue
        if reasons := [
            each.reason for each in settings.exclude if each.labels == {role: ""} and not each.cells
        ]:
            log.add(
                "excluded.unlabelled",
                count=counted(len(empty), "row"),
                role=role,
                reason=reasons[0],
            )
        else:
            options: list = []
            layout = None
            if (
                2 * len(empty) >= rows.n_unique(_ROW) > len(empty)
                and "_" not in role
                and role != "attribute"
            ):
                layout = {"layout": {"fill_down": [*settings.layout.fill_down, role]}}
                options.append((f"If each {role} is written once, above its other rows", layout))
            if role in Exclusion.model_fields:
                options.append(
                    ("To leave those rows out", {"exclude": [{role: "", "reason": f"no {role}"}]})
                )
            log.add_rows("missing_label", empty, *options, role=role, offer=layout)
        rows = rows.filter(~lacking)
    return rows


def tidied(
    rows: pl.DataFrame,
    columns: list[str],
    occasion: Sequence[str],
    renames: Mapping[str, str],
    log: Log,
) -> pl.DataFrame:
    """The rows with one role's labels free of addresses, spelt one way, and renamed.

    Rows that agree on the columns of `occasion` stand side by side, so their labels are distinct.
    """
    rows = _without_addresses(rows, columns, renames, log)
    rows = _respelt(rows, columns, occasion, log)
    changes = new_names(renames, distinct(rows, columns))
    return _replaced(rows, columns, {old: without_domains(new) for old, new in changes.items()})


def distinct(rows: pl.DataFrame, columns: list[str]) -> list[str]:
    return sorted({label for column in columns for label in rows[column].drop_nulls().unique()})


def _replaced(rows: pl.DataFrame, columns: list[str], changes: dict[str, str]) -> pl.DataFrame:
    return rows.with_columns(pl.col(columns).replace(changes)) if changes else rows


def _without_addresses(
    rows: pl.DataFrame, columns: list[str], renames: Mapping[str, str], log: Log
) -> pl.DataFrame:
    labels = distinct(rows, columns)
    # Those that study.toml renames lose their address in that way.
    renamed = matches([name for name in renames if "@" in name], labels)
    labels = [label for label in labels if label not in renamed]
    if columns != ["panelist"]:
        short = {label: (without_domains(label), label) for label in labels}
    else:
        short = {label: person(label) for label in labels}
    short = {label: parts for label, parts in short.items() if parts[0] != label}
    if not short:
        return rows
    spellings = Counter(name for name, _ in {tuple(map(folded, each)) for each in short.values()})
    if clashes := [name for name, count in spellings.items() if count > 1]:
        raise Unreadable("panelist_addresses.same_label", role=columns[0], names=listed(clashes))
    log.add("panelist_addresses.shortened", role=columns[0])
    return _replaced(rows, columns, {label: name for label, (name, _) in short.items()})


def _respelt(
    rows: pl.DataFrame, columns: list[str], occasion: Sequence[str], log: Log
) -> pl.DataFrame:
    """Of labels that differ only in case or spaces, the commonest spelling wins."""
    label = pl.col("label")
    counts = pl.concat([rows[c].alias("label") for c in columns]).drop_nulls().value_counts()
    counts = counts.sort("count", "label", descending=[True, False])
    if counts.select(cells.folded(label).n_unique()).item() == len(counts):
        return rows
    spaced = label.str.normalize("NFKC").str.replace_all(r"\s+", " ")
    counts = counts.with_columns(spaced=spaced, folded=cells.folded(label))
    generated = 3 * sum(bool(_GENERATED.fullmatch(each)) for each in counts["label"]) >= len(counts)
    if generated and columns == ["panelist"]:
        apart = counts["folded"].to_list()
    else:
        uses = pl.concat([rows.select(*occasion, label=column) for column in columns]).unique()
        side_by_side = (
            uses.join(counts, on="label")
            .group_by(*occasion, "folded")
            .agg(pl.col("spaced").n_unique())
            .filter(pl.col("spaced") > 1)
        )
        # Once may be a slip.
        apart = (
            side_by_side.filter(pl.len().over("folded") > 1)["folded"].to_list() if occasion else []
        )
    group = pl.when(pl.col("folded").is_in(apart)).then("spaced").otherwise("folded")
    pairs = counts.select("label", usual=label.first().over(group)).filter(label != pl.col("usual"))
    if len(pairs):
        read_as = listed(f"{quoted(one)} as {quoted(usual)}" for one, usual in pairs.rows())
        log.add("respelt_label.case", spellings=read_as)
    return _replaced(rows, columns, dict(pairs.rows()))
