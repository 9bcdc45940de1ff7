"""Headers that take two rows, such as Aroma and Taste above their attributes."""

import re
from collections import Counter

from dagster_taste.ingest import names
from dagster_taste.ingest.roles import Roles

Row = dict[str, str | None]


def texts(row: Row) -> dict[str, str]:
    return {column: " ".join(text.split()) for column, text in row.items() if text}


def continues(header: Row, below: Row, roles: Roles) -> bool:
    """Whether the row under a profile's header is more header: no labels, and no number."""
    offered, lower = roles.offered(texts(header)), texts(below)
    labelled = any(column in lower for columns in offered.values() for column in columns)
    scored = any(re.fullmatch(r"\W?[\d.,]+", text) for text in lower.values())
    worded = any(text.lower() not in names.MISSING for text in lower.values())
    return {"panelist", "product"} <= set(offered) and worded and not labelled and not scored


def joined(upper: Row, lower: Row) -> dict[str, str]:
    """The lower row names the columns, unless the upper one does and it only gives units."""
    above = texts(upper)
    named = [above.get(column) for column in texts(lower)]
    if None not in named and len(set(named)) == len(named):
        return above
    return qualified(upper, texts({column: lower[column] or upper[column] for column in upper}))


def qualified(upper: Row, headers: dict[str, str]) -> dict[str, str]:
    """Headers that occur twice, told apart by the heading that stands above or to the left."""
    counts = Counter(map(names.folded, headers.values()))
    group, longer = "", {}
    for column, text in upper.items():
        group = " ".join((text or group).split())
        header = headers.get(column)
        if header and group not in ("", header) and counts[names.folded(header)] > 1:
            longer[column] = f"{group} {header}"
    distinct = len(set(longer.values())) == len(longer)
    return headers | longer if distinct and len(texts(upper)) > 1 else headers
