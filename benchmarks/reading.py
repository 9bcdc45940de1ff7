"""Time and memory of `taste check`, below the limits and past them."""

import argparse
import random
import tempfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import xlsxwriter
from processes import TASTE, cost

PRODUCTS, SESSIONS, ATTRIBUTES = 10, 8, 25
SETTINGS = {
    "headers": 'layout.headers = "{attribute}_{product}"',
    "paths": 'layout.paths = "{panelist}/{session}"',
}
STUDIES = [
    *((scores, form) for form in ("wide", "long", "headers") for scores in (100_000, 2_000_000)),
    (500_000, "paths"),
    (2_000_000, "workbook"),
    (2_000_000, "undeclared"),
    (38_000_000, "wide"),
    (5_250_000, "long"),
    (38_000_000, "headers"),
]


def rows_of(scores: int, form: str) -> Iterator[list[str]]:
    chance = random.Random(1)
    attributes = [f"A{number}" for number in range(ATTRIBUTES)]
    ballots = [[str(chance.randint(0, 9)) for _ in attributes] for _ in range(5_000)]
    across = form in ("headers", "undeclared")
    columns = ["Position", "Product", *(["Attribute", "Score"] if form == "long" else attributes)]
    crossed = [f"{a}_S{p}" for p in range(PRODUCTS) for a in attributes]
    yield ["Panelist", "Session", *(crossed if across else columns)]
    for sitting in range(scores // (PRODUCTS * ATTRIBUTES)):
        who = [f"P{sitting // SESSIONS}", str(sitting % SESSIONS + 1)]
        own = chance.choices(ballots, k=PRODUCTS)
        if across:
            yield who + [score for ballot in own for score in ballot]
            continue
        for position, product in enumerate(chance.sample(range(PRODUCTS), PRODUCTS)):
            ballot = own[position]
            for row in zip(attributes, ballot, strict=True) if form == "long" else [ballot]:
                yield [*who, str(position + 1), f"S{product}", *row]


def write_study(folder: Path, scores: int, form: str) -> None:
    (folder / "study.toml").write_text(SETTINGS.get(form, ""))
    rows = rows_of(scores, form)
    if form == "workbook":
        # Every score has a format to apply, which is the slowest case.
        with xlsxwriter.Workbook(folder / "scores.xlsx", {"constant_memory": True}) as book:
            sheet, percent = book.add_worksheet(), book.add_format({"num_format": "0%"})
            sheet.write_row(0, 0, next(rows))
            for number, row in enumerate(rows, 1):
                sheet.write_row(number, 0, row[:4])
                sheet.write_row(number, 4, [int(score) / 10 for score in row[4:]], percent)
    elif form == "paths":
        header = next(rows)[2:]
        for (panelist, session), own in groupby(rows, lambda row: row[:2]):
            (folder / panelist).mkdir(exist_ok=True)
            lines = map(",".join, [header, *(row[2:] for row in own)])
            (folder / panelist / f"{session}.csv").write_text("\n".join(lines))
    else:
        with (folder / "scores.csv").open("w") as file:
            file.writelines(",".join(row) + "\n" for row in rows)


def measure(path: Path) -> str:
    run = cost(TASTE, "check", path, may_fail=True)
    return f"{run.status} | {run.wall_seconds:.1f} | {run.seconds:.1f} | {run.megabytes:.0f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    forms = sorted({form for _, form in STUDIES})
    parser.add_argument("--only", nargs="+", choices=forms, default=forms)
    parser.add_argument("--scores", type=int, help="one size, instead of the usual ones")
    chosen = parser.parse_args()
    print("| Scores | Layout | MB | Exit | Seconds | CPU s | Peak MB |\n" + "|---" * 7 + "|")
    for scores, form in dict.fromkeys((chosen.scores or n, form) for n, form in STUDIES):
        if form in chosen.only:
            with tempfile.TemporaryDirectory() as folder:
                write_study(Path(folder), scores, form)
                size = sum(file.stat().st_size for file in Path(folder).rglob("*.*")) / 1e6
                print(f"| {scores:,} | {form} | {size:.0f} | {measure(Path(folder))} |", flush=True)
