"""Headers that take several rows, such as Aroma and Taste above their attributes."""

import re
from collections import Counter

import polars as pl

from dagster_taste.reading import cells, names
from dagster_taste.reading.grids import CELLS
from dagster_taste.reading.roles import Roles
from dagster_taste.text.spelling import folded

Row = dict[str, str | None]


def texts(row: Row) -> dict[str, str]:
    return {column: " ".join(text.split()) for column, text in row.items() if text}


def continues(header: Row, below: Row, roles: Roles) -> bool:
    """Whether the row under a profile's header is more header: no labels, and no number."""
    offered, lower = roles.offered(texts(header)), texts(below)
    labelled = any(column in lower for columns in offered.values() for column in columns)
    scored = any(re.fullmatch(r"\W?[\d.,]+", text) for text in lower.values())
    worded = any(text.lower() not in names.MISSING for text in lower.values())
    return bool({"panelist", "product"} & set(offered)) and worded and not labelled and not scored


def question_rows(header: Row, body: pl.DataFrame) -> int:
    """How many rows a survey's export has under its header: the questions, and their ids."""
    top = body.head(2).select(CELLS).rows(named=True)
    for count, row in enumerate(top, 1):
        if any(text and text.startswith('{"ImportId"') for text in row.values()):
            return count
    if len(body) < 4 or texts(top[0]).keys() != texts(header).keys():
        return 0
    # Over columns of numbers, each question is another text. A ballot in words repeats itself.
    numeric = body[1:50].select(cells.number(CELLS).count() > 0.8 * pl.len()).row(0, named=True)
    asked = [text for column, text in texts(top[0]).items() if numeric[column]]
    worded = all(sum(map(str.isalpha, text)) > 3 for text in asked)
    again = any(
        text in body[column][1:] for column, text in texts(top[0]).items() if not numeric[column]
    )
    return int(worded and not again and len(set(asked)) == len(asked) > 2)


def under(upper: Row, headers: dict[str, str], roles: Roles) -> dict[str, str]:
    """The headers, with what the row above adds: roles, and the headings of repeated ones."""
    above = {c: text for c, text in texts(upper).items() if roles.knows(text) and c not in headers}
    return above | qualified(upper, headers)


def joined(upper: Row, lower: Row) -> dict[str, str]:
    """The lower row names the columns, unless the upper one does and it only gives units."""
    above = texts(upper)
    named = [above.get(column) for column in texts(lower)]
    if None not in named and len(set(named)) == len(named):
        return above
    return qualified(upper, texts({column: lower[column] or upper[column] for column in upper}))


def qualified(upper: Row, headers: dict[str, str]) -> dict[str, str]:
    """Headers that occur twice, told apart by the heading that stands above or to the left."""
    counts = Counter(map(folded, headers.values()))
    group, longer = "", {}
    for column, text in upper.items():
        group = " ".join((text or group).split())
        header = headers.get(column)
        if header and group not in ("", header) and counts[folded(header)] > 1:
            longer[column] = f"{group} {header}"
    distinct = len(set(longer.values())) == len(longer)
    return headers | longer if distinct and len(texts(upper)) > 1 else headers
