"""The data dictionary. `make docs` writes it to docs/tables.md."""

from dagster_taste import kinds

_INTRODUCTION = """\
# Tables

The tables of `results.duckdb`, generated from their declarations by `make docs`. The same
text is stored as DuckDB comments. [Queries](queries.md) has examples.

Every table but `panelist_standing` also has the column `study`. What cannot be estimated is NULL,
and `findings` says why.

The view `comparisons` has the columns of `product_differences`, and each pair in both directions,
so `WHERE product_a = 'New'` finds all of a product's pairs with the signs right.
"""


def data_dictionary() -> str:
    lines = [_INTRODUCTION]
    views = {name: view for name, view in kinds.views().items() if name != "comparisons"}
    for table in (kinds.tables() | views).values():
        key = ", ".join(f"`{name}`" for name in ("study", *table.key))
        lines += [
            f"## {table.name}\n",
            table.description + f" Key: {key}." * bool(table.key) + "\n",
        ]
        lines += ["| Column | Type | Meaning |", "|---|---|---|"]
        lines += [f"| `{c.name}` | {c.type} | {c.description} |" for c in table.columns]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(data_dictionary(), end="")
