"""Where the roles may be, in files whose headers do not say. It goes by the files' structure."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import permutations

import polars as pl

from dagster_taste import kinds
from dagster_taste.reading import cells, names, patterns
from dagster_taste.reading.contents import Contents
from dagster_taste.reading.log import Lines, cell, quoted
from dagster_taste.reading.servings import may_count_repeats, telling_apart
from dagster_taste.reading.wordings import BUILT_IN
from dagster_taste.study import listed
from dagster_taste.text.spelling import natural

_ROWS = 20_000
_FORMS = ["{} [{}]", "{} ({})", *(f"{{}}{m}{{}}" for m in (": ", " - ", " | ", "__", *"_.-:/ "))]
_MARKS = (*names.YES, *names.NO, *names.RIGHT, *names.WRONG)
# How each role's labels, or the header over them, tend to be written.
_NAME_PATTERNS = {
    "person": r"^j\W?\d+$|nick|user|panel+ist|judge|assess|taster|consumer|subject|person|particip",
    "product": r"^[1-9]\d\d$|product|sample|stimul|treatment|brand|variety|recipe|control",
    "session": r"day|date|week|visit|round|trial|sess|^r(ep\w*)?\W?\d*$|block|\d{4}-\d\d",
    "correct": r"(?<![a-z])(try|trial|test|triangle|correct|right|result|hit|outcome)(?![a-z])",
    "choice": "prefer|choice|chose|better",
}
# These may be a product's too.
_NAME_PATTERNS["panelist"] = _NAME_PATTERNS["person"] + r"|^([ptc]\W?|0)\d+$|name$|(^|[\W_])id$"
_CODE = re.compile(r"(?!Q\d)[A-Z][A-Z\d_ -]*")


@dataclass(frozen=True)
class Guess:
    lines: Lines
    sure: bool = True
    """Whether the files bear it out."""
    meaning: str = ""
    """What the user would have to confirm, if they do not."""


class TableShape:
    """The largest table's columns, by what they could hold."""

    def __init__(self, contents: Contents) -> None:
        self.contents, roles = contents, contents.roles
        block = max(contents.blocks, key=lambda block: len(block.rows) * len(block.headers))
        self.headers, self.rows = block.headers, block.rows.head(_ROWS)
        wanted = ("panelist", "product", "session", "replicate", "position", "attribute")
        self.known = {r: own for r, own in roles.offered(block.headers).items() if r in wanted}
        taken = {column for own in self.known.values() for column in own}
        self.free = [c for c in block.headers if c not in taken and self.rows[c].count()]
        text, word = pl.col("value"), cells.word(pl.col("value"))
        about = (
            self.rows.head(500)
            .select(self.free or pl.lit("").alias("none"))
            .unpivot()
            .filter(~cells.is_missing(text))
            .group_by("variable")
            .agg(
                marks=word.is_in(_MARKS).all(),
                top=pl.coalesce(cells.number(text), word.replace_strict(BUILT_IN, default=None))
                .abs()
                .median(),
            )
        )
        asked = [c for c in self.free if not _is_detail(self.headers[c])]
        self.marks = [c for c in asked if c in about.filter("marks")["variable"]]
        numbers = about.filter(~pl.col("marks"), pl.col("top") <= 200)["variable"]
        self.scores = [c for c in asked if c in numbers and not self.is_even(c)]
        self.labels = [c for c in self.free if c not in self.scores and self.levels(c) > 1]
        self.absent = [role for role in ("panelist", "product") if role not in self.known]

    def levels(self, column: str) -> int:
        return self.rows[column].drop_nulls().n_unique()

    def is_even(self, column: str) -> bool:
        """Whether its values come equally often, as a design's do."""
        uses = self.rows[column].unique_counts()
        return len(uses) > 1 and uses.n_unique() == 1 and uses[0] > 2

    def sounds(self, role: str, column: str) -> bool:
        return likeness(role, [self.headers[column]]) + likeness(role, self.values(column)) > 0.5

    def values(self, column: str) -> list[str]:
        return self.rows[column].drop_nulls().unique(maintain_order=True).head(50).to_list()

    def names_of(self, columns: Collection[str]) -> str | list[str]:
        texts = [self.headers[column] for column in columns]
        return texts[0] if len(texts) == 1 else texts

    def with_person(self, lines: Lines) -> Lines:
        """For a table with a row for each person, which may have no column for them."""
        if "panelist" in self.known:
            return lines
        ids = [c for c in self.labels if self.levels(c) == len(self.rows)]
        ids = [self.headers[c] for c in ids if self.sounds("panelist", c)] or [names.EACH_ROW]
        return lines | {"columns": {"panelist": ids[0]} | lines.get("columns", {})}

    def candidates(self) -> str:
        """The columns that could hold a role, with their first values."""
        shown = (
            f"{quoted(self.headers[c][:60])} ({', '.join(map(cell, self.values(c)[:3]))})"
            for c in [c for c in self.labels if c not in self.marks] or self.scores[:3]
        )
        return listed(shown, 8)


def likeness(role: str, labels: Collection[str]) -> float:
    """From 0 to 1. A few sensory words make a list of attributes, but codes must be the rule."""
    if role == "attribute":
        return float(any(map(names.sounds_sensory, labels)))
    return sum(bool(re.search(_NAME_PATTERNS[role], x, re.IGNORECASE)) for x in labels) / len(
        labels
    )


def guesses(shape: TableShape, kind: str | None) -> Iterator[Guess]:
    """The likeliest first."""
    yield from _compared_items(shape)
    if not shape.scores:
        yield from _trial_answers(shape, kind)
    elif shape.absent:
        yield from _label_columns(shape)
        yield from _paths(shape)
        yield from _headers(shape)


def _is_detail(header: str) -> bool:
    placed = re.search(r"(?i)(?<![a-z])(position|order)(?![a-z])", header)
    return names.is_bookkeeping(header) or names.describes_person(header) or bool(placed)


def _compared_items(shape: TableShape) -> Iterator[Guess]:
    """Columns that name the same things, but never the same one in a row, are what was served."""
    worded = [c for c in shape.labels if c not in shape.marks and shape.levels(c) < len(shape.rows)]
    stems = {
        c: re.sub(r"[\W_]*(\d+|(?<![a-z])[a-z])$", "", shape.headers[c].lower()) for c in worded
    }
    for stem in dict.fromkeys(stems.values()):
        items = sorted(
            (c for c in worded if stems[c] == stem), key=lambda c: natural(shape.headers[c])
        )
        distinct = pl.concat_list(items).list.n_unique() == len(items)
        if len(items) < 2 or shape.rows.select(distinct.mean()).item() < 0.9:
            continue
        rest = [shape.headers[c] for c in shape.free if c not in items]
        chosen = [header for header in rest if likeness("choice", [header])]
        if len(items) > 2 and any(re.search("(?i)best|worst|pos$|neg$", x) for x in rest):
            yield Guess(shape.with_person({"columns": {"products": shape.names_of(items)}}))
        elif len(items) == 2 and len(chosen) == 1 and not shape.scores:
            served = dict(zip(("product_a", "product_b"), shape.names_of(items), strict=True))
            yield Guess(shape.with_person({"columns": served | {"choice": chosen[0]}}))


def _trial_answers(shape: TableShape, kind: str | None) -> Iterator[Guess]:
    """They must be all that people were asked."""
    asked = [c for c in shape.labels if not _is_detail(shape.headers[c]) and shape.levels(c) <= 12]
    chosen = [c for c in asked if shape.levels(c) <= 3 and shape.sounds("choice", c)]
    if len(chosen) == 1 and (kind is None or kinds.named(kind).answer_column == "choice"):
        lines = shape.with_person({"columns": {"choice": shape.headers[chosen[0]]}})
        yield Guess(lines, asked == chosen, f"{shape.headers[chosen[0]]} is the product chosen")
    if shape.marks and (kind or all(likeness("correct", [shape.headers[c]]) for c in shape.marks)):
        protocols = next(each.names for each in kinds.registered() if len(each.names) > 1)
        named = kind or shape.contents.mentioned(protocols)
        # Repeated tries with no word of a protocol are nearly always the first, and commonest.
        lines = {"kind": named or protocols[0], "columns": {"correct": shape.names_of(shape.marks)}}
        sure = bool(named) or (len(shape.marks) > 1 and set(asked) <= set(shape.marks))
        yield Guess(shape.with_person(lines), sure, f"it is a {protocols[0]} test")


def _label_columns(shape: TableShape) -> Iterator[Guess]:
    """A row for each serving, under headers of the lab's own."""
    found, named = dict(shape.known), dict[str, list[str]]()
    if "panelist" not in found:
        who = "panelist" if "product" in found else "person"
        people = [c for c in shape.labels if 2 < shape.levels(c) <= len(shape.rows) / 2]
        people = [c for c in people if shape.sounds(who, c) and not shape.sounds("session", c)]
        if not people:
            return
        found["panelist"] = named["panelist"] = [max(people, key=shape.levels)]
    base = [c for role, own in found.items() if role != "position" for c in own]
    factors = [c for c in shape.labels if c not in base and shape.levels(c) <= len(shape.rows) / 3]
    factors.sort(key=lambda c: not shape.sounds("product", c))
    for column in telling_apart(shape.rows, base, factors):
        role = next(
            (r for r in ("product", "session", "attribute") if shape.sounds(r, column)), "product"
        )
        found[role] = named[role] = [*found.get(role, []), column]
    lines: Lines = {"columns": {role: shape.names_of(own) for role, own in named.items()}}
    if "attribute" in named and len(shape.scores) == 1:
        lines["columns"]["score"] = shape.names_of(shape.scores)
    elif "attribute" in named and "product" not in found:
        found["product"], lines["layout"] = [], {"headers": "{product}"}
    if named and "product" in found:
        parts = found["product"]
        sure = len(parts) < 2 or not may_count_repeats(shape.rows, parts[0], parts)
        # Blinding codes stand beside a name that several of them share.
        sure &= "product" not in named or all(
            shape.rows.n_unique([*parts, c]) > shape.rows.n_unique(parts)
            or shape.levels(c) == shape.rows.n_unique(parts)
            for c in factors
            if c not in parts
        )
        yield Guess(lines, sure, f"{listed(shape.headers[c] for c in parts)} name the product")


def _paths(shape: TableShape) -> Iterator[Guess]:
    grids = [block.grid for block in shape.contents.blocks]
    sheets = len({grid.place for grid in grids}) < len({grid.source for grid in grids})
    paths = {
        f"{g.place.with_suffix('')}/{g.sheet}" if sheets else f"{g.place.with_suffix('')}"
        for g in grids
    }
    labels = [c for own in shape.known.values() for c in own]
    # Each file must be one person's, or one product's, or both.
    if len(paths) < 2 or (shape.rows.n_unique(labels) if labels else 1) < len(shape.rows):
        return
    parts = [set(part) for part in zip(*(path.split("/") for path in paths), strict=False)]
    shared = "*/" if len(parts[0]) == 1 else ""
    pair = shape.absent if len(shape.absent) == 2 else [*shape.absent, "session"]
    readings = _split(pair, paths, shared)
    ends, scored = sorted(path.rpartition("/")[2] for path in paths), shape.names_of(shape.scores)
    if len(shape.absent) == 1 and not any(reading.crossed for reading in readings):
        if likeness("attribute", ends) and not likeness("attribute", [str(scored)]):
            layout = {"paths": f"{shared}{{attribute}}", "headers": f"{{{pair[0]}}}"}
            yield Guess(
                {"layout": layout}, pair[0] == "product", f"{listed(ends, 3)} are attributes"
            )
            return
        ballots = len({tuple(block.headers.values()) for block in shape.contents.blocks}) == 1
        known = ballots and likeness("session", ends) < 0.5
        readings.append(_Reading(f"{shared}{{{pair[0]}}}", {pair[0]: ends}, known))
    yield from _best_first([(reading, {}) for reading in readings], "paths", True)


def _headers(shape: TableShape) -> Iterator[Guess]:
    """Each row is a person, with products in the headers, or the other way round."""
    first, header = next(iter(shape.headers.items()))
    rows_are = {"product": shape.with_person({}), "panelist": {}}
    if len(shape.absent) == 2:
        named = (first in shape.labels and not _is_detail(header)) or names.is_unnamed(header)
        if named and shape.levels(first) == len(shape.rows) and not shape.sounds("person", first):
            rows_are["panelist"] = {"columns": {"product": header}}
        else:
            del rows_are["panelist"]
    else:
        rows_are = {role: rows_are[role] for role in shape.absent}
    scored = [shape.headers[c] for c in shape.scores if not names.is_unnamed(shape.headers[c])]
    others = [shape.headers[c] for c in shape.free if c not in shape.scores]
    # Rows that a design repeats are servings, whatever the headers look like.
    plain = len(shape.absent) == 1 or not any(map(shape.is_even, shape.labels))
    readings = [
        (reading, lines)
        for role, lines in rows_are.items()
        for reading in _split(["attribute", role], scored, others=others)
    ]
    whole = len(scored) > 1 and not likeness("attribute", scored)
    if whole and not any(reading.crossed for reading, _ in readings):
        # Words may as well be attributes in another language, or a survey's questions.
        coded = all(_CODE.fullmatch(x) or likeness("product", [x]) for x in scored)
        either, told = len(shape.absent) == 2, "attribute" in shape.known
        row = pl.concat_list(cells.number(pl.col(shape.scores))).list.sort()
        ranks = shape.rows.select((row == [*range(1, len(scored) + 1)]).mean()).item() > 0.8
        # Under Rank 1 or 1st, the numbers are the products.
        ranks &= not any(re.search(r"(?<!\d)1(?!\d)", text) for text in scored)
        known = {
            "product": (coded or told or ranks)
            and not (either and likeness("panelist", scored) > 0.5),
            "panelist": (told and not either)
            or likeness("person" if either else "panelist", scored) > 0.5,
        }
        for role, lines in rows_are.items():
            readings.append((_Reading(f"{{{role}}}", {role: scored}, known[role]), lines))
    yield from _best_first(readings, "headers", plain)


@dataclass(frozen=True)
class _Reading:
    pattern: str
    labels: Mapping[str, Collection[str]]
    crossed: bool
    """Whether its roles' labels come in nearly all combinations."""

    @property
    def fit(self) -> float:
        """Labels sound like their role, attributes are words, and people outnumber products."""
        # Products are words too, and then their attributes may be codes.
        own = self.labels.get("attribute", ()) if "panelist" in self.labels else ()
        words = sum(bool(re.search("[a-z]{2}", x)) and not x[-1].isdigit() for x in own)
        crowd = len(self.labels.get("panelist", ())) > len(self.labels.get("product", ())) > 0
        sounds = sum(likeness(*each) for each in self.labels.items())
        return sounds + words / max(len(own), 1) + (0.25 if crowd else 0)


def _split(
    roles: list[str],
    texts: Collection[str],
    prefix: str | None = None,
    others: Collection[str] = (),
) -> list[_Reading]:
    """The ways in which nearly all the texts have two parts. Paths have a `prefix`."""
    readings: list[_Reading] = []
    for form in _FORMS:
        for order in permutations(roles):
            pattern = (prefix or "") + form.format(*(f"{{{role}}}" for role in order))
            try:
                found = patterns.split_all(pattern, texts, "\0" if prefix is None else "/").values()
                beside = patterns.split_all(pattern, others).values()
            except patterns.AmbiguousSplitError:
                continue
            labels = {role: sorted({each[role] for each in found}) for role in roles}
            one, other = map(len, labels.values())
            if len(found) >= 0.9 * len(texts) and other > 1 and (prefix is None or one > 1):
                # As in Sample 1 beside Sweet 1.
                if any(names.key(x["attribute"]) in names.ROLE_NAMES["product"] for x in beside):
                    return [_Reading(pattern.replace("product", "position"), labels, True)]
                crossed = len(found) >= 0.8 * one * other
                unlikely = any(
                    likeness("session", labels[r]) > 0.5 for r in roles if r != "session"
                )
                # Neither nose and palate nor Rank 1 and Rank 2 are people or products.
                unlikely |= all(x.isalpha() and x.islower() for x in labels.get("panelist", "A"))
                unlikely |= any(
                    names.key(x) in ("rank", "place") for x in labels.get("attribute", ())
                )
                readings.append(_Reading(pattern, labels, crossed and not unlikely))
        if fitting := [each for each in readings if each.crossed]:
            return fitting
    return readings


def _best_first(readings: list[tuple[_Reading, Lines]], key: str, plain: bool) -> Iterator[Guess]:
    """The first is sure only where no other fits nearly as well."""
    readings.sort(key=lambda each: (not each[0].crossed, -each[0].fit))
    fits = [reading.fit for reading, _ in readings if reading.crossed]
    sure = plain and (len(fits) == 1 or (len(fits) > 1 and fits[0] - fits[1] >= 0.5))
    for place, (reading, lines) in enumerate(readings[:3]):
        meaning = listed(f"{listed(own, 3)} are {role}s" for role, own in reading.labels.items())
        yield Guess(lines | {"layout": {key: reading.pattern}}, sure and not place, meaning)
