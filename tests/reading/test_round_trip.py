"""Any tidy study, written in any supported layout, reads back as the same rows."""

import csv
import itertools
import random
import tempfile
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from dagster_taste.studies.reading import read_study

AWKWARD = ["001", "1", "NA", "Crème", "Zoë", 'a "b"', "x, y", "p;q", "O'Neil", "=1+1", "Max", "A"]
WESTERN, SYMBOLS = ["Fizz®", "€2 bar", "4 °C", "½ fat"], ["α-pinene", "抹茶", "Łódź"]
ROLES, SCALE = ("panelist", "session", "product", "attribute"), "scale = [-5, 100]\n"
ATTRIBUTES = ["Sweet", "Cocoa aroma", "Noise", "Acidité", "Green notes", "Hard, dry"]
TEXT = {
    "csv": (",", "utf-8"),
    "german.csv": (";", "cp1252"),
    "tsv": ("\t", "utf-8-sig"),
    "txt": ("\t", "utf-16"),
    "bars.txt": ("|", "utf-8"),
}
FORMATS = [*TEXT, "xlsx", "ods", "parquet"]
ANSWERS = {"preference": "choice", "same-different": "answer", "triangle": "correct"}
few = settings(
    max_examples=4, deadline=None, derandomize=True, database=None, phases=[Phase.generate]
)


def some(labels, most):
    return st.lists(st.sampled_from(labels), min_size=2, max_size=most, unique=True)


def write(path, form, rows, write_ods):
    if form in TEXT:
        delimiter, encoding = TEXT[form]
        point = "," if delimiter == ";" else "."
        with path.open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(
                [str(v).replace(".", point) if isinstance(v, float) else v for v in row]
                for row in rows
            )
    elif form == "xlsx":
        with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    elif form == "ods":
        write_ods(path, rows)
    else:
        pl.DataFrame(rows[1:], schema=rows[0], orient="row").write_parquet(path)


def read_back(data, form, header, rows, write_ods, toml=""):
    """Saves the rows with their columns in any order, as one table, two pages or two files."""
    order = data.draw(st.permutations(range(len(header))))
    head, *body = ([row[i] for i in order] for row in [header, *rows])
    split = data.draw(st.sampled_from(["whole", "files", "pages"][: 2 if form == "parquet" else 3]))
    title = [["Tasting"], []] if form != "parquet" and data.draw(st.booleans()) else []
    # The parts differ in length, as two identical files would count once.
    first, rest = [*title, head, *body[:1]], [*title, head, *body[1:]]
    files = {"whole": [[*title, head, *body]], "files": [first, rest], "pages": [first + rest]}
    with tempfile.TemporaryDirectory() as folder:
        for number, table in enumerate(files[split]):
            write(Path(folder, f"{number}.{form}"), form, table, write_ods)
        Path(folder, "study.toml").write_text(toml)
        study = read_study(Path(folder))
    assert not study.blocked, study.findings
    return study


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("layout", ["wide", "long"])
@few
@given(data=st.data())
def test_profiles(write_ods, form, layout, data):
    panelists, products = data.draw(some(AWKWARD, 2)), data.draw(some(AWKWARD, 3))
    attributes = data.draw(some(ATTRIBUTES, 3))
    roles = ["panelist", "session", "replicate", "position", "product"]
    score = st.integers(-50, 1000).map(lambda tenths: tenths / 10)
    wide = [
        [who, day, day, place, product, *(data.draw(score) for _ in attributes)]
        for who, day in itertools.product(panelists, "12")
        for place, product in enumerate(data.draw(st.permutations(products)), start=1)
    ]
    long = [(*row[:5], *pair) for row in wide for pair in zip(attributes, row[5:], strict=True)]
    columns = [*roles, "attribute", "score"]
    header, rows = ([*roles, *attributes], wide) if layout == "wide" else (columns, long)
    study = read_back(data, form, header, rows, write_ods, SCALE)
    assert Counter(study.rows.select(columns).rows()) == Counter(long)


def scored(data, form):
    """Scores by panelist, session, product and attribute, with symbols that the encoding has."""
    symbols = WESTERN + SYMBOLS * (form != "german.csv")
    panelists, products = (data.draw(some(AWKWARD + symbols, 3)) for _ in range(2))
    products[0] = data.draw(st.sampled_from([s for s in symbols if s not in products]))
    keys = list(itertools.product(panelists, "12", products, data.draw(some(ATTRIBUTES, 3))))
    rng = random.Random(data.draw(st.integers(0, 99)))
    return {key: rng.randint(0, 1000) / 10 for key in keys}


def as_scores(study):
    assert not study.blocked, study.findings
    return {row[:4]: row[4] for row in study.rows.select(*ROLES, "score").rows()}


def table(scores, down, across):
    """A header, and a row for each set of labels of the roles `down`."""
    rows = {}
    for key, score in scores.items():
        labels = dict(zip(ROLES, key, strict=True))
        rows.setdefault(tuple(labels[r] for r in down), {})[across.format(**labels)] = score
    return [*down, *next(iter(rows.values()))], [[*k, *v.values()] for k, v in rows.items()]


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    "pattern",
    [
        "{attribute}_{product}",
        "{product}: {attribute}",
        "{attribute}.{panelist}",
        "{session} - {attribute} [{product}]",
        "{product}",
        "{panelist}",
    ],
)
@few
@given(data=st.data())
def test_roles_in_headers(write_ods, form, pattern, data):
    scores = scored(data, form)
    header, rows = table(scores, [role for role in ROLES if role not in pattern], pattern)
    toml = f'{SCALE}[layout]\nheaders = "{pattern}"'
    assert as_scores(read_back(data, form, header, rows, write_ods, toml)) == scores


@pytest.mark.parametrize("form", FORMATS)
@few
@given(data=st.data())
def test_roles_in_paths(write_ods, form, data):
    scores = scored(data, form)
    pattern = data.draw(
        st.sampled_from(["{panelist}/{product}", "day{session}/{panelist}", "{product}"])
    )
    files = {}
    for key, score in scores.items():
        files.setdefault(pattern.format(**dict(zip(ROLES, key, strict=True))), {})[key] = score
    with tempfile.TemporaryDirectory() as folder:
        for name, own in files.items():
            header, rows = table(own, [r for r in ROLES[:3] if r not in pattern], "{attribute}")
            file = Path(folder, f"{name}.{form.split('.')[-1]}")
            file.parent.mkdir(exist_ok=True)
            write(file, form, [header, *rows], write_ods)
        given = {"scale": [0, 100], "layout": {"paths": pattern}}
        assert as_scores(read_study(Path(folder), given=given)) == scores


@pytest.mark.parametrize("form", FORMATS)
@few
@given(data=st.data())
def test_a_row_per_person_with_several_answers(write_ods, form, data):
    rows = data.draw(st.lists(st.tuples(*[st.integers(0, 1)] * 3), min_size=3, max_size=9))
    header = ["Try 1", "Try 2", "Try 3"]
    toml = f'kind = "triangle"\n[columns]\npanelist = "(row)"\ncorrect = {header}'
    study = read_back(data, form, header, rows, write_ods, toml)
    people = study.rows.group_by("panelist").agg(pl.len(), pl.sum("correct"))
    assert Counter(people.drop("panelist").rows()) == Counter((3, sum(row)) for row in rows)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("kind", ANSWERS)
@few
@given(data=st.data())
def test_trials(write_ods, form, kind, data):
    products, role = data.draw(some(AWKWARD, 3)), ANSWERS[kind]
    layouts = ["each", "counted", "tallied"][: 2 if kind == "preference" else 3]
    layout = data.draw(st.sampled_from(layouts))
    header = ["panelist", "product_a", "product_b", role, "count"]
    counted, tallied = [], []
    for who in data.draw(some(AWKWARD, 3)):
        for pair in itertools.permutations(products[:2] if kind == "triangle" else products, 2):
            answers = {"choice": pair, "answer": ("same", "different"), "correct": (True, False)}
            counts = data.draw(st.tuples(st.integers(2, 4), st.integers(1, 3)))
            counted += [(who, *pair, *each) for each in zip(answers[role], counts, strict=True)]
            tallied.append((who, *pair, *counts))
    each = [row[:4] for row in counted for _ in range(row[4])]
    tally = ["correct", "wrong"] if kind == "triangle" else ["same", "different"]
    tables = {
        "each": (header[:4], each),
        "counted": (header, counted),
        "tallied": (header[:3] + tally, tallied),
    }
    toml = 'kind = "triangle"' if kind == "triangle" else ""
    study = read_back(data, form, *tables[layout], write_ods, toml)
    found = [row[:4] for row in study.rows.select(header).rows() for _ in range(row[4])]
    assert (study.kind, Counter(found)) == (kind, Counter(each))
